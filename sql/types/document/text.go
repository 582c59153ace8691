package document

import (
	"io"
	"iter"
	"strings"
)

// Text is a json value: valid JSON, as it was written. The empty Text is no value.
type Text string

// Validate refuses text that is not JSON.
func Validate(text string) error {
	s := scanner{rest: text}
	_, err := s.value()
	return s.finish(err)
}

// Kind returns the value's type.
func (t Text) Kind() Kind { return kindStartedBy((&scanner{rest: string(t)}).peek()) }

// Members yields an object's keys and values, or an array's elements with
// empty keys. A key that text cannot hold is left as it was written.
func (t Text) Members() iter.Seq2[string, Text] {
	return func(yield func(string, Text) bool) {
		s := scanner{rest: string(t)}
		if kindStartedBy(s.peek()).IsScalar() {
			return
		}
		_ = s.members(func(key string) error { // the text is valid, so only stopping early fails
			value, err := s.value()
			if key != "" {
				if plain, err := unquote(key); err == nil {
					key = plain
				}
			}
			if err == nil && !yield(key, Text(value)) {
				return io.EOF
			}
			return err
		})
	}
}

// Len returns the number of an array's elements or an object's members.
func (t Text) Len() (n int) {
	for range t.Members() {
		n++
	}
	return n
}

// At returns an array's element, counted from the end if i is negative.
func (t Text) At(i int) Text {
	if t.Kind() != ArrayKind {
		return ""
	}
	if i < 0 {
		i += t.Len()
	}
	for _, element := range t.Members() {
		if i == 0 {
			return element
		}
		i--
	}
	return ""
}

// Get returns an object's last member with a key.
func (t Text) Get(key string) (found Text) {
	if t.Kind() != ObjectKind {
		return ""
	}
	for name, value := range t.Members() {
		if name == key {
			found = value
		}
	}
	return found
}

// Unquoted returns a string's characters, or another value's text.
func (t Text) Unquoted() (string, error) {
	if t.Kind() == StringKind {
		return unquote(strings.Trim(string(t), blanks))
	}
	return strings.Trim(string(t), blanks), nil
}

// AppendWithoutNulls appends the value with no blanks and no null members in its objects.
func (t Text) AppendWithoutNulls(dst []byte) []byte {
	text, kind := strings.Trim(string(t), blanks), t.Kind()
	if kind.IsScalar() {
		return append(dst, text...)
	}
	dst = append(dst, text[0])
	start := len(dst)
	for key, value := range t.Members() {
		if kind == ObjectKind && value.Kind() == NullKind {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if kind == ObjectKind {
			dst = append(AppendQuoted(dst, key), ':')
		}
		dst = value.AppendWithoutNulls(dst)
	}
	return append(dst, text[len(text)-1])
}
