package mysqldump

import (
	"bytes"
	"encoding/hex"
	"math/big"
	"strings"

	"dowse/importer/input"
	"dowse/importer/record"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	// endOfStatement is the delimiter.
	endOfStatement
	word
	quotedName
	quotedString
	number
	// byteString is a hexadecimal or binary literal.
	byteString
	symbol
)

// token's text has no quotes or escapes.
type token struct {
	kind tokenKind
	text string
	// spaced says that it does not touch the token before it.
	spaced bool
}

// is compares a word or a symbol, whatever its case.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text) {
			return true
		}
	}
	return false
}

// lexer cuts a dump into tokens as the mysql client and server would. It reads
// what is inside a versioned comment, /*!50100 ... */, as SQL.
type lexer struct {
	text *input.Text
	// at is the next byte in text.Window.
	at  int
	err error

	delimiter string
	// These follow SET NAMES and SET sql_mode.
	noBackslashes, ansiQuotes bool
	// leads marks the bytes whose next byte belongs to the same character, even if it is a backslash.
	leads *[256]bool

	inVersioned bool
	frame       frame
	// The last token: its kind, where it starts, and its text until the next one.
	kind   tokenKind
	place  record.Place
	data   []byte
	spaced bool
}

// peek returns the byte at an offset, and false past the end of the file.
func (l *lexer) peek(offset int) (byte, bool) {
	for l.at+offset >= len(l.text.Window) {
		if l.text.Ended || l.err != nil {
			return 0, false
		}
		l.text.Take(l.at)
		l.at, l.err = 0, l.text.More()
	}
	return l.text.Window[l.at+offset], true
}

func (l *lexer) byteAt(offset int) byte {
	c, _ := l.peek(offset)
	return c
}

func (l *lexer) has(text string) bool {
	for i := range len(text) {
		if c, ok := l.peek(i); !ok || c != text[i] {
			return false
		}
	}
	return true
}

func (l *lexer) accept(text string) bool {
	found := l.has(text)
	if found {
		l.at += len(text)
	}
	return found
}

func (l *lexer) skipPast(end string) bool {
	for ; !l.accept(end); l.at++ {
		if _, ok := l.peek(0); !ok {
			return false
		}
	}
	return true
}

// here returns the place of the next byte.
func (l *lexer) here() record.Place {
	l.text.Take(l.at)
	l.at = 0
	return l.text.Place
}

func (l *lexer) fail(at record.Place, cause string) {
	if l.err == nil {
		l.err = at.Errorf("", "%s", cause)
	}
}

// skipSpace moves past spaces and comments.
func (l *lexer) skipSpace() (skipped bool) {
	for ; ; skipped = true {
		switch c, ok := l.peek(0); {
		case ok && c <= ' ':
			l.at++
		case c == '#', c == '-' && l.has("--") && l.byteAt(2) <= ' ':
			l.frame.seeComment(l.has)
			l.skipPast("\n")
		case c == '*' && l.inVersioned && l.accept("*/"):
			l.inVersioned = false
		case c != '/' || !l.has("/*"):
			return skipped
		case !l.has("/*!999999") && !l.has("/*M!999999") && (l.accept("/*!") || l.accept("/*M!") || l.accept("/*T![auto_rand]") || l.accept("/*T![ttl]")):
			for l.inVersioned = true; isDigit(l.byteAt(0)); {
				l.at++
			}
		default:
			start := l.here()
			if l.at += 2; !l.skipPast("*/") {
				l.fail(start, "a comment is never closed; is the file cut short?")
			}
		}
	}
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isWordByte(c byte) bool {
	return isDigit(c) || (c|0x20)-'a' < 26 || c == '_' || c == '$' || c >= 0x80
}

// next reads a token. At an error it gives endOfFile.
func (l *lexer) next() tokenKind {
	l.spaced = l.skipSpace()
	l.place, l.data = l.here(), l.data[:0]
	switch c, ok := l.peek(0); {
	case !ok:
		l.kind = endOfFile
	case c == l.delimiter[0] && l.accept(l.delimiter):
		l.kind = endOfStatement
	case c == '`', c == '"' && l.ansiQuotes:
		l.kind = quotedName
		l.readQuoted(false)
	case c == '\'', c == '"':
		l.kind = quotedString
		l.readQuoted(!l.noBackslashes)
	case l.byteAt(1) == '\'' && (c|0x20 == 'x' || c|0x20 == 'b'):
		l.at++
		l.readQuoted(false)
		if !l.toBytes(c|0x20, l.data) {
			l.fail(l.place, "invalid hexadecimal or binary literal")
		}
	case isWordByte(c):
		l.readWord()
	default:
		l.kind, l.data, l.at = symbol, append(l.data, c), l.at+1
	}
	if l.err != nil {
		l.kind = endOfFile
	}
	return l.kind
}

func (l *lexer) keep(n int) {
	l.data, l.at = append(l.data, l.text.Window[l.at:l.at+n]...), l.at+n
	if len(l.data) > record.MaxBytes {
		l.fail(l.place, "a value is longer than 256 MB; is a quote left open?")
		l.text.Window, l.at = nil, 0
	}
}

func (l *lexer) keepWhile(wanted func(byte) bool) {
	for c := l.byteAt(0); wanted(c) && (c != l.delimiter[0] || !l.has(l.delimiter)); c = l.byteAt(0) {
		l.keep(1)
	}
}

func (l *lexer) readWord() {
	l.keepWhile(isDigit)
	if l.kind = word; len(l.data) > 0 {
		if l.has(".") {
			l.keep(1)
			l.keepWhile(isDigit)
		}
		if sign := l.byteAt(1); l.byteAt(0)|0x20 == 'e' && (isDigit(sign) || (sign == '-' || sign == '+') && isDigit(l.byteAt(2))) {
			l.keep(2)
			l.keepWhile(isDigit)
		}
		l.kind = number
	}
	length := len(l.data)
	if l.keepWhile(isWordByte); len(l.data) > length && (len(l.data) < 3 || l.data[0] != '0' || !l.toBytes(l.data[1], l.data[2:])) {
		l.kind = word
	}
}

// toBytes makes the token a byte string, from digits in base x or b.
func (l *lexer) toBytes(base byte, digits []byte) bool {
	var value []byte
	switch base {
	case 'x':
		var err error
		if value, err = hex.DecodeString(strings.Repeat("0", len(digits)%2) + string(digits)); err != nil {
			return false
		}
	case 'b':
		n, ok := new(big.Int).SetString("0"+string(digits), 2)
		if !ok {
			return false
		}
		value = n.FillBytes(make([]byte, (len(digits)+7)/8))
	default:
		return false
	}
	l.kind, l.data = byteString, append(l.data[:0], value...)
	return true
}

var unescaped = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

func (l *lexer) readQuoted(backslashes bool) {
	quote := l.byteAt(0)
	for l.at++; ; {
		plain := l.text.Window[min(l.at, len(l.text.Window)):]
		if l.leads != nil {
			plain = nil
		}
		for _, stop := range [...]byte{quote, '\\'} {
			// Looking only a little ahead keeps a text of many escapes linear.
			if plain = plain[:min(len(plain), 512)]; bytes.IndexByte(plain, stop) >= 0 {
				plain = plain[:bytes.IndexByte(plain, stop)]
			}
		}
		l.keep(len(plain))
		c, ok := l.peek(0)
		after, more := l.peek(1)
		switch {
		case !ok:
			l.fail(l.place, "a quote is never closed; is the file cut short?")
			return
		case c == quote && after != quote:
			l.at++
			return
		case c == quote, c == '\\' && backslashes && more:
			if text, special := unescaped[after]; special {
				l.data = append(l.data, text...)
			} else {
				l.data = append(l.data, after)
			}
			l.at += 2
		case l.leads != nil && l.leads[c] && after >= '@':
			l.keep(2)
		default:
			l.keep(1)
		}
	}
}

// leadBytes returns those of an encoding whose second bytes may look like ASCII, or nil.
func leadBytes(e input.Encoding) *[256]bool {
	name, leads := e.Name(), &[256]bool{}
	if name != "shift_jis" && name != "gbk" && name != "gb18030" && name != "big5" {
		return nil
	}
	for c := 0x81; c < 0xff; c++ {
		leads[c] = name != "shift_jis" || c < 0xa0 || c >= 0xe0
	}
	return leads
}

// readDelimiter reads the rest of a DELIMITER line.
func (l *lexer) readDelimiter() {
	for l.byteAt(0) == ' ' || l.byteAt(0) == '\t' {
		l.at++
	}
	for l.data = l.data[:0]; l.byteAt(0) > ' '; {
		l.keep(1)
	}
	if len(l.data) > 0 {
		l.delimiter = string(l.data)
	}
}

func (l *lexer) isSymbol(c byte) bool { return l.kind == symbol && l.data[0] == c }

func (l *lexer) isWord(text string) bool {
	return l.kind == word && strings.EqualFold(string(l.data), text)
}

func (l *lexer) atEnd() bool { return l.kind == endOfFile || l.kind == endOfStatement }
