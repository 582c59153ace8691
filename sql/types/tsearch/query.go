package tsearch

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"dowse/sql/sqlerr"
)

// Limits on a query.
const (
	MaxDistance   = 1 << 14
	maxDepth      = 10_000
	maxQueryBytes = 1 << 20
)

// Operator says what a node of a query is. The numbers are the binary form's.
type Operator uint8

// The operators.
const (
	Operand Operator = iota
	Not
	And
	Or
	Phrase
)

// Query is a tsquery as a tree. The empty query is nil, and matches nothing.
type Query struct {
	Op          Operator
	Left, Right *Query // Not has only Right
	Distance    int    // of a Phrase

	Lexeme  string
	Prefix  bool
	Weights uint8 // a bit for each Weight that is wanted; none means any

	depth int // of the operators here and below
}

func (q *Query) names(lexeme string) bool {
	return lexeme == q.Lexeme || q.Prefix && strings.HasPrefix(lexeme, q.Lexeme)
}

func (q *Query) wants(p Position) bool { return q.Weights == 0 || q.Weights>>p.Weight()&1 != 0 }

func errTooDeep() error {
	return sqlerr.New(sqlerr.StatementTooComplex, "tsquery is nested more than %d levels deep", maxDepth)
}

func errDistance() error {
	return sqlerr.New(sqlerr.InvalidParameterValue,
		"distance in phrase operator must be an integer value between zero and %d inclusive", MaxDistance)
}

// Join applies an operator, passing over an empty side. Not takes only right.
func Join(op Operator, left, right *Query, distance int) (*Query, error) {
	switch {
	case distance < 0 || distance > MaxDistance:
		return nil, errDistance()
	case right == nil:
		return left, nil
	case left == nil && op != Not:
		return right, nil
	}
	q := &Query{Op: op, Left: left, Right: right, Distance: distance, depth: right.depth + 1}
	if left != nil {
		q.depth = max(q.depth, left.depth+1)
	}
	if q.depth > maxDepth {
		return nil, errTooDeep()
	}
	return q, nil
}

// Size counts the operands and operators.
func (q *Query) Size() int {
	if q == nil {
		return 0
	}
	return 1 + q.Left.Size() + q.Right.Size()
}

func (q *Query) appendOperands(dst []*Query) []*Query {
	switch {
	case q == nil:
		return dst
	case q.Op == Operand:
		return append(dst, q)
	}
	return q.Left.appendOperands(q.Right.appendOperands(dst))
}

// The kinds of item in a query's binary form.
const (
	operandItem  = 1
	operatorItem = 2
)

// Encode returns the stored form: the format version, then Postgres's binary
// form, which is a big-endian uint32 count and that many items.
//
//	operand   1, weights, prefix (0 or 1), the lexeme, 0
//	operator  2, Operator, for a phrase a uint16 distance; the right side, the left side
func (q *Query) Encode() (string, error) {
	out := q.appendItems(binary.BigEndian.AppendUint32([]byte{formatVersion}, uint32(q.Size())))
	if len(out) > maxQueryBytes {
		return "", errLargeQuery()
	}
	return string(out), nil
}

func errLargeQuery() error { return sqlerr.New(sqlerr.ProgramLimitExceeded, "tsquery is too large") }

func (q *Query) appendItems(dst []byte) []byte {
	switch {
	case q == nil:
		return dst
	case q.Op == Operand:
		var prefix byte
		if q.Prefix {
			prefix = 1
		}
		return append(append(append(dst, operandItem, q.Weights, prefix), q.Lexeme...), 0)
	}
	if dst = append(dst, operatorItem, byte(q.Op)); q.Op == Phrase {
		dst = binary.BigEndian.AppendUint16(dst, uint16(q.Distance))
	}
	return q.Left.appendItems(q.Right.appendItems(dst))
}

// SendQuery appends the binary form of a stored query.
func SendQuery(dst []byte, stored string) []byte { return append(dst, stored[1:]...) }

// DecodeQuery reads what Encode wrote.
func DecodeQuery(stored string) (*Query, error) { return ReceiveQuery(stored[1:]) }

// ReceiveQuery reads the binary form.
func ReceiveQuery(data string) (q *Query, err error) {
	if len(data) > maxQueryBytes {
		return nil, errLargeQuery()
	}
	r := binaryReader{rest: data}
	count := r.number(4)
	if count > 0 {
		q, err = r.query(0)
	}
	if err == nil && (r.bad || r.rest != "" || q.Size() != count) {
		err = errBinary("tsquery")
	}
	return q, err
}

func errBinary(typeName string) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "invalid binary form of a %s", typeName)
}

// binaryReader gives zeros once it is bad.
type binaryReader struct {
	rest string
	bad  bool
}

func (r *binaryReader) number(width int) (n int) {
	if r.bad = r.bad || len(r.rest) < width; r.bad {
		return 0
	}
	for i := range width {
		n = n<<8 | int(r.rest[i])
	}
	r.rest = r.rest[width:]
	return n
}

func (r *binaryReader) lexeme() string {
	lexeme, rest, ended := strings.Cut(r.rest, "\x00")
	r.rest, r.bad = rest, r.bad || !ended || lexeme == "" || len(lexeme) > maxLexemeBytes || !utf8.ValidString(lexeme)
	return lexeme
}

func (r *binaryReader) query(depth int) (*Query, error) {
	kind, detail := r.number(1), r.number(1)
	op, distance := Operator(detail), 0
	switch {
	case depth > maxDepth:
		return nil, errTooDeep()
	case kind == operandItem && detail < 1<<4:
		return &Query{Weights: uint8(detail), Prefix: r.number(1) != 0, Lexeme: r.lexeme()}, nil
	case kind != operatorItem || op < Not || op > Phrase:
		return nil, errBinary("tsquery")
	case op == Phrase:
		distance = r.number(2)
	}
	var left *Query
	right, err := r.query(depth + 1)
	if err == nil && op != Not {
		left, err = r.query(depth + 1)
	}
	if err != nil {
		return nil, err
	}
	return Join(op, left, right, distance)
}
