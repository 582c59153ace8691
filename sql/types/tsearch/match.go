package tsearch

import "slices"

// source is a text that a query is tested on.
type source interface {
	has(operand *Query) bool
	// appendPlaces adds an operand's places in order. It fails if they were stripped.
	appendPlaces(dst []int, operand *Query) (_ []int, ok bool)
}

// Matcher tests and ranks vectors, reusing its memory. Its zero value is ready.
type Matcher struct {
	vector Vector
	places []int // a stack that the spots of a phrase point into
	covers coverFinder
}

// Matches is the @@ operator.
func (m *Matcher) Matches(v Vector, q *Query) bool {
	m.vector = v
	return q != nil && m.test(&m.vector, q)
}

func (m *Matcher) test(s source, q *Query) bool {
	switch q.Op {
	case Operand:
		return s.has(q)
	case Not:
		return !m.test(s, q.Right)
	case And:
		return m.test(s, q.Left) && m.test(s, q.Right)
	case Or:
		return m.test(s, q.Left) || m.test(s, q.Right)
	}
	m.places = m.places[:0]
	found := m.locate(s, q)
	return !found.unknown && !found.none()
}

// spots are the places where a part of a phrase ends.
type spots struct {
	places  []int
	negated bool // it ends everywhere but there
	width   int  // from its first word to its last
	unknown bool // it needs positions that were stripped
}

func (s spots) none() bool { return len(s.places) == 0 && !s.negated && !s.unknown }

// locate leaves on the stack only its result, which bounds a long phrase's memory.
func (m *Matcher) locate(s source, q *Query) spots {
	start := len(m.places)
	found := m.compute(s, q)
	m.places = append(m.places[:start], found.places...)
	found.places = m.places[start:]
	return found
}

func (m *Matcher) compute(s source, q *Query) spots {
	if q.Op == Operand {
		start, ok := len(m.places), false
		m.places, ok = s.appendPlaces(m.places, q)
		return spots{places: m.places[start:], unknown: !ok}
	}
	var left, right spots
	switch {
	case q.Op == Not:
		right = m.locate(s, q.Right)
		right.negated = !right.negated
		return right
	case q.Left.depth < q.Right.depth: // the deeper side first, while the stack is low
		right, left = m.locate(s, q.Right), m.locate(s, q.Left)
	default:
		left, right = m.locate(s, q.Left), m.locate(s, q.Right)
	}
	switch {
	case left.none() && right.none(), q.Op != Or && (left.none() || right.none()):
		return spots{}
	case left.unknown || right.unknown:
		return spots{unknown: true}
	case left.none():
		return right
	case right.none():
		return left
	}
	return m.combine(q, left, right)
}

// combine lines both sides up by where the whole would end, and keeps the
// places at which the outcome differs from that at all others.
func (m *Matcher) combine(q *Query, left, right spots) spots {
	holds := func(inLeft, inRight bool) bool {
		if q.Op == Or {
			return inLeft != left.negated || inRight != right.negated
		}
		return inLeft != left.negated && inRight != right.negated
	}
	out := spots{negated: holds(false, false), width: max(left.width, right.width)}
	if q.Op == Phrase {
		out.width = left.width + q.Distance + right.width
		right.width = out.width
	}
	start, a, b := len(m.places), left.places, right.places
	leftShift, rightShift := out.width-left.width, out.width-right.width
	for len(a)+len(b) > 0 {
		inLeft := len(b) == 0 || len(a) > 0 && a[0]+leftShift <= b[0]+rightShift
		inRight := len(a) == 0 || len(b) > 0 && b[0]+rightShift <= a[0]+leftShift
		var place int
		if inLeft {
			place, a = a[0]+leftShift, a[1:]
		}
		if inRight {
			place, b = b[0]+rightShift, b[1:]
		}
		if holds(inLeft, inRight) != out.negated {
			m.places = append(m.places, place)
		}
	}
	out.places = m.places[start:]
	return out
}

func (v *Vector) has(operand *Query) bool {
	for lo, hi := v.find(operand); lo < hi; lo++ {
		e := v.at(lo)
		if e.Len() == 0 { // a stripped lexeme has every weight
			return true
		}
		for i := range e.Len() {
			if operand.wants(e.At(i)) {
				return true
			}
		}
	}
	return false
}

func (v *Vector) appendPlaces(dst []int, operand *Query) ([]int, bool) {
	start := len(dst)
	for lo, hi := v.find(operand); lo < hi; lo++ {
		e := v.at(lo)
		if e.Len() == 0 {
			return dst, false
		}
		for i := range e.Len() {
			if operand.wants(e.At(i)) {
				dst = append(dst, e.At(i).Place())
			}
		}
	}
	slices.Sort(dst[start:])
	return dst[:start+len(slices.Compact(dst[start:]))], true
}

// hit is a word of a text that a query names.
type hit struct {
	lexeme   string
	place    int
	position Position // for its weight
	index    int      // the caller's
}

// coverFinder is a source that holds the run of a text's hits from lo up to hi.
type coverFinder struct {
	hits   []hit // in the text's order
	lo, hi int
	// firsts keeps a run that grows by one hit from being searched anew.
	firsts map[*Query]firstHit
}

// firstHit is where an operand is first found, from some hit on.
type firstHit struct{ from, at int }

func (c *coverFinder) reset(hits []hit) {
	if c.hits = hits; c.firsts == nil {
		c.firsts = map[*Query]firstHit{}
	}
	clear(c.firsts)
}

func (c *coverFinder) has(operand *Query) bool {
	first, known := c.firsts[operand]
	if !known || first.at < c.lo {
		first = firstHit{len(c.hits), len(c.hits)}
	}
	if c.lo < first.from {
		isOperand := func(h hit) bool { return operand.names(h.lexeme) && operand.wants(h.position) }
		if i := slices.IndexFunc(c.hits[c.lo:first.from], isOperand); i >= 0 {
			first.at = c.lo + i
		}
		first.from = c.lo
		c.firsts[operand] = first
	}
	return first.at < c.hi
}

func (c *coverFinder) appendPlaces(dst []int, operand *Query) ([]int, bool) {
	start := len(dst)
	for _, h := range c.hits[c.lo:c.hi] {
		if operand.names(h.lexeme) && operand.wants(h.position) && (len(dst) == start || dst[len(dst)-1] != h.place) {
			dst = append(dst, h.place)
		}
	}
	return dst, true
}

// nextCover returns the first run of hits, from a given one on, that satisfies
// the query and has no shorter run inside that does. It is empty if there is none.
func (m *Matcher) nextCover(q *Query, from int) (lo, hi int) {
	c := &m.covers
	satisfies := func(lo, hi int) bool {
		c.lo, c.hi = lo, hi
		return m.test(c, q)
	}
	for hi = from + 1; hi <= len(c.hits); hi++ {
		if satisfies(from, hi) {
			for lo = hi - 1; !satisfies(lo, hi); {
				lo--
			}
			return lo, hi
		}
	}
	return 0, 0
}
