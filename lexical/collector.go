package lexical

import "math"

// A key orders one part's hits as a number: a higher score, then a lower
// ordinal, makes a greater key. No key is 0.
func keyOf(score float32, doc uint32) uint64 {
	return uint64(math.Float32bits(score))<<32 | uint64(^doc)
}

func keyScore(key uint64) float32 { return math.Float32frombits(uint32(key >> 32)) }
func keyDoc(key uint64) uint32    { return ^uint32(key) }

// collector keeps the k greatest keys. Once it has k they form a min-heap.
type collector struct {
	k    int
	keys []uint64
	// A key must exceed least. floor is a little under its score, so that
	// rounding cannot make pruning lose a hit.
	least uint64
	floor float64
}

// reset starts a collection of the best k that score at least least.
func (c *collector) reset(k int, least float32) {
	c.k, c.keys = k, c.keys[:0]
	c.raise(keyOf(least, noDoc))
}

func (c *collector) raise(least uint64) {
	c.least, c.floor = least, float64(keyScore(least))*(1-1e-6)
}

func (c *collector) add(score float32, doc uint32) {
	if key := keyOf(score, doc); key > c.least {
		c.insert(key)
	}
}

func (c *collector) insert(key uint64) {
	if len(c.keys) == c.k {
		c.sink(0, key)
	} else if c.keys = append(c.keys, key); len(c.keys) < c.k {
		return
	} else {
		for i := c.k/2 - 1; i >= 0; i-- {
			c.sink(i, c.keys[i])
		}
	}
	c.raise(c.keys[0])
}

// sink puts key at i, or as far below as it belongs.
func (c *collector) sink(i int, key uint64) {
	heap := c.keys
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) {
			child += oneIf(heap[child+1] < heap[child])
		}
		if key <= heap[child] {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = key
}
