package analysis

import (
	"encoding/binary"
	"sort"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"dowse/lexical/analysis/hangul"
)

var caseFolder = cases.Fold() // stateless, so it can be shared

// folder normalizes text and remembers how to get back to the original.
type folder struct {
	edits []edit
	nfkc  *norm.Iter // large, so made when first needed
}

// edit records a character that the slow path changed.
type edit struct{ folded, source span }

// fold appends text to the empty dst in NFKC with its case folded. The result
// is valid UTF-8.
func (f *folder) fold(dst []byte, text string, track bool) []byte {
	for i := 0; i < len(text); {
		// Most text needs no tables. The last plain character is left to the
		// slow path, since a mark may follow it.
		start, last := i, i
		for i+8 <= len(text) && binary.LittleEndian.Uint64([]byte(text[i:i+8]))&highBits == 0 {
			last, i = i+7, i+8
		}
		for i < len(text) {
			if text[i] < utf8.RuneSelf {
				last, i = i, i+1
				continue
			}
			size := plainSize(text, i)
			if size == 0 {
				break
			}
			last = i
			i += size
		}
		if i < len(text) {
			i = last
		}
		from := len(dst)
		dst = append(dst, text[start:i]...)
		lowerASCII(dst[from:])
		if i == len(text) {
			break
		}

		end := clusterEnd(text, i)
		from = len(dst)
		dst = f.appendCluster(dst, text[i:end])
		if track && string(dst[from:]) != text[i:end] {
			f.edits = append(f.edits, edit{span{from, len(dst)}, span{i, end}})
		}
		i = end
	}
	return dst
}

// plainSize returns the length of the character at i if it is ASCII or Hangul, or 0.
func plainSize(text string, i int) int {
	if text[i] < utf8.RuneSelf {
		return 1
	}
	if i+2 < len(text) && text[i]&0xF0 == 0xE0 && text[i+1]&0xC0 == 0x80 && text[i+2]&0xC0 == 0x80 {
		r := rune(text[i]&0x0F)<<12 | rune(text[i+1]&0x3F)<<6 | rune(text[i+2]&0x3F)
		if hangul.IsSyllable(r) || hangul.IsJamo(r) {
			return 3
		}
	}
	return 0
}

const eachByte, highBits = 0x0101010101010101, 0x8080808080808080

// bytesBetween sets the high bit of each of eight bytes that lies in a range of ASCII.
func bytesBetween(eight, low, high uint64) uint64 {
	ascii := eight &^ highBits
	return (ascii + (0x80-low)*eachByte) &^ (ascii + (0x7f-high)*eachByte) &^ eight & highBits
}

func lowerASCII(b []byte) {
	for ; len(b) >= 8; b = b[8:] {
		eight := binary.LittleEndian.Uint64(b)
		binary.LittleEndian.PutUint64(b, eight|bytesBetween(eight, 'A', 'Z')>>2)
	}
	for i, c := range b {
		if c-'A' < 26 {
			b[i] = c + 'a' - 'A'
		}
	}
}

// clusterEnd returns the end of the character at i and of what may combine with it.
func clusterEnd(text string, i int) int {
	r, size := utf8.DecodeRuneInString(text[i:])
	i += size
	if r == utf8.RuneError || hangul.IsJamo(r) {
		return i
	}
	for i < len(text) && plainSize(text, i) == 0 {
		r, size = utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError || norm.NFKC.PropertiesString(text[i:]).BoundaryBefore() {
			break
		}
		i += size
	}
	return i
}

func (f *folder) appendCluster(dst []byte, cluster string) []byte {
	r, size := utf8.DecodeRuneInString(cluster)
	if size == len(cluster) {
		switch {
		case r < utf8.RuneSelf:
			return append(dst, byte(unicode.ToLower(r)))
		case hangul.IsSyllable(r), hangul.IsJamo(r): // NFKC would fuse ㅋㅠ into 큐
			return append(dst, cluster...)
		case r == utf8.RuneError, r == '™', r == '\u200b': // "tm" would join the word before it
			return append(dst, ' ')
		case r == '’':
			return append(dst, '\'')
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector): // invisible
			return dst
		}
	}
	if f.nfkc == nil {
		f.nfkc = new(norm.Iter)
	}
	for f.nfkc.InitString(norm.NFKC, cluster); !f.nfkc.Done(); {
		dst = appendFoldedCase(dst, f.nfkc.Next())
	}
	return dst
}

func appendFoldedCase(dst, src []byte) []byte {
	if string(src) == "İ" { // folding would leave its dot behind as a mark
		return append(dst, 'i')
	}
	const maxGrowth = 3
	n := len(dst)
	dst = append(dst, make([]byte, maxGrowth*len(src))...)
	written, _, _ := caseFolder.Transform(dst[n:], src, true) // fails only for want of room
	return dst[:n+written]
}

// restoreOffsets turns offsets into the folded text into offsets into the
// original. An offset inside an edited character moves outward.
func (f *folder) restoreOffsets(tokens []Token) {
	if len(f.edits) == 0 {
		return
	}
	for i := range tokens {
		tok := &tokens[i]
		tok.Start = int32(f.sourceOf(int(tok.Start)).lo)
		tok.End = int32(f.sourceOf(int(tok.End) - 1).hi)
	}
}

// sourceOf returns the original bytes that one folded byte came from.
func (f *folder) sourceOf(at int) span {
	next := sort.Search(len(f.edits), func(i int) bool { return f.edits[i].folded.lo > at })
	if next > 0 {
		e := f.edits[next-1]
		if at < e.folded.hi {
			return e.source
		}
		at += e.source.hi - e.folded.hi
	}
	return span{at, at + 1}
}
