package types

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"dowse/sql/sqlerr"
)

// MaxNameBytes is the length of the longest identifier.
const MaxNameBytes = 63

const maxCharLength = 10 << 20

// CheckText refuses bytes that text cannot hold: invalid UTF-8 and NUL.
func CheckText(s string) error {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(s[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	claimed := 1
	for _, lead := range []byte{0xC0, 0xE0, 0xF0} {
		if s[at] >= lead && s[at] < 0xF8 {
			claimed++
		}
	}
	return sqlerr.New(sqlerr.CharacterNotInRepertoire,
		`invalid byte sequence for encoding "UTF8": % #x`, s[at:min(len(s), at+claimed)])
}

// EncodingName returns a character set's name in capitals and without punctuation,
// which is how Postgres compares them. Every name of UTF-8 becomes UTF8.
func EncodingName(written string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, written)
	if name == "UNICODE" {
		return "UTF8"
	}
	return name
}

func textCodec() Codec {
	return Codec{
		Parse:  func(_ *Env, text string) (Value, error) { return Value{Str: text}, nil },
		Format: formatString,
		Receive: func(data []byte) (Value, error) {
			text := string(data)
			return Value{Str: text}, CheckText(text)
		},
		Send:      sendString,
		Compare:   compareStrings,
		AppendKey: appendTextKey,
	}
}

func nameCodec() Codec {
	c := textCodec()
	c.Parse = func(_ *Env, text string) (Value, error) {
		end := min(len(text), MaxNameBytes)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		return Value{Str: text[:end]}, nil
	}
	c.Receive = func(data []byte) (Value, error) {
		if len(data) > MaxNameBytes {
			return Null, sqlerr.New(sqlerr.NameTooLong, "identifier too long")
		}
		return Text.Receive(data)
	}
	return c
}

func varcharCodec() Codec {
	c := textCodec()
	c.Modifier = oneModifier("length", "varchar", maxCharLength, modifierBias)
	c.Fit = func(v Value, modifier int32, explicit bool) (Value, error) {
		return cutText(Varchar, v.Str, modifier, explicit)
	}
	return c
}

// A bpchar keeps its padding, which comparisons ignore.
func bpcharCodec() Codec {
	c := textCodec()
	c.Compare = func(a, b Value) int { return strings.Compare(TrimPadding(a.Str), TrimPadding(b.Str)) }
	c.AppendKey = func(dst []byte, v Value) []byte { return appendTextKey(dst, Value{Str: TrimPadding(v.Str)}) }
	c.Modifier = oneModifier("length", "char", maxCharLength, modifierBias)
	c.Fit = func(v Value, modifier int32, explicit bool) (Value, error) {
		if missing := int(modifier-modifierBias) - utf8.RuneCountInString(v.Str); missing >= 0 {
			return Value{Str: v.Str + strings.Repeat(" ", missing)}, nil
		}
		return cutText(Bpchar, v.Str, modifier, explicit)
	}
	return c
}

// TrimPadding returns a bpchar as text.
func TrimPadding(s string) string { return strings.TrimRight(s, " ") }

func cutText(t *Type, s string, modifier int32, explicit bool) (Value, error) {
	limit := int(modifier - modifierBias)
	if limit < 0 {
		return Value{Str: s}, nil
	}
	end := CharOffset(s, limit)
	if !explicit && TrimPadding(s[end:]) != "" {
		return Null, sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s(%d)", t.Display, limit)
	}
	return Value{Str: s[:end]}, nil
}

// CharOffset returns how many bytes the first n characters of s take.
func CharOffset(s string, n int) int {
	if n >= len(s) {
		return len(s)
	}
	for offset := range s {
		if n--; n < 0 {
			return offset
		}
	}
	return len(s)
}
