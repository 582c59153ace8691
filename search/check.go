package search

import (
	"context"
	"fmt"
	"slices"

	"dowse/lexical"
)

// Check compares an index with the rows that it was derived from, and returns
// the first difference.
func (s *State) Check(ctx context.Context, table Table) error {
	ids, err := table.RowIDs(ctx)
	if err != nil {
		return err
	}
	type place struct{ part, ordinal int32 }
	places := make(map[int64]place, s.Len())
	for i, p := range s.parts {
		if err := p.checkCounts(); err != nil {
			return err
		}
		for ordinal := range p.liveOrdinals() {
			if _, twice := places[p.rows[ordinal]]; twice {
				return fmt.Errorf("row %d is indexed twice", p.rows[ordinal])
			}
			places[p.rows[ordinal]] = place{int32(i), int32(ordinal)}
		}
	}
	err = s.index.eachEntry(ctx, table, ids, func(e *entry) error {
		at, ok := places[e.row]
		if delete(places, e.row); !ok || !s.parts[at.part].holds(int(at.ordinal), e) {
			return fmt.Errorf("row %d is not indexed as it is stored", e.row)
		}
		return nil
	})
	if err == nil && len(places) > 0 {
		err = fmt.Errorf("%d entries have no row", len(places))
	}
	return err
}

// holds reports whether an ordinal agrees with an entry, as far as the part can tell.
func (p *part) holds(ordinal int, e *entry) bool {
	for i, field := range p.fields {
		text, tokens := e.field(i)
		if field.Length(uint32(ordinal)) != lexical.Length(tokens) {
			return false
		}
		for _, token := range tokens {
			if field.Segment != nil {
				if _, _, ok := field.Segment.Lookup(text.Term(&token)); !ok {
					return false
				}
			}
		}
	}
	floats := p.floats
	if cache := p.acquireCache(); cache != nil {
		defer cache.release()
		floats = cache.floats
	}
	return floats == nil || slices.Equal(floats[ordinal*len(e.vector):][:len(e.vector)], e.vector)
}

// checkCounts verifies the statistics that commits keep up to date.
func (p *part) checkCounts() error {
	for i, field := range p.fields {
		if want := field.LiveTotals(p.live.bits()); p.totals[i] != want {
			return fmt.Errorf("a field's totals are %v, not %v", p.totals[i], want)
		}
		if field.Deleted == nil {
			continue
		}
		for term, want := range field.Segment.CountDeleted(p.deleted()) {
			if got := field.Deleted.Count(uint32(term)); got != want {
				return fmt.Errorf("a term is counted in %d deleted rows, not %d", got, want)
			}
		}
	}
	return nil
}
