package vector

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"dowse/internal/slab"
)

// A stored segment is a header and then seven arrays, all little-endian, each
// starting on a multiple of 64 bytes. They are searched where they lie.
//
//	mean        float32 x width
//	basis       float32 x BasisRows x width
//	codes       Rows rows, as the type codes describes
//	bottom      uint32 x Rows x 2M
//	firstUpper  uint32 x (Rows + 1)
//	upper       uint32 x UpperLists x M
//	nextCopy    uint32 x Copies
//
// The version also covers kernel.Rotation, anchors, reaches and widths. Checksums are
// left to whoever stores the bytes.
const formatVersion = 2

// The two large arrays' places in that list.
const codesArray, bottomArray = 2, 3

var formatMagic = [4]byte{'d', 'v', 'e', 'c'}

// header is stored field by field, without padding.
type header struct {
	Magic   [4]byte
	Version uint32

	Rows, Dims, ReducedDims uint32
	M, EfConstruction       uint16
	Metric                  Metric
	Quantization            Quantization
	Reduction               Reduction
	_                       byte
	TargetRecall            float64

	Entry      uint32
	UpperLists uint32
	BasisRows  uint32 // ReducedDims or 0
	Copies     uint32 // Rows or 0
	Scale      float64
	Origin     float32
	Noise      noise
	Profile    profile
}

// ErrCorrupt is wrapped by Load's error when the bytes are not a valid segment.
var ErrCorrupt = errors.New("vector segment is corrupt")

// layOut returns where each array starts and ends, and the size of the whole.
func (h *header) layOut(s *Segment) (spans [7][2]int, size int) {
	n, m, width := int(h.Rows), int(h.M), s.space.width
	size = binary.Size(h)
	for i, bytes := range []int{
		4 * width, 4 * int(h.BasisRows) * width, n * s.codes.Stride,
		4 * n * 2 * m, 4 * (n + 1), 4 * int(h.UpperLists) * m, 4 * int(h.Copies),
	} {
		start := roundUp(size, cacheLine)
		size = start + bytes
		spans[i] = [2]int{start, size}
	}
	return spans, size
}

// store moves a segment from a builder's memory into its stored form.
func (s *Segment) store() (*Segment, error) {
	o, g := s.opts, &s.graph
	h := header{
		Magic: formatMagic, Version: formatVersion,
		Rows: uint32(s.n), Dims: uint32(o.Dims), ReducedDims: uint32(o.ReducedDims),
		M: uint16(o.M), EfConstruction: uint16(o.EfConstruction),
		Metric: o.Metric, Quantization: o.Quantization, Reduction: o.Reduction, TargetRecall: o.TargetRecall,
		Entry: g.entry, UpperLists: g.firstUpper[s.n],
		BasisRows: uint32(len(s.space.basis) / s.space.width), Copies: uint32(len(g.nextCopy)),
		Scale: s.space.scale, Origin: s.space.origin, Noise: s.codes.noise, Profile: s.profile,
	}
	spans, size := h.layOut(s)
	return Load(size, func(dst []byte) error {
		for i, array := range [][]byte{
			slab.Recast[byte](s.space.mean), slab.Recast[byte](s.space.basis), s.codes.Data,
			slab.Recast[byte](g.bottom), slab.Recast[byte](g.firstUpper), slab.Recast[byte](g.upper), slab.Recast[byte](g.nextCopy),
		} {
			if to := dst[spans[i][0]:spans[i][1]]; i == codesArray || i == bottomArray {
				move(to, array)
			} else {
				copy(to, array)
			}
		}
		_, err := binary.Encode(dst, binary.LittleEndian, &h)
		return err
	})
}

// Load makes a segment from what Bytes returned; fill copies that into dst. It
// checks all that a search relies on to stay within the segment's memory.
func Load(size int, fill func(dst []byte) error) (*Segment, error) {
	if size < binary.Size(header{}) {
		return nil, fmt.Errorf("%w: it has only %d bytes", ErrCorrupt, size)
	}
	memory, err := Alloc(size)
	if err != nil {
		return nil, err
	}
	s := &Segment{memory: memory}
	if err = fill(memory.Bytes()); err == nil {
		if err = s.open(memory.Bytes()); err == nil {
			return s, nil
		}
		err = fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	s.Close()
	return nil, err
}

func (s *Segment) open(data []byte) error {
	var h header
	if _, err := binary.Decode(data, binary.LittleEndian, &h); err != nil {
		return err
	}
	if h.Magic != formatMagic || h.Version != formatVersion {
		return fmt.Errorf("it has format %q version %d, not %q version %d", h.Magic, h.Version, formatMagic, formatVersion)
	}
	s.n, s.profile = int(h.Rows), h.Profile
	s.opts = Options{
		Metric: h.Metric, Dims: int(h.Dims), M: int(h.M), EfConstruction: int(h.EfConstruction),
		Quantization: h.Quantization, ReducedDims: int(h.ReducedDims), Reduction: h.Reduction, TargetRecall: h.TargetRecall,
	}
	if err := s.opts.Validate(); err != nil {
		return err
	}
	if s.opts != s.opts.withDefaults() || h.Quantization == Auto || h.Rows > MaxRows ||
		h.BasisRows != 0 && h.BasisRows != h.ReducedDims || h.Copies != 0 && h.Copies != h.Rows ||
		slices.ContainsFunc(slices.Concat(h.Profile.ByReach[:], h.Profile.ByWidth[:]), func(c curve) bool { return int(c.Len) > len(c.Trials) }) {
		return errors.New("its header contradicts itself")
	}
	s.space = newSpace(s.opts)
	s.codes = newCodes(&s.space, h.Quantization)
	spans, size := h.layOut(s)
	if size != len(data) {
		return fmt.Errorf("it has %d bytes, not %d", len(data), size)
	}
	array := func(i int) []byte { return data[spans[i][0]:spans[i][1]] }
	s.space.scale, s.space.origin, s.space.mean = h.Scale, h.Origin, slab.Recast[float32](array(0))
	if h.BasisRows > 0 {
		s.space.basis = slab.Recast[float32](array(1))
	}
	s.codes.Data, s.codes.noise = array(codesArray), h.Noise
	s.graph = graph{
		m: int(h.M), entry: h.Entry, bottom: slab.Recast[uint32](array(bottomArray)),
		firstUpper: slab.Recast[uint32](array(4)), upper: slab.Recast[uint32](array(5)), nextCopy: slab.Recast[uint32](array(6)),
	}
	return s.graph.check(h.Rows, h.UpperLists)
}

// check makes sure that every link leads to a row that has a list at that level.
func (g *graph) check(n, upperLists uint32) error {
	if !slices.IsSorted(g.firstUpper) || g.firstUpper[n] != upperLists {
		return errors.New("its upper lists are out of order")
	}
	if n > 0 && (g.entry >= n || slices.Max(g.bottom) >= n) {
		return errors.New("a link leads past its rows")
	}
	for row := range n {
		if next := g.copyAfter(row); next != 0 && (next <= row || next >= n) || g.level(row) > maxLevel {
			return fmt.Errorf("row %d has a bad level or a bad copy", row)
		}
		for level := 1; level <= g.level(row); level++ {
			for _, link := range g.list(row, level) {
				if link >= n || g.level(link) < level {
					return fmt.Errorf("row %d has a bad link at level %d", row, level)
				}
			}
		}
	}
	return nil
}
