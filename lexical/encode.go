package lexical

import (
	"bytes"
	"unsafe"

	"dowse/internal/cores"
	"dowse/lexical/internal/kernel"
)

// Encode writes the builders' documents, one builder after another, as one
// segment. It works on as many cores as there are builders.
func Encode(builders ...*Builder) (Encoded, error) {
	var lengths []uint32
	firstDocs := make([]uint32, len(builders))
	for i, b := range builders {
		firstDocs[i], lengths = uint32(len(lengths)), append(lengths, b.lengths...)
	}
	w, err := newSegmentWriter(lengths, builders[0].positions)
	if err != nil {
		return Encoded{}, err
	}
	sorted := make([][]uint32, len(builders))
	if err := cores.InParallel(len(builders), func(i int) error {
		builders[i].flush()
		sorted[i] = builders[i].terms.sorted()
		return nil
	}); err != nil {
		return Encoded{}, err
	}
	runs := cutEvenly(mergeTerms(builders, sorted), len(builders))
	writers := []*segmentWriter{w}
	for len(writers) < len(runs) {
		writers = append(writers, w.fork())
	}
	if err := cores.InParallel(len(runs), func(i int) error {
		var list postingList
		for j, held := range runs[i] {
			if j+2*lookahead < len(runs[i]) {
				later, soon := runs[i][j+2*lookahead], runs[i][j+lookahead]
				kernel.Prefetch(unsafe.Pointer(&builders[later.builder].streams[later.id]))
				kernel.Prefetch(unsafe.Pointer(unsafe.SliceData(builders[soon.builder].streams[soon.id].data)))
			}
			b := builders[held.builder]
			if b.streams[held.id].appendTo(&list, firstDocs[held.builder], b.positions); held.last {
				writers[i].add(b.terms.term(held.id), &list)
				list.reset()
			}
		}
		return nil
	}); err != nil {
		return Encoded{}, err
	}
	for _, next := range writers[1:] {
		w.join(next)
	}
	return w.finish()
}

// heldTerm is a term in one builder.
type heldTerm struct {
	id, builder uint32
	work        uint32 // to encode it, roughly
	last        bool   // no later builder has the term
}

// termWork is what a term costs to encode, apart from its postings, in bytes of those.
const termWork = 64

// mergeTerms lists the builders' terms by text and then by builder. It uses up sorted,
// which has each builder's ids in order.
func mergeTerms(builders []*Builder, sorted [][]uint32) []heldTerm {
	total := 0
	for _, ids := range sorted {
		total += len(ids)
	}
	merged := make([]heldTerm, 0, total)
	for len(merged) < total {
		start := len(merged)
		var least []byte
		for i, ids := range sorted {
			if len(ids) == 0 {
				continue
			}
			term, order := builders[i].terms.term(ids[0]), -1
			if len(merged) > start {
				order = bytes.Compare(term, least)
			}
			if order < 0 {
				least, merged = term, merged[:start]
			}
			if order <= 0 {
				merged = append(merged, heldTerm{id: ids[0], builder: uint32(i), work: termWork + uint32(len(builders[i].streams[ids[0]].data))})
			}
		}
		for _, held := range merged[start:] {
			sorted[held.builder] = sorted[held.builder][1:]
		}
		merged[len(merged)-1].last = true
	}
	return merged
}

// cutEvenly cuts terms into at most n runs of like work, between the dictionary's groups.
func cutEvenly(terms []heldTerm, n int) (runs [][]heldTerm) {
	var total, done, whole, start int
	for _, held := range terms {
		total += int(held.work)
	}
	for i, held := range terms {
		done += int(held.work)
		whole += oneIf(held.last)
		if held.last && whole%groupTerms == 0 && len(runs) < n-1 && done >= total/n*(len(runs)+1) {
			runs, start = append(runs, terms[start:i+1]), i+1
		}
	}
	return append(runs, terms[start:])
}
