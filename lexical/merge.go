package lexical

import (
	"bytes"
	"context"
	"math"
	"slices"
)

// Dropped is the new ordinal of a document that a merge leaves out.
const Dropped = math.MaxUint32

// MergeInput is a field to be merged.
type MergeInput struct {
	Field Field
	// NewOrds gives each document its ordinal in the result, in any order.
	NewOrds []uint32
}

// Merge writes the inputs' documents as one segment of docs ordinals. It keeps
// positions if every input has them.
func Merge(ctx context.Context, inputs []MergeInput, docs int) (Encoded, error) {
	m := merger{positions: true}
	lengths := make([]uint32, docs)
	var sources []*mergeSource
	for i := range inputs {
		in := &inputs[i]
		m.positions = m.positions && in.Field.hasPositions()
		for ord, to := range in.NewOrds {
			if to != Dropped {
				lengths[to] = in.Field.Length(uint32(ord))
			}
		}
		if source := (&mergeSource{MergeInput: in}); source.start() {
			sources = append(sources, source)
		}
	}
	w, err := newSegmentWriter(lengths, m.positions)
	if err != nil {
		return Encoded{}, err
	}
	var term []byte
	for len(sources) > 0 {
		if err := ctx.Err(); err != nil {
			return Encoded{}, err
		}
		least := slices.MinFunc(sources, func(a, b *mergeSource) int { return bytes.Compare(a.term, b.term) })
		term = append(term[:0], least.term...)
		m.list.reset()
		m.runs = m.runs[:0]
		sources = slices.DeleteFunc(sources, func(source *mergeSource) (exhausted bool) {
			if !bytes.Equal(source.term, term) {
				return false
			}
			m.gather(source)
			return !source.advance()
		})
		if len(m.list.docs) > 0 {
			w.add(term, m.inOrder())
		}
	}
	return w.finish()
}

// mergeSource walks an input's terms in order.
type mergeSource struct {
	*MergeInput
	termIterator
	ids []uint32 // a buffer's remaining terms
}

func (s *mergeSource) start() bool {
	if v := s.Field.Buffer; v != nil {
		s.ids = v.terms.sorted()
		return s.advance()
	}
	return s.seek(&s.Field.Segment.dictionary, nil)
}

func (s *mergeSource) advance() bool {
	v := s.Field.Buffer
	if v == nil {
		return s.next()
	}
	if len(s.ids) == 0 {
		return false
	}
	s.term, s.info, s.ids = v.terms.term(s.ids[0]), v.info(s.ids[0]), s.ids[1:]
	return true
}

// merger joins one term's postings.
type merger struct {
	positions    bool
	list, sorted postingList
	runs         []int // where each input's postings end in list

	cursor       cursor
	reader       positionReader
	order, spare []uint64 // document, then index in list
	starts       []int
}

func (m *merger) gather(source *mergeSource) {
	c, list := &m.cursor, &m.list
	c.open(&source.Field, source.info)
	if m.positions {
		m.reader.open(&source.Field, source.info, c)
	}
	for docs, rank := c.readAll(); len(docs) > 0; docs, rank = c.readAll() {
		for i, tf := range c.runTFs(rank, len(docs)) {
			to := source.NewOrds[docs[i]]
			if to == Dropped {
				continue
			}
			list.docs, list.tfs = append(list.docs, to), append(list.tfs, tf)
			if m.positions {
				list.positions = m.reader.append(list.positions, rank+uint32(i))
			}
		}
	}
	m.runs = append(m.runs, len(list.docs))
}

// inOrder returns the gathered postings sorted by document.
func (m *merger) inOrder() *postingList {
	list := &m.list
	if slices.IsSorted(list.docs) {
		return list
	}
	m.order, m.starts = m.order[:0], append(m.starts[:0], 0)
	for i, doc := range list.docs {
		m.order = append(m.order, uint64(doc)<<32|uint64(i))
		m.starts = append(m.starts, m.starts[i]+int(list.tfs[i]))
	}
	done := 0
	for _, end := range m.runs {
		slices.Sort(m.order[done:end]) // only a buffer's can be out of order
		m.spare = mergeRuns(m.order[:end], done, m.spare)
		done = end
	}
	sorted := &m.sorted
	sorted.reset()
	for _, key := range m.order {
		i := uint32(key)
		sorted.docs, sorted.tfs = append(sorted.docs, list.docs[i]), append(sorted.tfs, list.tfs[i])
		if m.positions {
			sorted.positions = append(sorted.positions, list.positions[m.starts[i]:m.starts[i+1]]...)
		}
	}
	return sorted
}

// mergeRuns sorts keys, given that keys[:split] and keys[split:] are sorted.
// It returns spare, which it may have grown.
func mergeRuns(keys []uint64, split int, spare []uint64) []uint64 {
	spare = append(spare[:0], keys[split:]...)
	for i, j := split-1, len(spare)-1; j >= 0; {
		if i >= 0 && keys[i] > spare[j] {
			keys[i+j+1] = keys[i]
			i--
		} else {
			keys[i+j+1] = spare[j]
			j--
		}
	}
	return spare
}
