package korean

import (
	"bytes"
	"cmp"
	"slices"
)

// The dictionary's cheapest path splits a noun differently with each particle,
// and often takes the particle for a part of some rare name. So the noun's end is
// settled first, and the noun is then read as it is with nothing after it. Where
// its end is in doubt (만족도, 진주만, 가면), each likely answer is a reading.

const (
	// doubt is how much more than the best a reading may cost and be kept.
	doubt = 4000
	// Searches are mostly for nouns, so one wins a close call with a verb spelt the same.
	nounOverVerbGain = 1000
	// A known noun that ends in 도 is mostly a degree, as 만족도 is, and not a noun with "also".
	degreeGain = 4000
	// Most words that end like a particle are not one syllable and that particle.
	shortStemCost = 3000
	// sentenceEndCost is for supposing that a word ends its sentence.
	sentenceEndCost = 2000
)

// reading is a path from the start of a word. Unless it is of a noun, it spans the word.
type reading struct {
	cost  int32
	chars int
	last  uint16 // among the nodes that end there
	noun  bool
}

// findReadings returns the likely readings of the word in the lattice, the best first.
func (l *Lattice) findReadings(d *dictionary, word []byte) []reading {
	chars := len(word) / CharBytes
	best := l.cheapestReading(d, chars)
	path := l.pathOf(best)
	plain := isPlain(d, path, word)
	verbal := d.lastTags[path[len(path)-1].right] == ending
	plainVerb := plain && path[0].tag == verb
	if r, ok := l.asNoun(d, nounEnd(d, path, word)); ok {
		r.cost = best.cost
		best = r
	}
	l.readings = append(l.readings[:0], best)

	// A common noun that the dictionary has whole, such as 고양이, does not end in
	// a particle, and nor does a short adverb.
	if len(path) == 1 && (path[0].tag == noun || path[0].tag == adverb && chars < 3) {
		return l.readings
	}
	offer := func(stem int, cost int32) {
		r, ok := l.asNoun(d, stem)
		if !ok {
			return
		}
		if r.cost += cost; best.noun && stem == best.chars {
			l.readings[0].cost = min(best.cost, r.cost)
			return
		}
		path := l.pathOf(r)
		if known := len(path) == 1 && path[0].tag == noun && stem > 1; known && verbal {
			r.cost -= nounOverVerbGain
		} else if known && stem == chars && stem > 2 && bytes.HasSuffix(word, []byte("도")) {
			r.cost -= degreeGain
		}
		if !plain || isOneWord(path, word) {
			l.readings = append(l.readings, r)
		}
	}
	endsInTail := false
	for stem := max(1, chars-maxTailChars); stem < chars; stem++ {
		t, ok := tailAt(word, stem*CharBytes)
		if !ok || !t.mayFollow(word[:stem*CharBytes]) || t.cost == doubtfulTailCost && plainVerb {
			continue
		}
		endsInTail = endsInTail || best.noun && stem == best.chars && t.cost != doubtfulTailCost
		if stem == 1 {
			t.cost += shortStemCost
		}
		offer(stem, t.cost)
	}
	if plain = plain || endsInTail; chars > 1 {
		offer(chars, 0)
	}
	slices.SortStableFunc(l.readings, func(a, b reading) int { return cmp.Compare(a.cost, b.cost) })
	limit := l.readings[0].cost + doubt
	return slices.DeleteFunc(l.readings, func(r reading) bool { return r.cost > limit })
}

// cheapestReading ends the word as if a noun followed. Only a verb's ending may
// end the sentence instead, since nouns would be split to find something that does.
func (l *Lattice) cheapestReading(d *dictionary, chars int) reading {
	best := reading{chars: chars}
	best.cost, best.last = d.cheapest(l.endingAt[chars], nounLeft)
	costs := d.connectionsTo(sentenceEndLeft)
	for i, n := range l.endingAt[chars] {
		if cost := n.total + int32(costs[n.right]) + sentenceEndCost; d.lastTags[n.right] == ending && cost < best.cost {
			best.cost, best.last = cost, uint16(i)
		}
	}
	return best
}

// asNoun returns the cheapest path through the first characters that ends in a noun.
func (l *Lattice) asNoun(d *dictionary, chars int) (best reading, ok bool) {
	if chars == 0 {
		return best, false
	}
	costs := d.connectionsTo(nounLeft)
	for i, n := range l.endingAt[chars] {
		if cost := n.total + int32(costs[n.right]); d.lastTags[n.right].endsNoun() && (!ok || cost < best.cost) {
			best, ok = reading{cost, chars, uint16(i), true}, true
		}
	}
	return best, ok
}

// pathOf returns a reading's nodes, which are valid until the next call.
func (l *Lattice) pathOf(r reading) []node {
	l.path = l.path[:0]
	for end, at := r.chars, r.last; end > 0; {
		n := l.endingAt[end][at]
		l.path = append(l.path, n)
		end, at = int(n.start)/CharBytes, n.previous
	}
	slices.Reverse(l.path)
	return l.path
}

// nounEnd returns the characters before a path's plural, particles and endings,
// or 0 unless they end in a noun.
func nounEnd(d *dictionary, path []node, word []byte) int {
	for _, n := range slices.Backward(path) {
		if n.tag != particle && n.tag != ending && !n.isPlural(word) {
			if d.lastTags[n.right].endsNoun() {
				return int(n.end) / CharBytes
			}
			break
		}
	}
	return 0
}

func (n node) isPlural(word []byte) bool {
	return n.tag == suffix && string(word[n.start:n.end]) == plural
}

// isPlain reports whether a path is one word of the dictionary with grammar that
// fits after it. Only another such word is then worth considering.
func isPlain(d *dictionary, path []node, word []byte) bool {
	if len(path) == 1 {
		return path[0].tag != unknown
	}
	if at := int(path[1].start); path[1].tag == particle {
		if t, ok := tailAt(word, at); !ok || !t.mayFollow(word[:at]) || !d.lastTags[path[0].right].endsNoun() {
			return false
		}
	}
	return path[0].tag.indexed() && path[0].tag != unknown &&
		!slices.ContainsFunc(path[1:], func(n node) bool { return !n.tag.isGrammar() })
}

// isOneWord reports whether a noun's path is one entry, perhaps with a prefix or a suffix.
func isOneWord(path []node, word []byte) bool {
	return len(path) == 1 || len(path) == 2 && (path[0].tag == prefix || path[1].tag == suffix && !path[1].isPlural(word))
}

const maxNewWordChars = 7

// looksNew reports whether a noun's path is better explained by a missing entry.
// A brand, say, is read as a string of fragments. A verb with its ending among
// them means only that a space is missing.
func looksNew(d *dictionary, path []node) bool {
	if len(path) < 2 || int(path[len(path)-1].end) > maxNewWordChars*CharBytes ||
		slices.ContainsFunc(path, func(n node) bool { return n.user || d.lastTags[n.right] == ending }) {
		return false
	}
	return !path[0].tag.indexed() || slices.ContainsFunc(path, func(n node) bool {
		return n.tag == unknown || n.tag == interjection || n.tag.isNoun() && n.chars() == 1
	})
}
