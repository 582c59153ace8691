package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/sqlerr"
)

// maxDepth bounds how deeply a statement may nest. The C code that writes out
// the tree recurses without a check, and overflowing its stack ends the process.
const maxDepth = 4000

func tooDeep() error {
	return sqlerr.New(sqlerr.StatementTooComplex, "statement is nested too deeply").
		WithHint("A statement may chain or nest about %d operators, joins or set operations.", maxDepth)
}

// nesting is an upper bound on the depth of what stands between two brackets.
// Items of a list, and operands of AND and OR, are siblings in the tree.
type nesting struct {
	links     int // joins and set operations, which chain across commas
	deepest   int // of the items that have ended
	operators int // in the current item
	inner     int // the deepest brackets in the current item
	betweens  int // those whose AND is still to come
	isCase    bool
}

func (n *nesting) endItem() {
	n.deepest = max(n.deepest, n.operators+n.inner)
	n.operators, n.inner = 0, 0
}

func (n *nesting) depth() int { return n.links + max(n.deepest, n.operators+n.inner) }

type nestingStack []nesting

func (s nestingStack) top() *nesting { return &s[len(s)-1] }

func (s *nestingStack) pop() {
	closed := *s.top()
	*s = (*s)[:len(*s)-1]
	if closed.isCase {
		// CASE and END may have been mere column labels, around a real UNION.
		s.top().links += closed.links
		closed.links = 0
	}
	s.top().inner = max(s.top().inner, closed.depth()+1)
}

func (s *nestingStack) popCases() {
	for s.top().isCase {
		s.pop()
	}
}

func (s *nestingStack) read(token pg.Token) {
	top := s.top()
	switch token {
	case pg.Token_IDENT, pg.Token_UIDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_USCONST,
		pg.Token_BCONST, pg.Token_XCONST, pg.Token_PARAM, pg.Token_ASCII_46: // .
	case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE: // ( [
		*s = append(*s, nesting{isCase: token == pg.Token_CASE})
	case pg.Token_ASCII_41, pg.Token_ASCII_93: // ) ]
		if s.popCases(); len(*s) > 1 {
			s.pop()
		}
	case pg.Token_END_P:
		if top.isCase {
			s.pop()
		}
	case pg.Token_ASCII_59: // ;
		s.popCases()
		s.top().endItem()
	case pg.Token_JOIN, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
		top.links++
		top.endItem()
	case pg.Token_BETWEEN:
		top.betweens++
		top.operators++
	case pg.Token_AND:
		if top.betweens > 0 {
			top.betweens--
		} else {
			top.endItem()
		}
	case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN: // ,
		top.endItem()
	default:
		top.operators++
	}
}

// nonNumericBytes is a cheap bound on depth, since numbers and commas add none.
// It spares a query with a long vector the cost of finding its tokens.
func nonNumericBytes(sql string) (count int) {
	for _, c := range []byte(sql) {
		if (c < '0' || c > '9') && c != '.' && c != ',' && c != ' ' {
			count++
		}
	}
	return count
}

func checkDepth(sql string) error {
	if len(sql) <= maxDepth || nonNumericBytes(sql) <= maxDepth {
		return nil
	}
	depth, err := depthBound(sql)
	if depth > maxDepth {
		return tooDeep()
	}
	return err
}

// depthBound bounds the depth of sql's tree from its tokens, without recursion.
// It stops counting past maxDepth.
func depthBound(sql string) (int, error) {
	scanned, err := pg.Scan(sql)
	if err != nil {
		return 0, translate(err)
	}
	stack := nestingStack{{}}
	// The body of a function holds whole statements, so each may add a level to all that follow.
	previous, deepest, bodies := pg.Token_NUL, 0, 0
	for _, token := range scanned.Tokens {
		if isComment(token) {
			continue
		}
		// After a dot, even a reserved word is a name.
		if previous != pg.Token_ASCII_46 {
			stack.read(token.Token)
		}
		if previous == pg.Token_BEGIN_P && token.Token == pg.Token_ATOMIC {
			bodies++
		}
		if previous = token.Token; previous == pg.Token_ASCII_59 && len(stack) == 1 {
			deepest, stack[0] = max(deepest, stack[0].depth()), nesting{}
		}
		if len(stack) > maxDepth {
			return len(stack), nil
		}
	}
	for len(stack) > 1 {
		stack.pop()
	}
	return max(deepest, stack.top().depth()) + bodies, nil
}
