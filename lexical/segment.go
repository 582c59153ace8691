package lexical

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"dowse/internal/slab"
	"dowse/lexical/internal/kernel"
)

// MaxDocs is the most documents in a segment.
const MaxDocs = 1 << 25

// Errors of writing and opening a segment.
var (
	ErrTooLarge = errors.New("text segment is too large")
	ErrFormat   = errors.New("not a text segment of a known format")
)

// Encoded is a stored segment. Ranking reads only Postings; Positions is for
// phrases, and is empty in a segment built without them.
type Encoded struct {
	Postings, Positions []byte
}

// Encoded.Postings is, with all integers little-endian:
//
//	header
//	norms       [Docs]u8
//	remainders  each length less its norm's, bit-packed at RemainderWidth
//	postings    one list a term, in term order (postings.go)
//	dictionary  from byte Dictionary (dictionary.go)
//	slack       [kernel.Slack]u8
type header struct {
	Magic          [4]byte
	Version        uint32
	Docs, Terms    uint32
	Totals         Totals
	Dictionary     uint64
	Size           uint64 // of Encoded.Postings
	PositionsSize  uint64
	RemainderWidth uint8
	// The extremes among documents that are not empty.
	MinNorm, MaxNorm uint8
	_                [5]byte
}

const formatVersion = 2

var (
	magic      = [4]byte{'d', 'w', 't', 'x'}
	headerSize = binary.Size(header{})
)

// Segment is one field of a fixed set of documents. It is safe for concurrent use.
type Segment struct {
	data             []byte
	norms            []uint8
	remainders       []byte
	remainderWidth   uint32
	minNorm, maxNorm uint8
	totals           Totals
	similarity       similarity // that of the stored impacts
	dictionary       dictionary
	positions        positionFile
}

// Open reads a segment in place: enc must outlive it. Only the framing is
// checked, so the caller must guard the bytes with a checksum.
func Open(enc Encoded) (*Segment, error) {
	var h header
	if _, err := binary.Decode(enc.Postings, binary.LittleEndian, &h); err != nil || h.Magic != magic {
		return nil, ErrFormat
	}
	if h.Version != formatVersion {
		return nil, fmt.Errorf("%w: version %d", ErrFormat, h.Version)
	}
	if h.Size != uint64(len(enc.Postings)) || h.PositionsSize != uint64(len(enc.Positions)) {
		return nil, fmt.Errorf("%w: it has %d and %d bytes, not %d and %d",
			ErrFormat, len(enc.Postings), len(enc.Positions), h.Size, h.PositionsSize)
	}
	body := enc.Postings[headerSize:]
	s := &Segment{
		data:           enc.Postings,
		norms:          body[:h.Docs],
		remainders:     body[h.Docs:],
		remainderWidth: uint32(h.RemainderWidth),
		minNorm:        h.MinNorm,
		maxNorm:        h.MaxNorm,
		totals:         h.Totals,
		dictionary:     openDictionary(enc.Postings[h.Dictionary:], h.Terms),
		positions:      openPositions(enc.Positions, h.Terms),
	}
	s.similarity.set(DefaultK1, DefaultB, h.Totals.meanLength())
	return s, nil
}

// Docs returns the number of ordinals, empty documents included.
func (s *Segment) Docs() int { return len(s.norms) }

// Terms returns the number of distinct terms.
func (s *Segment) Terms() int { return int(s.dictionary.terms) }

// Totals covers every document.
func (s *Segment) Totals() Totals { return s.totals }

// Length returns a document's exact length.
func (s *Segment) Length(ord uint32) uint32 {
	return normLength(s.norms[ord]) + kernel.Get(s.remainders, ord, s.remainderWidth)
}

// Lookup returns a term's ordinal and the number of documents that hold it.
func (s *Segment) Lookup(term []byte) (ord, df uint32, ok bool) {
	info := s.dictionary.lookup(term)
	return info.ord, info.df, info.df > 0
}

// CountDeleted returns how many documents of a bitset hold each term, by term
// ordinal. It reads all postings.
func (s *Segment) CountDeleted(deleted []uint64) []uint32 {
	field, counts, c := Field{Segment: s}, make([]uint32, s.Terms()), new(cursor)
	if field.LiveTotals(deleted).Docs == 0 {
		return counts
	}
	var terms termIterator
	for ok := terms.seek(&s.dictionary, nil); ok; ok = terms.next() {
		c.open(&field, terms.info)
		counts[terms.info.ord] = c.countIn(deleted)
	}
	return counts
}

// segmentWriter encodes a segment from its terms, given in order.
type segmentWriter struct {
	header     header
	out        []byte
	postings   postingsWriter
	dictionary dictionaryWriter
	positions  *positionsWriter // nil without positions
}

func newSegmentWriter(lengths []uint32, positions bool) (*segmentWriter, error) {
	if len(lengths) > MaxDocs {
		return nil, ErrTooLarge
	}
	w := &segmentWriter{}
	h := &w.header
	*h = header{Magic: magic, Version: formatVersion, Docs: uint32(len(lengths)), MinNorm: math.MaxUint8}
	norms, remainders := make([]uint8, len(lengths)), make([]uint32, len(lengths))
	for doc, length := range lengths {
		norm := normOf(length)
		norms[doc], remainders[doc] = norm, length-normLength(norm)
		h.Totals.count(length)
		if length > 0 {
			h.MinNorm, h.MaxNorm = min(h.MinNorm, norm), max(h.MaxNorm, norm)
		}
	}
	width := kernel.Width(remainders)
	h.RemainderWidth = uint8(width)
	w.out = make([]byte, headerSize, headerSize+2*len(lengths)+int(h.Totals.Length))
	w.out = kernel.Append(append(w.out, norms...), remainders, width)
	w.postings.norms = norms
	w.postings.similarity.set(DefaultK1, DefaultB, h.Totals.meanLength())
	if positions {
		w.positions = new(positionsWriter)
	}
	return w, nil
}

func (w *segmentWriter) add(term []byte, list *postingList) {
	start := len(w.out)
	w.out = w.postings.append(w.out, list)
	w.dictionary.add(term, len(list.docs), start, len(w.out))
	if w.positions != nil {
		w.positions.add(list)
	}
}

// fork returns a writer for a later run of terms, to be joined to w.
func (w *segmentWriter) fork() *segmentWriter {
	next := &segmentWriter{postings: postingsWriter{norms: w.postings.norms, similarity: w.postings.similarity}}
	if w.positions != nil {
		next.positions = new(positionsWriter)
	}
	return next
}

// join adds a fork's terms. Those of w must fill their last group.
func (w *segmentWriter) join(next *segmentWriter) {
	w.dictionary.join(&next.dictionary, len(w.out))
	w.out = append(w.out, next.out...)
	w.postings.overflow = w.postings.overflow || next.postings.overflow
	if w.positions != nil {
		w.positions.join(next.positions)
	}
}

// appendGroups copies groups that each begin with a uvarint offset, and adds base to
// those. It appends where each one lands to placed.
func appendGroups[T uint32 | uint64](dst []byte, placed []T, groups []byte, starts []T, base int) ([]byte, []T) {
	for i, start := range starts {
		end := len(groups)
		if i+1 < len(starts) {
			end = int(starts[i+1])
		}
		offset, at := uvarintAt(groups, int(start))
		placed = append(placed, T(len(dst)))
		dst = append(binary.AppendUvarint(dst, offset+uint64(base)), groups[at:end]...)
	}
	return dst, placed
}

func (w *segmentWriter) finish() (enc Encoded, err error) {
	if w.postings.overflow || len(w.dictionary.entries) > math.MaxUint32 {
		return Encoded{}, ErrTooLarge
	}
	if w.positions != nil {
		if enc.Positions, err = w.positions.finish(); err != nil {
			return Encoded{}, err
		}
	}
	h := &w.header
	h.Terms, h.Dictionary = w.dictionary.terms, uint64(len(w.out))
	enc.Postings = append(w.dictionary.appendTo(w.out), make([]byte, kernel.Slack)...)
	h.Size, h.PositionsSize = uint64(len(enc.Postings)), uint64(len(enc.Positions))
	_, err = binary.Encode(enc.Postings, binary.LittleEndian, h)
	return enc, err
}

// cutArray views the start of data as n integers, and returns the rest. Stored
// integers are little-endian and unaligned, as amd64 and arm64 can read them.
func cutArray[T slab.Number](data []byte, n int) ([]T, []byte) {
	size := n * int(unsafe.Sizeof(T(0)))
	return slab.Recast[T](data[:size]), data[size:]
}

func appendArray[T slab.Number](dst []byte, values []T) []byte {
	return append(dst, slab.Recast[byte](values)...)
}
