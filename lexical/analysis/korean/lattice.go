package korean

import (
	"math"
	"strings"
)

const (
	maxUnknownChars = 6
	// unknownCharCost stops an unknown word from swallowing the known ones after it.
	unknownCharCost = 1500
	// userCharGain makes a user word beat any other reading, and a longer one a shorter.
	userCharGain = 20000
	// A long word that is a known compound is seldom a shorter one and a particle
	// by chance: 고속도로 is not 고속도 and 로.
	longNounChars = 4
	longNounGain  = 2500
	// The dictionary is full of rare names, which turn up by chance inside other words,
	// above all straight after a stray first syllable.
	innerNameCost = 3000
	// leadingGrammarCost is for a word that starts with a particle and goes on: 을지로.
	leadingGrammarCost = 3000
	// An act or a state is often negated, so 미개봉 is 미 and 개봉 rather than 미개 and 봉.
	negatedGain = 1500
	// beam drops a reading that costs this much more than the best one ending at the same place.
	beam = 9000
)

// Lattice is one goroutine's working memory. Its zero value is ready.
type Lattice struct {
	endingAt   [MaxWordBytes/CharBytes + 1][]node
	found      spellings
	readings   []reading
	path       []node
	pieces     []piece
	out, other []Morpheme
}

// node is a reading of word[start:end], with the cheapest way to reach it.
type node struct {
	total      int32
	parts      uint32
	right      uint16
	previous   uint16 // among the nodes that end at start
	start, end uint8
	tag        tag
	user       bool
}

func (n node) chars() int { return int(n.end-n.start) / CharBytes }

// grammarSyllables often begin what follows a noun.
const grammarSyllables = "이가은는을를의에도만과와로여인일면하해한할함당음"

// negates reports whether n is a negation of the noun of that length after it. It says
// no if the noun's second syllable may be grammar: 부부가 does not negate 부가.
func (n node) negates(word []byte, length int) bool {
	return (n.tag == prefix || n.start == 0 && n.tag.isNoun()) && isNegation(string(word[n.start:n.end])) &&
		length > CharBytes && !strings.Contains(grammarSyllables, string(word[int(n.end)+CharBytes:][:CharBytes]))
}

// fill finds the cheapest way to each morpheme that the word may hold (Viterbi).
func (s *Segmenter) fill(l *Lattice, d *dictionary, word []byte, after Context) {
	chars := len(word) / CharBytes
	d.findSpellings(&l.found, word)
	for i := range chars + 1 {
		l.endingAt[i] = l.endingAt[i][:0]
	}
	l.endingAt[0] = append(l.endingAt[0], node{right: rightIDs[after]})
	_, isTail := tailAt(word, 0)
	for start := 0; start < len(word); start += CharBytes {
		before := prune(l.endingAt[start/CharBytes])
		if len(before) == 0 {
			continue
		}
		add := func(e *entry, length int, adjust int32, user bool) {
			total, previous := d.cheapest(before, e.left)
			if e.isActOrState() && before[previous].negates(word, length) {
				adjust -= negatedGain
			}
			list := &l.endingAt[(start+length)/CharBytes]
			*list = append(*list, node{
				total: total + int32(e.cost) + adjust, parts: e.parts, right: e.right, previous: previous,
				start: uint8(start), end: uint8(start + length), tag: e.tag, user: user,
			})
		}
		rest, spellings := word[start:], l.found.startingAt[start/CharBytes]
		for _, spelling := range spellings {
			length := int(spelling.length)
			for id, more := spelling.entry, true; more; id++ {
				more = d.entries[id].hasHomonym
				e, adjust := &d.entries[id], int32(0)
				switch {
				case start > 0:
					if e.tag == name && start == CharBytes {
						adjust = 3 * innerNameCost
					} else if e.tag == name {
						adjust = innerNameCost
					}
				case length >= longNounChars*CharBytes && e.tag.isNoun() && e.parts != 0:
					adjust = -longNounGain
				case e.tag.isGrammar() && after == AfterSpace && length < len(word) && !isTail:
					adjust = leadingGrammarCost
				}
				add(e, length, adjust, false)
			}
		}
		for length := CharBytes; length <= min(len(rest), s.longestUserWord); length += CharBytes {
			if e, ok := s.userWords[string(rest[:length])]; ok {
				add(&e, length, -userCharGain*int32(length/CharBytes-1), true)
			}
		}
		for n := 1; len(spellings) == 0 && n <= min(len(rest)/CharBytes, maxUnknownChars); n++ {
			e := entry{left: unknownLeft, right: unknownRight, cost: unknownCost, tag: unknown}
			add(&e, n*CharBytes, unknownCharCost*int32(n-1), false)
		}
	}
}

// rightIDs gives each context as the morpheme that it behaves like.
var rightIDs = [...]uint16{AfterSpace: genitiveRight, AfterNumber: numberRight, AfterNoun: nounRight}

// prune keeps the nodes within the beam, at the front of the list.
func prune(nodes []node) []node {
	best := int32(math.MaxInt32)
	for i := range nodes {
		best = min(best, nodes[i].total)
	}
	kept := nodes[:0]
	for _, n := range nodes {
		if n.total-best <= beam {
			kept = append(kept, n)
		}
	}
	return kept
}

// cheapest picks the node that a morpheme with this left id best follows.
func (d *dictionary) cheapest(before []node, left uint16) (total int32, index uint16) {
	costs := d.connectionsTo(left)
	best := int64(math.MaxInt64)
	for i := range before {
		best = min(best, int64(before[i].total+int32(costs[before[i].right]))<<16|int64(i))
	}
	return int32(best >> 16), uint16(best)
}
