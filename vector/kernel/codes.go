package kernel

import (
	"encoding/binary"
	"math"
)

// Key holds a non-negative float32 score in its high half and a row in its low
// half, so that keys order by score and then by row.
type Key = uint64

// MakeKey joins a score and a row.
func MakeKey(score float32, row uint32) Key { return Key(math.Float32bits(score))<<32 | Key(row) }

// ScoreOf returns a key's score.
func ScoreOf(k Key) float32 { return math.Float32frombits(uint32(k >> 32)) }

// RowOf returns a key's row.
func RowOf(k Key) uint32 { return uint32(k) }

// TailSize is the number of bytes at the end of a row of Codes that hold its
// squared norm and its scale, both little-endian float32.
const TailSize = 8

// BatchRows is the number of rows that Score takes at a time, and so the room
// that it needs in keys beyond one key per row.
const BatchRows = 4

// Codes are quantized vectors, one per row. Each byte holds 8/Bits unsigned
// levels, called planes, the first in its lowest bits.
type Codes struct {
	Data      []byte
	Stride    int // bytes per row, tail included: a multiple of 64
	PlaneSize int // bytes at the start of a row that hold levels: at least 1
	Bits      int // 1, 4 or 8
}

// Query is a vector prepared for scoring against Codes.
type Query struct {
	// Levels has Stride values for each plane, zero wherever a row has no level.
	Levels []int8
	// A row's score is max(0, Norm + norm - Scale*scale*(2*dot - Offset)), where
	// dot multiplies Levels with the row's levels. Doubling it keeps Offset whole.
	Norm, Scale float32
	Offset      int32
}

// Score writes to keys, in the order given, those of the first n waiting rows that
// score at most limit, and returns how many it wrote. It may start to load the
// others. The rows must exist: that is not checked.
func (c *Codes) Score(q *Query, waiting []uint32, n int, limit float32, keys []Key) int {
	if n == 0 {
		return 0
	}
	_, _, _ = waiting[n-1], keys[n+BatchRows-1], q.Levels[c.Stride*8/c.Bits-1]
	return score(c, q, waiting, n, limit, keys)
}

func scoreGo(c *Codes, q *Query, rows []uint32, limit float32, keys []Key) int {
	kept, mask := 0, byte(1<<c.Bits-1)
	for _, row := range rows {
		code := c.Data[int(row)*c.Stride:][:c.Stride]
		var dot int32
		for plane := range 8 / c.Bits {
			shift := uint(plane*c.Bits) & 7
			for i, weight := range q.Levels[plane*c.Stride:][:c.PlaneSize] {
				dot += int32(code[i]>>shift&mask) * int32(weight)
			}
		}
		if s := finishScore(q, code, dot); s <= limit {
			keys[kept] = MakeKey(s, row)
			kept++
		}
	}
	return kept
}

// finishScore rounds after every step, as the assembly does.
func finishScore(q *Query, code []byte, dot int32) float32 {
	norm, scale := Tail(code)
	if s := (q.Norm + norm) - float32(q.Scale*scale*float32(2*dot-q.Offset)); s > 0 {
		return s
	}
	return 0
}

// Tail reads the end of one row of Codes.
func Tail(code []byte) (norm, scale float32) {
	tail := binary.LittleEndian.Uint64(code[len(code)-TailSize:])
	return math.Float32frombits(uint32(tail)), math.Float32frombits(uint32(tail >> 32))
}

// SetTail writes the end of one row of Codes.
func SetTail(code []byte, norm, scale float32) {
	tail := uint64(math.Float32bits(norm)) | uint64(math.Float32bits(scale))<<32
	binary.LittleEndian.PutUint64(code[len(code)-TailSize:], tail)
}

// Prefetch starts loading the waiting rows after the first known, but for those
// that Score will load on its way to them.
func (c *Codes) Prefetch(waiting []uint32, known int) {
	if end := min(len(waiting), c.eagerRows()); known < end {
		prefetch(c.Data, c.Stride, waiting[known:end])
	}
}

// PrefetchOnce starts loading data that is read once, and so is not worth a
// place in the larger caches.
func PrefetchOnce(data []byte) {
	if len(data) > 0 {
		prefetchOnce(data)
	}
}

// Unvisited sets marks[row] to epoch for each row in links, and appends to waiting,
// which must have room for all, the rows that were not so marked before. It
// fetches them as Prefetch does. Every link must be within marks: that is not checked.
func (c *Codes) Unvisited(waiting, links []uint32, marks []byte, epoch byte) []uint32 {
	known := len(waiting)
	return waiting[:known+unvisited(links, marks, epoch, waiting[known:known+len(links)], c, c.eagerRows()-known)]
}

func unvisitedGo(links []uint32, marks []byte, epoch byte, fresh []uint32) int {
	n := 0
	for _, row := range links {
		fresh[n] = row
		if marks[row] != epoch {
			n++
		}
		marks[row] = epoch
	}
	return n
}
