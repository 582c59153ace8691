package copyformat

import (
	"cmp"
	"encoding/binary"

	"dowse/sql/catalog"
	"dowse/sql/types"
)

// The binary format, all big-endian:
//
//	header   signature, int32 flags, int32 n, n bytes to ignore
//	row      int16 fields, then for each an int32 length (-1 for NULL) and its bytes
//	trailer  int16 -1
const signature = "PGCOPY\n\xff\r\n\x00"

func (r *Reader) readBinaryHeader() error {
	in := &r.input
	if !in.has(len(signature)) || string(in.take(len(signature))) != signature {
		return r.cutShort("COPY file signature not recognized")
	}
	flags, ok := r.readInt32()
	if !ok {
		return r.cutShort("invalid COPY file header (missing flags)")
	}
	if flags>>16 != 0 {
		return badFormat("unrecognized critical flags in COPY file header")
	}
	extension, ok := r.readInt32()
	if !ok || extension < 0 {
		return r.cutShort("invalid COPY file header (missing length)")
	}
	if !in.has(extension) {
		return r.cutShort("invalid COPY file header (wrong length)")
	}
	in.take(extension)
	return nil
}

func (r *Reader) readBinaryRow() (kept bool, err error) {
	in := &r.input
	r.line++
	if !in.has(1) {
		r.ended = true
		return false, r.locate(in.failure(), "")
	}
	if !in.has(2) {
		return false, r.locate(r.cutShort("unexpected EOF in COPY data"), "")
	}
	count := int(int16(binary.BigEndian.Uint16(in.take(2))))
	if count == -1 {
		if r.ended = true; in.has(1) {
			return false, r.locate(badFormat("received copy data after EOF marker"), "")
		}
		return false, r.locate(in.failure(), "")
	}
	if count != len(r.columns) {
		return false, r.locate(badFormat("row field count is %d, expected %d", count, len(r.columns)), "")
	}
	for i := range r.columns {
		if r.values[i], err = r.readBinaryField(&r.columns[i]); err != nil {
			return false, r.locate(err, ", column "+r.columns[i].Name)
		}
	}
	return true, nil
}

func (r *Reader) readBinaryField(column *catalog.Column) (types.Value, error) {
	length, ok := r.readInt32()
	switch {
	case !ok || !r.input.has(length):
		return types.Null, r.cutShort("unexpected EOF in COPY data")
	case length == -1:
		return types.Null, nil
	case length < 0:
		return types.Null, badFormat("invalid field size")
	}
	value, err := column.Type.Receive(r.input.take(length))
	if err != nil {
		return value, err
	}
	return fit(column, value)
}

func (r *Reader) readInt32() (int, bool) {
	if !r.input.has(4) {
		return 0, false
	}
	return int(int32(binary.BigEndian.Uint32(r.input.take(4)))), true
}

// cutShort blames the source if it failed, and otherwise the data.
func (r *Reader) cutShort(message string) error {
	return cmp.Or(r.input.failure(), error(badFormat("%s", message)))
}

// AppendField appends a value behind its length, as both binary COPY and the
// protocol's rows carry it: in its binary form, or else in its text form.
func AppendField(dst []byte, env *types.Env, column *types.Column, row int32, binaryForm bool) []byte {
	dst = append(dst, 0xff, 0xff, 0xff, 0xff)
	value, start := column.Get(row), len(dst)
	switch {
	case value.Null:
		return dst
	case binaryForm:
		dst = column.Type.Send(dst, value)
	default:
		dst = column.Type.Format(env, dst, value)
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}
