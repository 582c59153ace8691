package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"dowse/sql/sqlerr"
)

const maxSparseDimensions = 1_000_000_000

// Sparse is a sparsevec. Stored, it is Dimensions, Indexes and Values one after
// another, all little-endian.
type Sparse struct {
	Dimensions int32
	Indexes    []int32   // from 0, increasing
	Values     []float32 // none is zero
}

// ViewSparse views a sparsevec. The result is read-only.
func ViewSparse(s string) Sparse {
	words := unsafe.Slice((*int32)(unsafe.Pointer(unsafe.StringData(s))), len(s)/4)
	count := len(words) / 2
	return Sparse{Dimensions: words[0], Indexes: words[1 : 1+count], Values: Floats32(s[4+4*count:])}
}

// Add appends an element unless it is zero.
func (s *Sparse) Add(index int32, value float32) {
	if value != 0 {
		s.Indexes, s.Values = append(s.Indexes, index), append(s.Values, value)
	}
}

// Encode checks s and returns it as a sparsevec.
func (s Sparse) Encode() (string, error) {
	switch {
	case s.Dimensions < 1:
		return "", CheckDimensions(Sparsevec, 0)
	case s.Dimensions > maxSparseDimensions:
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "sparsevec cannot have more than %d dimensions", maxSparseDimensions)
	case len(s.Indexes) > MaxDimensions:
		return "", errTooDense()
	}
	encoded := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+8*len(s.Indexes)), uint32(s.Dimensions))
	for i, index := range s.Indexes {
		switch {
		case index < 0 || index >= s.Dimensions:
			return "", sqlerr.New(sqlerr.DataException, "sparsevec index out of bounds")
		case i > 0 && index < s.Indexes[i-1]:
			return "", sqlerr.New(sqlerr.DataException, "sparsevec indices must be in ascending order")
		case i > 0 && index == s.Indexes[i-1]:
			return "", sqlerr.New(sqlerr.DataException, "sparsevec indices must not contain duplicates")
		case !isFinite(s.Values[i]):
			return "", errNotFinite(Sparsevec, s.Values[i])
		case s.Values[i] == 0:
			return "", sqlerr.New(sqlerr.DataException, "binary representation of sparsevec cannot contain zero values")
		}
		encoded = binary.LittleEndian.AppendUint32(encoded, uint32(index))
	}
	return Freeze(append(encoded, FromFloats32(s.Values)...)), nil
}

func errTooDense() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "sparsevec cannot have more than %d non-zero elements", MaxDimensions)
}

func sparsevecCodec() Codec {
	return Codec{
		Parse: parseSparse,
		Format: func(_ *Env, dst []byte, v Value) []byte {
			s := ViewSparse(v.Str)
			dst = append(dst, '{')
			for i, index := range s.Indexes {
				if i > 0 {
					dst = append(dst, ',')
				}
				dst = appendFloat(append(strconv.AppendInt(dst, int64(index)+1, 10), ':'), float64(s.Values[i]), 32)
			}
			return strconv.AppendInt(append(dst, "}/"...), int64(s.Dimensions), 10)
		},
		Receive: receiveSparse,
		Send: func(dst []byte, v Value) []byte {
			s := ViewSparse(v.Str)
			dst = binary.BigEndian.AppendUint32(dst, uint32(s.Dimensions))
			dst = binary.BigEndian.AppendUint64(dst, uint64(len(s.Indexes))<<32)
			for words := View(v.Str[4:]); len(words) > 0; words = words[4:] {
				dst = binary.BigEndian.AppendUint32(dst, binary.LittleEndian.Uint32(words))
			}
			return dst
		},
		Compare:   func(a, b Value) int { return bytes.Compare(appendSparseKey(nil, a), appendSparseKey(nil, b)) },
		AppendKey: appendSparseKey,
		Modifier:  oneModifier("dimensions", "sparsevec", maxSparseDimensions, 0),
		Fit: func(v Value, modifier int32, _ bool) (Value, error) {
			return v, fitDimensions(int(ViewSparse(v.Str).Dimensions), modifier)
		},
	}
}

// A sparsevec sorts as the dense vector would. Its key has, for a negative
// element, 0, twice its index plus one, and its float key; for a positive one,
// 1, the inverted index and its float key; and at the end 0 and twice the dimensions.
func appendSparseKey(dst []byte, v Value) []byte {
	s := ViewSparse(v.Str)
	for i, index := range s.Indexes {
		if s.Values[i] < 0 {
			dst = binary.BigEndian.AppendUint32(append(dst, 0), 2*uint32(index)+1)
		} else {
			dst = binary.BigEndian.AppendUint32(append(dst, 1), ^uint32(index))
		}
		dst = appendFloatKey(dst, float64(s.Values[i]))
	}
	return binary.BigEndian.AppendUint32(append(dst, 0), 2*uint32(s.Dimensions))
}

func receiveSparse(data []byte) (v Value, err error) {
	r := wordReader{data: data}
	s := Sparse{Dimensions: r.int32()}
	count, unused := r.int32(), r.int32()
	switch {
	case count < 0:
		return Null, sqlerr.New(sqlerr.DataException, "sparsevec cannot have negative number of elements")
	case count > MaxDimensions:
		return Null, errTooDense()
	case unused != 0:
		return Null, sqlerr.New(sqlerr.DataException, "expected unused to be 0, not %d", unused)
	}
	s.Indexes, s.Values = make([]int32, count), make([]float32, count)
	for i := range s.Indexes {
		s.Indexes[i] = r.int32()
	}
	for i := range s.Values {
		s.Values[i] = math.Float32frombits(uint32(r.int32()))
	}
	if err = r.finish(); err == nil {
		v.Str, err = s.Encode()
	}
	return v, err
}

func parseSparse(_ *Env, text string) (v Value, err error) {
	type entry struct {
		index int32
		value float32
	}
	body, opened := strings.CutPrefix(trimSpace(text), "{")
	if !opened {
		return Null, errSyntax(Sparsevec, text).WithDetail(`Vector contents must start with "{".`)
	}
	if strings.Count(body, ",") >= MaxDimensions {
		return Null, errTooDense()
	}
	body, tail, _ := strings.Cut(body, "}")
	tail, sized := strings.CutPrefix(skipSpace(tail), "/")
	dimensions, ok := parseSaturating(tail)
	if !sized || !ok {
		return Null, errSyntax(Sparsevec, text)
	}
	var entries []entry
	for element := range strings.SplitSeq(body, ",") {
		if skipSpace(body) == "" {
			break
		}
		position, number, _ := strings.Cut(element, ":")
		index, ok := parseSaturating(position)
		value, junk, err := scanElement(Sparsevec, text, trimSpace(number))
		if !ok || junk != "" {
			err = errSyntax(Sparsevec, text)
		}
		if err != nil {
			return Null, err
		}
		entries = append(entries, entry{index - 1, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.index, b.index) })
	s := Sparse{Dimensions: dimensions}
	for _, e := range entries {
		s.Add(e.index, e.value)
	}
	v.Str, err = s.Encode()
	return v, err
}

// parseSaturating reads an int32, giving the nearest for one out of range.
func parseSaturating(text string) (int32, bool) {
	n, err := strconv.ParseInt(trimSpace(text), 10, 32)
	return int32(n), err == nil || n != 0
}
