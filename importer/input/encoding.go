package input

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dowse/importer/record"
)

// Encoding is a named way to write text. The zero value is UTF-8.
type Encoding struct {
	name string
	kind encoding.Encoding
}

// aliases are names from Windows and MySQL that the WHATWG's list lacks.
var aliases = map[string]string{
	"cp949": "euc-kr", "ms949": "euc-kr", "uhc": "euc-kr", "euckr": "euc-kr", "cp932": "sjis", "ujis": "euc-jp",
	"eucjpms": "euc-jp", "cp936": "gbk", "cp950": "big5", "koi8r": "koi8-r", "koi8u": "koi8-u", "latin-1": "latin1",
	"utf8mb3": "utf-8", "utf8mb4": "utf-8", "utf-8-sig": "utf-8", "utf16": "utf-16", "utf16le": "utf-16le",
}

// LookUpEncoding finds an encoding by name.
func LookUpEncoding(name string) (Encoding, error) {
	kind, err := htmlindex.Get(cmp.Or(aliases[strings.ToLower(name)], name, "utf-8"))
	if err != nil {
		return Encoding{}, fmt.Errorf("unknown encoding %q: --encoding takes names such as cp949, shift_jis, gbk, windows-1252 and utf-16le", name)
	}
	if kind == unicode.UTF8 {
		return Encoding{}, nil
	}
	return Encoding{name, kind}, nil
}

// markedUTF16 is what either of its byte order marks declares.
var markedUTF16 = Encoding{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}

// UnlessMarked returns the encoding that a byte order mark at the head of a text declares, or else e.
func (e Encoding) UnlessMarked(head []byte) Encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\ufeff")):
		return Encoding{}
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return markedUTF16
	}
	return e
}

// Name returns the encoding's standard name.
func (e Encoding) Name() string {
	name, _ := htmlindex.Name(cmp.Or(e.kind, unicode.UTF8)) // each kind comes from that index
	return name
}

// Decode returns text as UTF-8.
func (e Encoding) Decode(text []byte, at record.Place) (decoded []byte, err error) {
	if decoded = text; e.kind != nil {
		if decoded, err = e.kind.NewDecoder().Bytes(text); err != nil {
			return nil, err
		}
	}
	return decoded, e.Check(decoded, at)
}

// Check fails if some of the decoded text did not decode. Decoders mark that with U+FFFD.
func (e Encoding) Check(decoded []byte, at record.Place) error {
	if utf8.Valid(decoded) && (e.kind == nil || !bytes.ContainsRune(decoded, utf8.RuneError)) {
		return nil
	}
	if e == markedUTF16 {
		return at.Errorf("", "the text has a broken character or U+FFFD; a byte order mark makes it UTF-16 whatever --encoding says, so mend it or save it as UTF-8")
	}
	return at.Errorf("", "the text is not valid %s; name the file's encoding with --encoding, such as cp949 for Korean Excel or windows-1252 for Western European",
		cmp.Or(e.name, "UTF-8"))
}

// Reader returns a stream as UTF-8, which Check must still see. A byte order mark overrides e.
func (e Encoding) Reader(stream io.Reader) io.Reader {
	return transform.NewReader(stream, unicode.BOMOverride(cmp.Or(e.kind, encoding.Nop).NewDecoder()))
}
