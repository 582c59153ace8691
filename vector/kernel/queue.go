package kernel

import "math/bits"

// queueBlock is the number of keys in the widest vector register.
const queueBlock = 8

// Queue is a sorted array of keys. At the lengths that a graph search reaches,
// shifting it a register at a time beats a heap, whose branches cannot be
// predicted. The zero value is ready after Reset.
type Queue struct {
	// buf[:head] is zero and at least a block long, which stops an insertion.
	buf       []Key
	head, end int
}

// Reset empties the queue.
func (q *Queue) Reset() { q.head, q.end = queueBlock, queueBlock }

// Len returns the number of keys.
func (q *Queue) Len() int { return q.end - q.head }

// At returns the i-th smallest key.
func (q *Queue) At(i int) Key { return q.buf[q.head+i] }

// Keys returns the keys in order, valid until the queue changes.
func (q *Queue) Keys() []Key {
	if q.head == q.end {
		return nil
	}
	return q.buf[q.head:q.end]
}

// Pop removes and returns the smallest key.
func (q *Queue) Pop() Key {
	key := q.buf[q.head]
	q.buf[q.head] = 0
	q.head++
	return key
}

// Truncate keeps the n smallest keys.
func (q *Queue) Truncate(n int) { q.end = min(q.end, q.head+n) }

// DropAbove removes the keys greater than limit.
func (q *Queue) DropAbove(limit Key) {
	end := q.end
	for end > q.head && q.buf[end-1] > limit {
		end--
	}
	q.end = end
}

// Insert adds keys. For each it prefetches the first two cache lines of its
// row in lists, whose rows are stride words long; lists may be nil.
func (q *Queue) Insert(keys []Key, lists []uint32, stride int) {
	if len(keys) == 0 {
		return
	}
	if need := q.end + len(keys) + queueBlock; need > len(q.buf) {
		// The allocator puts a power of two on a cache line, and so each block.
		grown := make([]Key, 1<<bits.Len(uint(need+255)))
		copy(grown, q.buf)
		q.buf = grown
	}
	insert(q.buf, q.end, keys, lists, stride)
	q.end += len(keys)
}

func insertGo(buf []Key, end int, keys []Key) {
	for n, key := range keys {
		i := end + n
		for ; buf[i-1] > key; i-- {
			buf[i] = buf[i-1]
		}
		buf[i] = key
	}
}
