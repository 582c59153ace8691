package korean

import (
	"strings"
	"unsafe"

	"dowse/lexical/internal/kernel"
)

// dictionary is mecab-ko-dic as flat arrays, which the collector need not scan.
type dictionary struct {
	trie        []trieNode // a double array over UTF-8 bytes
	entries     []entry
	connections []int16 // by left id, then by the right id of what precedes
	rightIDs    int
	lastTags    []tag // of an entry's last morpheme, by its right id
	pool        partPool
}

type trieNode struct{ base, check int32 }

// entry is one reading of a spelling.
type entry struct {
	parts       uint32 // where its parts are in the pool; 0 if it is one morpheme
	left, right uint16
	cost        int16
	tag         tag
	hasHomonym  bool // the next entry has the same spelling
}

func (e *entry) isActOrState() bool {
	return e.left == actLeft || e.left == stateLeft || e.left == rootLeft
}

// Connection ids of mecab-ko-dic 2.1.1.
const (
	sentenceEndLeft = 0
	nounLeft        = 1780 // NNG
	stateLeft       = 1783 // NNG that names a state
	actLeft         = 1785 // NNG that names an act
	rootLeft        = 2423 // XR, as 적절 is
	nounRightOpen   = 3533 // NNG that ends in a vowel
	nounRightShut   = 3534 // NNG that ends in a consonant
	nounRight       = 3532 // NNG, either way
	numberRight     = 3562
	genitiveRight   = 551 // 의/JKG
	unknownLeft     = 1803
	unknownRight    = 3569
	unknownCost     = 10055
)

const (
	endsLikeOfGain = 3000
	respeltCost    = 3000
)

// connectionsTo returns the costs of a morpheme with this left id, by the right id of what precedes.
func (d *dictionary) connectionsTo(left uint16) []int16 {
	return d.connections[int(left)*d.rightIDs:][:d.rightIDs]
}

// tune favours nouns that end in 의, which would be read as a noun and "of". It
// holds back entries that only respell a word, many of which are slips: 파리 for 팔리.
func (d *dictionary) tune() {
	for i := range d.entries {
		if e := &d.entries[i]; e.parts != 0 && d.pool[e.parts] == 1 && !e.tag.isNoun() {
			e.cost += respeltCost
		}
	}
	var found spellings
	for word := range strings.FieldsSeq("문의 주의 동의 합의 회의 강의 협의 논의 건의 정의") {
		d.findSpellings(&found, []byte(word))
		for _, s := range found.startingAt[0] {
			for id, more := s.entry, int(s.length) == len(word); more; id++ {
				e := &d.entries[id]
				if more = e.hasHomonym; e.tag == noun {
					e.cost -= endsLikeOfGain
				}
			}
		}
	}
}

// spellings lists the dictionary's spellings within a word, shortest first.
type spellings struct {
	startingAt [MaxWordBytes / CharBytes][]spelling // by character
	walks      []walk
}

type spelling struct {
	entry  int32 // its first
	length int32 // in bytes
}

// walk is a place in the trie, reached from a character of the word.
type walk struct{ start, at, base int32 }

// findSpellings walks the trie from all characters in step, so that the walks'
// cache misses overlap.
func (d *dictionary) findSpellings(found *spellings, word []byte) {
	trie, walks := d.trie, found.walks[:0]
	for start := 0; start < len(word); start += CharBytes {
		found.startingAt[start/CharBytes] = found.startingAt[start/CharBytes][:0]
		walks = append(walks, walk{start: int32(start), base: trie[0].base})
	}
	node := func(at int32) trieNode {
		if uint(at) >= uint(len(trie)) {
			return trieNode{check: -1}
		}
		return trie[at]
	}
	for length := int32(0); len(walks) > 0; {
		if last := len(walks) - 1; int(walks[last].start+length) == len(word) {
			walks = walks[:last]
		}
		for range CharBytes {
			alive := 0
			for _, w := range walks {
				next := w.base + int32(word[w.start+length])
				n, follows := node(next), 0
				if n.check == w.at {
					follows = 1
				}
				walks[alive] = walk{w.start, next, n.base}
				alive += follows
			}
			walks = walks[:alive]
			length++
		}
		for _, w := range walks {
			if leaf := node(w.base); leaf.check == w.at {
				list := &found.startingAt[w.start/CharBytes]
				*list = append(*list, spelling{-leaf.base, length})
				kernel.Prefetch(unsafe.Pointer(&d.entries[-leaf.base]))
			}
		}
	}
	found.walks = walks
}

// tag is a part of speech, as coarse as indexing allows.
type tag uint8

const (
	noun      tag = iota // NNG, XR
	name                 // NNP
	boundNoun            // NNB, NP, NR
	verb
	adverb
	determiner
	prefix
	unknown
	// The rest are not indexed.
	particle // with the copula
	ending
	suffix
	conjunction
	interjection
)

func (t tag) indexed() bool { return t < particle }

func (t tag) isNoun() bool { return t == noun || t == name }

func (t tag) isGrammar() bool { return t == particle || t == ending || t == suffix }

// endsNoun reports whether a particle may come next.
func (t tag) endsNoun() bool { return t.isNoun() || t == boundNoun || t == suffix || t == unknown }

func parseTag(text []byte) tag {
	switch string(text) {
	case "NNP":
		return name
	case "NNB", "NNBC", "NP", "NR":
		return boundNoun
	case "VV", "VA", "VX", "VCN":
		return verb
	case "MAG":
		return adverb
	case "XPN":
		return prefix
	case "VCP", "JC", "JKB", "JKC", "JKG", "JKO", "JKQ", "JKS", "JKV", "JX":
		return particle
	case "EC", "EF", "EP", "ETM", "ETN", "XSA", "XSV":
		return ending
	case "XSN":
		return suffix
	case "MM":
		return determiner
	case "MAJ":
		return conjunction
	case "IC":
		return interjection
	}
	return noun
}

// partPool holds lists of parts. A list is a count byte and then, for each
// part, a tag byte, a length byte and the text. Offset 0 is not used.
type partPool string

type rawPart struct {
	text []byte
	tag  tag
}

func appendParts(pool []byte, parts []rawPart) []byte {
	pool = append(pool, byte(len(parts)))
	for _, p := range parts {
		pool = append(append(pool, byte(p.tag), byte(len(p.text))), p.text...)
	}
	return pool
}

// text returns the text of the part whose tag byte is at the given offset.
func (p partPool) text(at uint32) string { return string(p[at+2 : at+2+uint32(p[at+1])]) }
