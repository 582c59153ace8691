package jsonrows

import (
	"bytes"

	"golang.org/x/text/transform"
)

// Strict is a transform.Transformer that rewrites the numbers that Python writes and JSON lacks.
// NaN is pandas' missing value, so it becomes null.
type Strict struct{ inString, escaped bool }

var nonFinite = map[byte][2]string{'N': {"NaN", "null"}, 'I': {"Infinity", `"Infinity"`}, '-': {"-Infinity", `"-Infinity"`}}

// Reset implements transform.Transformer.
func (s *Strict) Reset() { *s = Strict{} }

// Transform implements transform.Transformer.
func (s *Strict) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const longest = len(`"-Infinity"`)
	for read < len(src) {
		if len(dst)-written < longest {
			return written, read, transform.ErrShortDst
		}
		c := src[read]
		if !s.inString && (c == 'N' || c == 'I' || c == '-') {
			if len(src)-read < longest && !atEOF {
				return written, read, transform.ErrShortSrc
			}
			if rewrite := nonFinite[c]; bytes.HasPrefix(src[read:], []byte(rewrite[0])) {
				written, read = written+copy(dst[written:], rewrite[1]), read+len(rewrite[0])
				continue
			}
		}
		if c == '"' && !s.escaped {
			s.inString = !s.inString
		}
		s.escaped = c == '\\' && !s.escaped
		dst[written], written, read = c, written+1, read+1
	}
	return written, read, nil
}
