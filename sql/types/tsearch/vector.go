// Package tsearch holds the values of Postgres's full-text search, tsvector and
// tsquery, and what is done with them: making them from text, matching, ranking
// and headlines.
//
// Lexemes, positions and ranks are Postgres's, except that Hangul is cut into
// morphemes under every configuration but simple.
//
// Start with Vector here and Query in query.go, then Config in config.go.
package tsearch

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"strings"

	"dowse/sql/sqlerr"
)

const (
	formatVersion  = 1
	maxLexemeBytes = 2046
	maxVectorBytes = 1<<20 - 1 // of lexemes and positions
	maxPositions   = 256       // of one lexeme
	lastPlace      = 1<<14 - 1 // later words all get this place
)

// Weight is the label of a position, from D (0, the default) to A (3).
type Weight uint8

// WeightOf reads a weight's letter, in either case.
func WeightOf(letter byte) (Weight, bool) {
	w := 'd' - (letter | 0x20)
	return Weight(w), w < 4
}

// Letter returns the weight's name.
func (w Weight) Letter() byte { return 'D' - byte(w) }

// Position is a word's place in a text, from 1, with its weight in the top two bits.
type Position uint16

func positionOf(place int, w Weight) Position {
	return Position(min(place, lastPlace)) | Position(w)<<14
}

// Place returns the position without its weight.
func (p Position) Place() int { return int(p & lastPlace) }

// Weight returns the position's weight.
func (p Position) Weight() Weight { return Weight(p >> 14) }

// Vector is a tsvector: distinct lexemes in byte order. Numbers are big-endian.
//
//	byte    format version
//	uint32  for each lexeme and once more, the offset of its entry
//	        the entries: a uint16 length, the lexeme, and its Positions in order
type Vector string

// Entry is one lexeme of a Vector.
type Entry struct {
	Lexeme    string
	positions string
}

// Len returns the number of positions, which is 0 in a stripped vector.
func (e Entry) Len() int { return len(e.positions) / 2 }

// At returns position i.
func (e Entry) At(i int) Position { return Position(uint16At(e.positions, 2*i)) }

func uint16At(s string, i int) int { return int(s[i])<<8 | int(s[i+1]) }

func (v Vector) offset(i int) int { return uint16At(string(v), 1+4*i)<<16 | uint16At(string(v), 3+4*i) }

// Len returns the number of lexemes.
func (v Vector) Len() int { return (v.offset(0)-1)/4 - 1 }

func (v Vector) at(i int) Entry {
	entry := string(v[v.offset(i):v.offset(i+1)])
	end := 2 + uint16At(entry, 0)
	return Entry{entry[2:end], entry[end:]}
}

// All yields the entries in order.
func (v Vector) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i, n := 0, v.Len(); i < n && yield(v.at(i)); i++ {
		}
	}
}

// find returns the range of entries that an operand names.
func (v Vector) find(operand *Query) (lo, hi int) {
	n := v.Len()
	lo = sort.Search(n, func(i int) bool { return v.at(i).Lexeme >= operand.Lexeme })
	for hi = lo; hi < n && operand.names(v.at(hi).Lexeme); {
		hi++
	}
	return lo, hi
}

// occurrence is a lexeme at one position, or at none if that is 0.
type occurrence struct {
	lexeme   string
	position Position
}

func (v Vector) occurrences() (list []occurrence) {
	for e := range v.All() {
		if e.Len() == 0 {
			list = append(list, occurrence{lexeme: e.Lexeme})
		}
		for i := range e.Len() {
			list = append(list, occurrence{e.Lexeme, e.At(i)})
		}
	}
	return list
}

// buildVector sorts the list. Of two positions at one place, the heavier stays.
func buildVector(list []occurrence, positionLimit int) (Vector, error) {
	slices.SortFunc(list, func(a, b occurrence) int {
		return cmp.Or(strings.Compare(a.lexeme, b.lexeme), a.position.Place()-b.position.Place(), int(b.position)-int(a.position))
	})
	lexemes, size := 0, 0
	for i, o := range list {
		if size += 2; i == 0 || o.lexeme != list[i-1].lexeme {
			lexemes, size = lexemes+1, size+2+len(o.lexeme)
		}
	}
	header := 1 + 4*(lexemes+1)
	out := append(make([]byte, 0, header+size), formatVersion)[:header]
	slot, kept, last := 1, 0, 0
	for i, o := range list {
		if i == 0 || o.lexeme != list[i-1].lexeme {
			if len(o.lexeme) > maxLexemeBytes {
				return "", errLongWord(o.lexeme)
			}
			binary.BigEndian.PutUint32(out[slot:], uint32(len(out)))
			out = append(binary.BigEndian.AppendUint16(out, uint16(len(o.lexeme))), o.lexeme...)
			slot, kept, last = slot+4, 0, 0
		}
		if o.position.Place() > last && kept < positionLimit {
			out = binary.BigEndian.AppendUint16(out, uint16(o.position))
			kept, last = kept+1, o.position.Place()
		}
	}
	binary.BigEndian.PutUint32(out[slot:], uint32(len(out)))
	if size := len(out) - header; size > maxVectorBytes {
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "string is too long for tsvector (%d bytes, max %d bytes)", size, maxVectorBytes)
	}
	return Vector(out), nil
}

func errLongWord(word string) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "word is too long (%d bytes, max %d bytes)", len(word), maxLexemeBytes)
}

// VectorOf returns the vector of some lexemes, with no positions.
func VectorOf(lexemes []string) (Vector, error) {
	list := make([]occurrence, len(lexemes))
	for i, lexeme := range lexemes {
		list[i].lexeme = lexeme
	}
	return buildVector(list, 0)
}

// Concat returns both vectors' lexemes, with other's positions after v's last.
func (v Vector) Concat(other Vector) (Vector, error) {
	list, shift := v.occurrences(), 0
	for _, o := range list {
		shift = max(shift, o.position.Place())
	}
	for _, o := range other.occurrences() {
		if o.position != 0 {
			o.position = positionOf(o.position.Place()+shift, o.position.Weight())
		}
		list = append(list, o)
	}
	return buildVector(list, maxPositions)
}

// Strip returns the vector without positions.
func (v Vector) Strip() (Vector, error) { return buildVector(v.occurrences(), 0) }

// SetWeight labels every position of the chosen lexemes.
func (v Vector) SetWeight(w Weight, chosen func(lexeme string) bool) (Vector, error) {
	list := v.occurrences()
	for i, o := range list {
		if chosen(o.lexeme) {
			list[i].position = positionOf(o.position.Place(), w)
		}
	}
	return buildVector(list, maxPositions)
}

// Filter keeps the occurrences that pass. A lexeme without positions has position 0.
func (v Vector) Filter(keep func(lexeme string, p Position) bool) (Vector, error) {
	return buildVector(slices.DeleteFunc(v.occurrences(), func(o occurrence) bool { return !keep(o.lexeme, o.position) }), maxPositions)
}
