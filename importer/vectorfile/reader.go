// Package vectorfile reads the rows of NumPy's .npy files and of .fvecs files.
package vectorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"dowse/internal/lazy"
	"dowse/sql/types"
)

// blockBytes is how much is read at once.
const blockBytes = 4 << 20

// Reader gives the vectors of a file by row.
type Reader struct {
	Rows, Dimensions int64

	file *io.SectionReader
	// start is where the rows begin, and prefix is the bytes before each one.
	start, prefix int64
	// size is an element's bytes.
	size                 int64
	bigEndian, byColumns bool

	// block holds count rows from first on, laid out as in the file.
	block        []byte
	first, count int64
}

// Open reads a file's header.
func Open(file *io.SectionReader) (*Reader, error) {
	r := &Reader{file: file, size: 4}
	head := make([]byte, min(file.Size(), 1<<16))
	if _, err := file.ReadAt(head, 0); err != nil || len(head) < 8 {
		return nil, errors.New("the file is too short to hold vectors")
	}
	if string(head[:6]) == "\x93NUMPY" {
		return r, r.readHeader(head)
	}
	r.prefix, r.Dimensions = 4, int64(binary.LittleEndian.Uint32(head))
	if r.Dimensions < 1 || r.Dimensions > types.MaxDimensions {
		return nil, errors.New("this is neither a .npy nor a .fvecs file")
	}
	if r.Rows = file.Size() / r.rowBytes(); file.Size()%r.rowBytes() != 0 {
		return nil, fmt.Errorf("the file does not hold a whole number of %d-dimension vectors; is it cut short?", r.Dimensions)
	}
	return r, nil
}

func (r *Reader) rowBytes() int64 { return r.prefix + r.size*r.Dimensions }

var (
	npyType  = lazy.Regexp(`'descr':\s*'([<>=])f([248])'`)
	npyShape = lazy.Regexp(`'shape':\s*\(\s*(\d{1,12})L?\s*,\s*(\d{1,12})L?\s*,?\s*\)`)
	npyOrder = lazy.Regexp(`'fortran_order':\s*True`)
)

func (r *Reader) readHeader(head []byte) error {
	if len(head) < 12 {
		return errors.New("the .npy header is cut short")
	}
	if r.start = 10 + int64(binary.LittleEndian.Uint16(head[8:])); head[6] > 1 {
		r.start = 12 + int64(binary.LittleEndian.Uint32(head[8:]))
	}
	header := head[:min(r.start, int64(len(head)))]
	element, shape := npyType().FindSubmatch(header), npyShape().FindSubmatch(header)
	if element == nil {
		return errors.New("the array must be of float16, float32 or float64; save it with array.astype('float32')")
	}
	if shape == nil {
		return errors.New("the array must have two dimensions, with one vector a row")
	}
	r.bigEndian, r.size, r.byColumns = element[1][0] == '>', int64(element[2][0]-'0'), npyOrder().Match(header)
	r.Rows, _ = strconv.ParseInt(string(shape[1]), 10, 64) // the pattern admits only what fits
	r.Dimensions, _ = strconv.ParseInt(string(shape[2]), 10, 64)
	if err := types.CheckDimensions(types.Vector, int(r.Dimensions)); err != nil {
		return err
	}
	if r.file.Size()-r.start < r.Rows*r.rowBytes() {
		return fmt.Errorf("the file is too short for its %d vectors of %d dimensions", r.Rows, r.Dimensions)
	}
	return nil
}

// Append appends a row's vector as text, such as [1,0.5].
func (r *Reader) Append(dst []byte, row int64) ([]byte, error) {
	if row < r.first || row >= r.first+r.count {
		if err := r.readBlock(row); err != nil {
			return dst, err
		}
	}
	at, stride := (row-r.first)*r.rowBytes()+r.prefix, r.size
	if r.byColumns {
		at, stride = (row-r.first)*r.size, r.count*r.size
	}
	if r.prefix > 0 && int64(binary.LittleEndian.Uint32(r.block[at-r.prefix:])) != r.Dimensions {
		return dst, fmt.Errorf("vector %d does not have the first one's %d dimensions", row+1, r.Dimensions)
	}
	dst = append(dst, '[')
	for i := range r.Dimensions {
		dst = append(strconv.AppendFloat(dst, float64(r.element(r.block[at+i*stride:])), 'g', -1, 32), ',')
	}
	dst[len(dst)-1] = ']'
	return dst, nil
}

func (r *Reader) element(data []byte) float32 {
	switch r.size {
	case 2:
		return Half(data)
	case 4:
		return math.Float32frombits(binary.LittleEndian.Uint32(data))
	}
	return float32(math.Float64frombits(binary.LittleEndian.Uint64(data)))
}

// Half reads a little-endian float16. Unlike a halfvec's, it may be infinite or NaN.
func Half(data []byte) float32 {
	if bits := uint32(binary.LittleEndian.Uint16(data)); bits&0x7c00 == 0x7c00 {
		return math.Float32frombits(bits&0x8000<<16 | 0x7f800000 | bits&0x3ff<<13)
	}
	var wide [1]float32
	return types.AppendHalfvec(wide[:0], types.Freeze(data[:2]))[0]
}

func (r *Reader) readBlock(first int64) (err error) {
	r.first, r.count = first, min(r.Rows-first, blockBytes/r.rowBytes())
	r.block = slices.Grow(r.block[:0], int(r.count*r.rowBytes()))[:r.count*r.rowBytes()]
	if !r.byColumns {
		_, err = r.file.ReadAt(r.block, r.start+first*r.rowBytes())
	}
	for column, run := int64(0), r.count*r.size; r.byColumns && column < r.Dimensions && err == nil; column++ {
		_, err = r.file.ReadAt(r.block[column*run:][:run], r.start+(column*r.Rows+first)*r.size)
	}
	if r.bigEndian {
		for element := range slices.Chunk(r.block, int(r.size)) {
			slices.Reverse(element)
		}
	}
	return err
}
