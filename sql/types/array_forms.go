package types

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dowse/sql/sqlerr"
)

// arrayParser reads the text form, {{1,2},{3,NULL}}.
type arrayParser struct {
	env        *Env
	elem       *Type
	text, rest string
	builder    ArrayBuilder
	lengths    [MaxArrayDimensions]int32 // of each level's first list, plus one
	rank       int                       // the depth of the first element
}

func parseArray(env *Env, elem *Type, text string) (Value, error) {
	p := arrayParser{env: env, elem: elem, text: text, rest: text, builder: NewArrayBuilder(elem)}
	declared, err := p.bounds()
	if err != nil {
		return Null, err
	}
	if !p.take("{") {
		return Null, p.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := p.list(0); err != nil {
		return Null, err
	}
	if skipSpace(p.rest) != "" {
		return Null, p.malformed("Junk after closing right brace.")
	}
	dimensions := make([]Dimension, p.rank)
	for i := range dimensions {
		dimensions[i] = Dimension{Length: p.lengths[i] - 1, Lower: 1}
	}
	if declared != nil {
		if !slices.EqualFunc(declared, dimensions, func(a, b Dimension) bool { return a.Length == b.Length }) {
			return Null, p.malformed("Specified array dimensions do not match array contents.")
		}
		dimensions = declared
	}
	array, err := p.builder.Build(dimensions...)
	return Value{Str: array}, err
}

func (p *arrayParser) malformed(detail string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed array literal: "%s"`, p.text).WithDetail("%s", detail)
}

func (p *arrayParser) take(token string) (ok bool) {
	p.rest, ok = strings.CutPrefix(skipSpace(p.rest), token)
	return ok
}

// bounds reads the optional [1:2][0:3]= in front.
func (p *arrayParser) bounds() (dimensions []Dimension, err error) {
	for p.take("[") {
		if len(dimensions) == MaxArrayDimensions {
			return nil, ErrArrayRank(len(dimensions) + 1)
		}
		inside, rest, closed := strings.Cut(p.rest, "]")
		from, to, ranged := strings.Cut(inside, ":")
		if !ranged {
			from, to = "1", from
		}
		lower, lowerErr := strconv.ParseInt(from, 10, 32)
		upper, upperErr := strconv.ParseInt(to, 10, 32)
		if !closed || lowerErr != nil || upperErr != nil {
			return nil, p.malformed(`"[" must introduce explicitly-specified array dimensions.`)
		}
		if upper < lower {
			return nil, sqlerr.New(sqlerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		dimensions, p.rest = append(dimensions, Dimension{int32(upper - lower + 1), int32(lower)}), rest
	}
	if dimensions != nil && !p.take("=") {
		return nil, p.malformed(`Missing "=" after array dimensions.`)
	}
	return dimensions, nil
}

// list reads what follows an opening brace.
func (p *arrayParser) list(depth int) error {
	const ragged = "Multidimensional arrays must have sub-arrays with matching dimensions."
	if depth == MaxArrayDimensions {
		return ErrArrayRank(depth + 1)
	}
	length := int32(0)
	for ; !p.take("}"); length++ {
		if length > 0 && !p.take(",") {
			return p.unexpected()
		}
		var err error
		switch {
		case p.take("{"):
			if p.rank == depth+1 {
				return p.malformed(ragged)
			}
			err = p.list(depth + 1)
		case p.rank == depth+1 || p.rank == 0 && length == 0:
			p.rank = depth + 1
			err = p.element()
		default:
			err = p.malformed(ragged)
		}
		if err != nil {
			return err
		}
	}
	if p.lengths[depth] != 0 && p.lengths[depth] != length+1 {
		return p.malformed(ragged)
	}
	p.lengths[depth] = length + 1
	return nil
}

func (p *arrayParser) unexpected() error {
	if p.rest == "" {
		return p.malformed("Unexpected end of input.")
	}
	return p.malformed(fmt.Sprintf(`Unexpected "%c" character.`, []rune(p.rest[:CharOffset(p.rest, 1)])[0]))
}

func (p *arrayParser) element() error {
	quoted := p.take(`"`)
	stops := `\"{},`
	if quoted {
		stops = `\"`
	}
	var escaped []byte // the text up to the last escaped character
	var tail string
	for {
		end := strings.IndexAny(p.rest, stops)
		if end < 0 || p.rest[end:] == `\` {
			return p.malformed("Unexpected end of input.")
		}
		if tail, p.rest = p.rest[:end], p.rest[end:]; p.rest[0] != '\\' {
			break
		}
		escaped, p.rest = append(append(escaped, tail...), p.rest[1]), p.rest[2:]
	}
	if quoted {
		p.rest = p.rest[1:]
	} else if tail = strings.TrimRight(tail, spaces); escaped == nil {
		if tail == "" {
			return p.unexpected()
		}
		if strings.EqualFold(tail, "null") {
			p.builder.Append(Null)
			return nil
		}
	}
	v, err := p.elem.Parse(p.env, Freeze(escaped)+tail)
	p.builder.Append(v)
	return err
}

func formatArray(env *Env, dst []byte, elem *Type, a Array) []byte {
	if a.Rank() == 0 {
		return append(dst, "{}"...)
	}
	for i := range a.Rank() {
		if a.Dimension(i).Lower != 1 {
			dst = append(a.AppendBounds(dst), '=')
			break
		}
	}
	cursor := a.Cursor()
	return formatList(env, dst, elem, a, 0, &cursor)
}

// AppendBounds appends the dimensions as [1:2][0:3].
func (a Array) AppendBounds(dst []byte) []byte {
	for _, d := range a.Dimensions() {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

func formatList(env *Env, dst []byte, elem *Type, a Array, depth int, cursor *ArrayCursor) []byte {
	dst = append(dst, '{')
	for i := range a.Dimension(depth).Length {
		if i > 0 {
			dst = append(dst, ',')
		}
		if depth+1 < a.Rank() {
			dst = formatList(env, dst, elem, a, depth+1, cursor)
		} else if v, _ := cursor.Next(); v.Null {
			dst = append(dst, "NULL"...)
		} else {
			start := len(dst)
			dst = elem.Format(env, dst, v)
			if text := dst[start:]; len(text) == 0 || bytes.ContainsAny(text, `\"{},`+spaces) || bytes.EqualFold(text, []byte("null")) {
				dst = quoteTail(dst, start, '\\')
			}
		}
	}
	return append(dst, '}')
}

// quoteTail puts dst[start:] in double quotes, with quoteEscape before a quote
// and backslashes doubled.
func quoteTail(dst []byte, start int, quoteEscape byte) []byte {
	end := len(dst)
	dst = append(dst, '"')
	for _, c := range dst[start:end] {
		switch c {
		case '"':
			dst = append(dst, quoteEscape)
		case '\\':
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return slices.Delete(append(dst, '"'), start, end)
}

func sendArray(dst []byte, elem *Type, a Array) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(a.Rank()))
	hasNulls := len(dst) + 3
	dst = binary.BigEndian.AppendUint64(dst, uint64(elem.OID))
	for i := range a.Rank() {
		dst = binary.BigEndian.AppendUint32(dst, uint32(a.Dimension(i).Length))
		dst = binary.BigEndian.AppendUint32(dst, uint32(a.Dimension(i).Lower))
	}
	for v := range a.All() {
		if dst = sendMember(dst, elem, v); v.Null {
			dst[hasNulls] = 1
		}
	}
	return dst
}

// sendMember appends a length, -1 for NULL, and the binary form.
func sendMember(dst []byte, t *Type, v Value) []byte {
	dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF)
	if start := len(dst); !v.Null {
		dst = t.Send(dst, v)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

// wordReader reads a binary form, remembering whether it ran out.
type wordReader struct {
	data  []byte
	short bool
}

func (r *wordReader) bytes(n int32) []byte {
	if r.short = r.short || n < 0 || int(n) > len(r.data); r.short {
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *wordReader) int32() int32 {
	if word := r.bytes(4); !r.short {
		return int32(binary.BigEndian.Uint32(word))
	}
	return 0
}

// finish fails unless exactly all the data was read.
func (r *wordReader) finish() error {
	if r.short {
		return checkLength(nil, 1)
	}
	return checkLength(r.data, 0)
}

func receiveArray(elem *Type, data []byte) (Value, error) {
	r := wordReader{data: data}
	rank, flags, oid := r.int32(), r.int32(), OID(r.int32())
	switch sent := ByOID(oid); {
	case rank < 0 || flags&^1 != 0:
		return Null, errBinary()
	case rank > MaxArrayDimensions:
		return Null, ErrArrayRank(int(rank))
	case sent != nil && oid != elem.OID && max(oid, elem.OID) < FirstExtensionOID:
		return Null, sqlerr.New(sqlerr.DatatypeMismatch,
			"binary data has array element type %d (%s) instead of expected %d (%s)", oid, sent.Display, elem.OID, elem.Display)
	}
	dimensions, count := make([]Dimension, rank), min(int(rank), 1)
	for i := range dimensions {
		dimensions[i] = Dimension{Length: r.int32(), Lower: r.int32()}
		if count *= int(dimensions[i].Length); count < 0 || count > MaxArrayLength {
			return Null, ErrArraySize()
		}
	}
	b := NewArrayBuilder(elem)
	for range count {
		length := r.int32()
		if length == -1 {
			b.Append(Null)
			continue
		}
		member := r.bytes(length)
		if r.short {
			break
		}
		v, err := elem.Receive(member)
		if err != nil {
			return Null, err
		}
		b.Append(v)
	}
	if err := r.finish(); err != nil {
		return Null, err
	}
	array, err := b.Build(dimensions...)
	return Value{Str: array}, err
}

func spacedArrayCodec(elem *Type) Codec {
	c := arrayCodec(elem)
	c.Parse = func(env *Env, text string) (Value, error) {
		var values []Value
		for field := range strings.FieldsSeq(text) {
			v, err := elem.Parse(env, field)
			if err != nil {
				return Null, err
			}
			values = append(values, v)
		}
		return NewArray(elem, values, Dimension{Length: int32(len(values))}), nil
	}
	c.Format = func(env *Env, dst []byte, v Value) []byte {
		start := len(dst)
		for element := range Array(v.Str).All() {
			if len(dst) > start {
				dst = append(dst, ' ')
			}
			dst = elem.Format(env, dst, element)
		}
		return dst
	}
	return c
}
