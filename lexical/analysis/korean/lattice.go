package korean

import (
	"math"
	"slices"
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
	// beam drops a reading that costs this much more than the best one ending at the same place.
	beam = 9000
)

// Lattice is one goroutine's working memory. Its zero value is ready.
type Lattice struct {
	endingAt [MaxWordBytes/CharBytes + 1][]node
	found    spellings
	path     []node
	pieces   []piece
	out      []Morpheme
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

// bestPath leaves the cheapest reading of word in l.path (Viterbi).
func (s *Segmenter) bestPath(l *Lattice, d *dictionary, word []byte, after Context) {
	chars := len(word) / CharBytes
	d.findSpellings(&l.found, word)
	for i := range chars + 1 {
		l.endingAt[i] = l.endingAt[i][:0]
	}
	l.endingAt[0] = append(l.endingAt[0], node{right: rightIDs[after]})
	for start := 0; start < len(word); start += CharBytes {
		before := prune(l.endingAt[start/CharBytes])
		if len(before) == 0 {
			continue
		}
		add := func(e *entry, length int, adjust int32, user bool) {
			total, previous := d.cheapest(before, e.left)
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
				if length == len(word) && length >= longNounChars*CharBytes && e.tag == noun && e.parts != 0 {
					adjust = -longNounGain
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

	// The word ends as if a noun followed. The end of a sentence would want a
	// verb ending there, and split nouns to find one.
	_, at := d.cheapest(l.endingAt[chars], nounLeft)
	l.path = l.path[:0]
	for end := chars; end > 0; {
		n := l.endingAt[end][at]
		l.path = append(l.path, n)
		end, at = int(n.start)/CharBytes, n.previous
	}
	slices.Reverse(l.path)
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
	costs := d.connections[int(left)*d.rightIDs:][:d.rightIDs]
	best := int64(math.MaxInt64)
	for i := range before {
		best = min(best, int64(before[i].total+int32(costs[before[i].right]))<<16|int64(i))
	}
	return int32(best >> 16), uint16(best)
}
