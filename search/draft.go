package search

import (
	"cmp"
	"context"
	"slices"
)

// bulkRows is the number of rows from which a transaction builds a segment of
// its own and passes the write buffer by.
const bulkRows = 2048

// Draft is one transaction's changes to an index. It serves one goroutine.
type Draft struct {
	index *Index
	// creates is set if the draft holds the whole of a new index.
	creates bool
	// replaced lists the rows whose committed entries no longer count, and
	// removed has those entries, if Prepare found them worth deriving.
	replaced []int64
	removed  []entry

	// The draft's own entries are in the segments of own, or else in entries.
	// Once it has been searched, own has the latter in a buffer too.
	own      *State
	entries  []entry
	searched bool

	base, over *State // the last argument and result of Over
}

// NewDraft returns a draft with no changes. Release it after use.
func (ix *Index) NewDraft() *Draft {
	return &Draft{index: ix, own: ix.Empty()}
}

// Create returns a draft that holds all of the table.
func (ix *Index) Create(ctx context.Context, table Table) (*Draft, error) {
	ids, err := table.RowIDs(ctx)
	if err != nil {
		return nil, err
	}
	parts, err := ix.build(ctx, table, ids)
	if err != nil {
		return nil, err
	}
	d := ix.NewDraft()
	d.creates, d.own = true, d.own.with(parts)
	return d, nil
}

// Index returns the index that the draft changes.
func (d *Draft) Index() *Index { return d.index }

// Empty returns the state that a draft from Create applies to.
func (ix *Index) Empty() *State { return (&State{index: ix}).with(nil) }

// Release frees the segments that no State has retained.
func (d *Draft) Release() { d.own.Release() }

// Update brings rows up to date with the table, whether they were inserted,
// changed or deleted. Those that may have a committed entry are listed in
// committed too. Both lists are in order. After an error the draft is unchanged.
func (d *Draft) Update(ctx context.Context, table Table, rows, committed []int64) error {
	if len(rows) == 0 {
		return nil
	}
	var built []*part
	var entries []entry
	var err error
	bulk := len(rows)+len(d.entries) >= cmp.Or(d.index.FlushRows, bulkRows)
	if bulk {
		rows = union(rows, d.entryRows())
		built, err = d.index.build(ctx, table, rows)
	} else {
		entries, err = d.index.entries(ctx, table, rows)
	}
	if err != nil {
		return err
	}
	d.own = d.own.changed(func(p *part) *part { return p.without(p.find(rows)) })
	d.entries = append(slices.DeleteFunc(d.entries, func(e entry) bool {
		_, stale := slices.BinarySearch(rows, e.row)
		return stale
	}), entries...)
	if bulk {
		d.own = d.own.with(append(d.segments(), built...))
	} else if d.searched {
		d.own = d.own.appended(entries)
	}
	if !d.creates {
		d.replaced = union(d.replaced, committed)
	}
	d.base, d.over = nil, nil
	return nil
}

func (d *Draft) entryRows() []int64 {
	rows := make([]int64, len(d.entries))
	for i, e := range d.entries {
		rows[i] = e.row
	}
	slices.Sort(rows)
	return rows
}

func (d *Draft) segments() []*part {
	return slices.DeleteFunc(slices.Clone(d.own.parts), func(p *part) bool { return p.segment == nil })
}

// Over returns what the transaction's searches see on top of a committed state,
// which is nil for a draft from Create. It is valid until the draft is released.
func (d *Draft) Over(base *State) *State {
	if !d.searched {
		d.own, d.searched = d.own.appended(d.entries), true
	}
	if d.creates {
		return d.own
	}
	if d.base != base {
		parts := slices.Clone(d.own.parts)
		for _, p := range base.parts {
			if ordinals := p.find(d.replaced); len(ordinals) > 0 {
				p = p.without(ordinals)
				p.hidden = len(ordinals)
			}
			parts = append(parts, p)
		}
		d.base, d.over = base, base.with(parts)
	}
	return d.over
}

// Prepare does the slow part of a commit ahead of Apply: it stores the draft's
// segments, and derives the replaced entries from the committed rows, of which
// the index has about indexed.
func (d *Draft) Prepare(ctx context.Context, committed Table, indexed int) (err error) {
	if _, text := d.index.kind.(*textKind); text && len(d.replaced) <= indexed/recountShare {
		if d.removed, err = d.index.entries(ctx, committed, d.replaced); err != nil {
			return err
		}
	}
	d.own = d.own.changed((*part).recounted)
	for _, p := range d.segments() {
		if err := p.segment.store(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Empty reports whether applying the draft would change nothing.
func (d *Draft) Empty() bool {
	return !d.creates && len(d.replaced) == 0 && len(d.entries) == 0 && !d.HasSegments()
}

// HasSegments reports whether applying the draft changes a state's segments.
func (d *Draft) HasSegments() bool {
	segments, _ := d.own.Shape()
	return segments > 0
}

// Files lists the files that Prepare wrote, to be deleted if the commit fails.
func (d *Draft) Files() (files []uint64) {
	for _, p := range d.segments() {
		if p.segment.file != 0 {
			files = append(files, p.segment.file)
		}
	}
	return files
}
