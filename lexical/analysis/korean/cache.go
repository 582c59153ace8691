package korean

import (
	"math/bits"
	"sync/atomic"

	"dowse/internal/hugepage"
)

const (
	maxKeyChars    = 8
	maxCachedTerms = 5
)

// cache remembers the terms of short words for all goroutines. Each word has
// one slot, a processor cache line, and displaces what was there. Readers take
// no lock: they check that the slot's stamp did not change while they read.
type cache struct{ slots []slot }

type slot struct {
	// stamp is, from the low bits up: the term count (3 bits), the context
	// (2 bits), a bit that is set during a write, and a count of writes.
	stamp atomic.Uint64
	chars [2]atomic.Uint64
	terms [maxCachedTerms]atomic.Uint64
}

const (
	countMask    = 1<<contextShift - 1
	contextShift = 3
	writing      = 1 << 5
)

// key holds a word's characters, 16 bits each. It is never all zero, as an empty slot is.
type key struct {
	chars   [2]uint64
	context uint64
}

func newCache(slots int) *cache { return &cache{hugepage.Make[slot](slots)} }

func makeKey(word []byte, after Context) (key, bool) {
	if len(word) > maxKeyChars*CharBytes {
		return key{}, false
	}
	var lo, hi uint64
	for ; len(word) >= CharBytes; word = word[CharBytes:] {
		hi = hi<<16 | lo>>48
		lo = lo<<16 | uint64(word[0]&0x0F)<<12 | uint64(word[1]&0x3F)<<6 | uint64(word[2]&0x3F)
	}
	return key{[2]uint64{lo, hi}, uint64(after) << contextShift}, true
}

func (c *cache) slot(k key) *slot {
	const odd = 0x9E3779B97F4A7C15
	h := (k.chars[0] ^ (k.chars[1]+k.context<<56)*odd) * odd
	i, _ := bits.Mul64((h^h>>32)*odd, uint64(len(c.slots)))
	return &c.slots[i]
}

func (c *cache) get(k key, dst []Morpheme) ([]Morpheme, bool) {
	s := c.slot(k)
	stamp := s.stamp.Load()
	if stamp&(2*writing-1)&^countMask != k.context || s.chars[0].Load() != k.chars[0] || s.chars[1].Load() != k.chars[1] {
		return dst, false
	}
	for i := range stamp & countMask {
		dst = append(dst, Morpheme(s.terms[i].Load()))
	}
	return dst, s.stamp.Load() == stamp
}

func (c *cache) put(k key, terms []Morpheme) {
	s := c.slot(k)
	stamp := s.stamp.Load()
	if len(terms) > maxCachedTerms || stamp&writing != 0 || !s.stamp.CompareAndSwap(stamp, stamp|writing) {
		return
	}
	s.chars[0].Store(k.chars[0])
	s.chars[1].Store(k.chars[1])
	for i, m := range terms {
		s.terms[i].Store(uint64(m))
	}
	s.stamp.Store((stamp | (2*writing - 1)) + 1 | k.context | uint64(len(terms)))
}
