package lexical

import (
	"bytes"
	"cmp"
	"slices"

	"dowse/internal/slab"
)

// maxVariants is the most terms that a fuzzy term, or the end of a phrase,
// stands for. The nearest are taken, then the commonest.
const maxVariants = 50

type variant struct {
	text  []byte
	edits int
	n     uint64
}

// expander finds the terms of an index that a pattern stands for.
type expander struct {
	iterator termIterator
	meter    editMeter
	target   []byte
	found    termTable
	variants []variant
}

// eachWithPrefix visits the field's terms that begin with prefix.
func (e *expander) eachWithPrefix(f *Field, prefix []byte, visit func(term []byte, info termInfo)) {
	if v := f.Buffer; v != nil {
		for id := range uint32(v.terms.len()) {
			if term := v.terms.term(id); bytes.HasPrefix(term, prefix) {
				visit(term, v.info(id))
			}
		}
		return
	}
	it := &e.iterator
	for ok := it.seek(&f.Segment.dictionary, prefix); ok && bytes.HasPrefix(it.term, prefix); ok = it.next() {
		visit(it.term, it.info)
	}
}

// findNear adds the field's terms that are within the meter's limit.
func (e *expander) findNear(f *Field) {
	if v := f.Buffer; v != nil {
		for id := range uint32(v.terms.len()) {
			e.measure(v.terms.term(id))
		}
		return
	}
	it := &e.iterator
	for ok := it.seek(&f.Segment.dictionary, nil); ok; {
		hopeless := e.measure(it.term)
		if hopeless == 0 || it.term[hopeless-1] == 0xff {
			ok = it.next()
			continue
		}
		e.target = append(e.target[:0], it.term[:hopeless]...)
		e.target[hopeless-1]++
		ok = it.skipTo(e.target)
	}
}

func (e *expander) measure(term []byte) (hopeless int) {
	edits, hopeless := e.meter.measure(term)
	if edits <= e.meter.limit {
		e.add(term, edits)
	}
	return hopeless
}

func (e *expander) add(term []byte, edits int) {
	if known := e.found.len(); int(e.found.intern(term)) == known {
		e.variants = append(e.variants, variant{text: e.found.term(uint32(known)), edits: edits})
	}
}

// variantsOf returns the live terms that a fuzzy or prefix pattern's last term
// stands for. They depend on the live documents alone, and last until the next call.
func (s *Searcher) variantsOf(p pattern, field int) []variant {
	e, text := &s.expander, s.query.texts.term(s.query.terms[p.terms.hi-1].id)
	e.found.reset()
	e.variants = e.variants[:0]
	e.meter.reset(text, p.leeway)
	for i := range s.index.Parts {
		if f := &s.index.Parts[i].Fields[field]; p.kind == fuzzy {
			e.findNear(f)
		} else {
			e.eachWithPrefix(f, text, func(term []byte, _ termInfo) { e.add(term, 0) })
		}
	}
	for i := range e.variants {
		for j := range s.index.Parts {
			part := &s.index.Parts[j]
			e.variants[i].n += s.liveCount(part, field, part.Fields[field].lookup(e.variants[i].text))
		}
	}
	e.variants = slices.DeleteFunc(e.variants, func(v variant) bool { return v.n == 0 })
	slices.SortFunc(e.variants, func(a, b variant) int {
		return cmp.Or(cmp.Compare(a.edits, b.edits), cmp.Compare(b.n, a.n), bytes.Compare(a.text, b.text))
	})
	return e.variants[:min(len(e.variants), maxVariants)]
}

// union gathers a value for each document from several lists. Between uses it
// is all zeros.
type union struct {
	values []float32
	set    []uint64
}

func (u *union) reserve(docs uint32) {
	if len(u.values) < int(docs) {
		u.values, u.set = slab.Zeroed(u.values, int(docs)), slab.Zeroed(u.set, wordsFor(docs))
	}
}

// drain moves the documents and their values to the end of dst.
func (u *union) drain(dst *valueList, docs uint32) {
	start := len(dst.docs)
	dst.docs = appendBits(dst.docs, u.set, 0, docs)
	for _, doc := range dst.docs[start:] {
		dst.values = append(dst.values, u.values[doc])
		u.values[doc], u.set[doc>>6] = 0, 0
	}
}

// valueList holds sorted runs of documents, each with a frequency or a score.
type valueList struct {
	docs   []uint32
	values []float32
}

func (l *valueList) truncate(n int) { l.docs, l.values = l.docs[:n], l.values[:n] }

// reset empties the list, and lets go of it after an unusually large query.
func (l *valueList) reset() {
	if l.truncate(0); cap(l.docs) > 1<<22 {
		*l = valueList{}
	}
}

// joinPrefix treats all the terms that begin with text as one term, whose
// postings in each part it puts in s.prefixes.
func (s *Searcher) joinPrefix(text []byte, field int) (t plannedTerm) {
	t = plannedTerm{text: text, infos: len(s.infos)}
	for i := range s.index.Parts {
		part := &s.index.Parts[i]
		f, c, u := &part.Fields[field], &s.spare, &s.union
		u.reserve(part.docs())
		s.expander.eachWithPrefix(f, text, func(_ []byte, info termInfo) {
			c.open(f, info)
			for docs, rank := c.readAll(); len(docs) > 0; docs, rank = c.readAll() {
				setBits(u.set, docs)
				for i, tf := range c.runTFs(rank, len(docs)) {
					u.values[docs[i]] += float32(tf)
				}
			}
		})
		start := len(s.prefixes.docs)
		u.drain(&s.prefixes, part.docs())
		docs := s.prefixes.docs[start:]
		s.infos = append(s.infos, termInfo{df: uint32(len(docs)), offset: uint64(start)})
		t.n += uint64(countAllowed(docs, part.Live))
	}
	return t
}
