package vector

import "math/bits"

// bitset is a set of ordinals, as in Request.Allowed. Nil holds them all.
type bitset []uint64

func newBitset(n int) bitset { return make(bitset, (n+63)/64) }

func (b bitset) has(i uint32) bool { return b == nil || b[i/64]>>(i%64)&1 != 0 }
func (b bitset) add(i uint32)      { b[i/64] |= 1 << (i % 64) }

// word returns the i-th 64 bits, without those from n on.
func (b bitset) word(i, n int) uint64 {
	word := ^uint64(0)
	if b != nil {
		word = b[i]
	}
	if rest := n - 64*i; rest < 64 {
		word &= 1<<rest - 1
	}
	return word
}

// count returns the number of members below n.
func (b bitset) count(n int) (count int) {
	if b == nil {
		return n
	}
	for i := range (n + 63) / 64 {
		count += bits.OnesCount64(b.word(i, n))
	}
	return count
}

// skipZeros returns the first word from i on that has a member, or else last.
func (b bitset) skipZeros(i, last int) int {
	for b = b[:last]; i+4 <= len(b) && b[i]|b[i+1]|b[i+2]|b[i+3] == 0; {
		i += 4
	}
	for i < len(b) && b[i] == 0 {
		i++
	}
	return i
}

// members lists the members below n in ascending order, a batch at a time.
type members struct {
	set     bitset
	n, next int // next is a word's index
}

// fill returns the next batch in buf, which must hold at least 64. Only the
// batch after the last is empty.
func (m *members) fill(buf []uint32) []uint32 {
	count := 0
	for ; 64*m.next < m.n && count+64 <= len(buf); m.next++ {
		if m.set != nil {
			m.next = m.set.skipZeros(m.next, (m.n-1)/64)
		}
		for word, base := m.set.word(m.next, m.n), uint32(64*m.next); word != 0; word &= word - 1 {
			buf[count] = base + uint32(bits.TrailingZeros64(word))
			count++
		}
	}
	return buf[:count]
}
