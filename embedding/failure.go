package embedding

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
)

// failureKind says what may mend a failure.
type failureKind uint8

const (
	lasting  failureKind = iota // nothing that a caller can do
	passing                     // asking again
	timedOut                    // asking again, at a high price
	refused                     // other texts, or fewer
)

// failure is why a request gave no vectors.
type failure struct {
	kind    failureKind
	code    sqlerr.Code // if not the usual one
	problem string      // completes `model "m" ...`
	// said comes from outside, and may hold the key.
	said, hint string
	// wait is the service's Retry-After, or nil.
	wait *time.Duration
	// dimensions is set when the vectors were of that wrong length.
	dimensions int
}

func (f *failure) Error() string { return f.problem }

func fail(kind failureKind, format string, args ...any) *failure {
	return &failure{kind: kind, problem: fmt.Sprintf(format, args...)}
}

func is(err error, kind failureKind) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.kind == kind
}

// report returns a failure as the user sees it.
func (m *Model) report(f *failure) error {
	err := sqlerr.New(cmp.Or(f.code, sqlerr.ExternalRoutineException), "model %q %s", m.name, f.problem)
	err.Detail, err.Hint = redact(f.said, m.key), f.hint
	return err
}

const (
	maxQuotedBytes = 500
	// keyPiece is how many of a key's bytes in a row count as showing it.
	keyPiece = 6
)

// opaque matches what may be an encoding of the key.
var opaque = lazy.Regexp(`[A-Za-z0-9+%]{24}`)

// redact makes one short line of a service's words, without those that have a part of the key.
func redact(text, key string) string {
	var line strings.Builder
	for word := range strings.FieldsFuncSeq(strings.ToValidUTF8(text, "?"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if key != "" && (sharesPiece(word, key) || opaque().MatchString(word)) {
			word = "[hidden]"
		}
		if line.Len()+len(word) > maxQuotedBytes {
			return line.String() + "..."
		}
		line.WriteString(word + " ")
	}
	return strings.TrimSpace(line.String())
}

func sharesPiece(word, key string) bool {
	word, key = strings.ToLower(word), strings.ToLower(key)
	n := min(keyPiece, len(key))
	for i := 0; i+n <= len(key); i++ {
		if strings.Contains(word, key[i:i+n]) {
			return true
		}
	}
	return false
}
