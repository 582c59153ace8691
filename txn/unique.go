package txn

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
)

// Unique keys need no lock each. A transaction's draft is immutable, so it is
// shown to the table's other writers as its claim on every key that it adds or
// removes. They wait for a claimed key until the claim is committed or undone.

// duplicate is a row of a batch whose key another row has.
type duplicate struct {
	indexer *indexer
	slot    int32
	holder  int64 // the other row's id
}

// claim checks the indexers' edits and, if no key is a duplicate, publishes
// draft, which holds them. Of several duplicates it returns the first row's.
func (tx *Tx) claim(ctx context.Context, h *heap, indexers []*indexer, draft storage.Draft) (*duplicate, error) {
	if !slices.ContainsFunc(indexers, (*indexer).claimsKeys) {
		return nil, nil
	}
	for {
		found, rival, releases, err := tx.tryClaim(h, indexers, draft)
		if rival == nil || err != nil {
			return found, err
		}
		if err := tx.db.locks.AwaitRelease(ctx, &tx.owner, &rival.owner, releases); err != nil {
			return nil, err
		}
	}
}

func (x *indexer) claimsKeys() bool { return x.index.Unique && len(x.edits) > 0 }

func (tx *Tx) tryClaim(h *heap, indexers []*indexer, draft storage.Draft) (first *duplicate, rival *Tx, releases uint64, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// A transaction withdraws its claims only after its commit is published.
	newest := tx.db.acquire()
	defer newest.release()
	for _, x := range indexers {
		if !x.claimsKeys() {
			continue
		}
		if rival, err := tx.rivalFor(h, x); rival != nil {
			return nil, rival, rival.owner.Releases(), err
		}
		found, err := x.firstDuplicate(storage.Reader{Snapshot: newest.snapshot, Draft: tx.writes.pending()})
		if err != nil {
			return nil, nil, 0, err
		}
		if found != nil && (first == nil || found.slot < first.slot) {
			first = found
		}
		if first != nil && len(x.edits) == 1 {
			break
		}
	}
	if first == nil {
		if h.claims == nil {
			h.claims = map[*Tx]storage.Draft{}
		}
		if _, known := h.claims[tx]; !known {
			tx.claimed = append(tx.claimed, h)
		}
		h.claims[tx] = draft
	}
	return first, nil, 0, nil
}

// rivalFor returns a transaction that has a claim on a key that x adds, or whose
// claims could not be read. The caller holds h.mu.
func (tx *Tx) rivalFor(h *heap, x *indexer) (*Tx, error) {
	for other, claims := range h.claims {
		if other == tx {
			continue
		}
		if claimed, err := x.meets(claims); claimed || err != nil {
			return other, err
		}
	}
	return nil, nil
}

// publishClaims shows other writers the transaction's present draft.
func (tx *Tx) publishClaims() {
	for _, h := range tx.claimed {
		h.mu.Lock()
		if tx.writes == nil {
			delete(h.claims, tx)
		} else {
			h.claims[tx] = tx.writes.draft
		}
		h.mu.Unlock()
	}
	if tx.writes == nil {
		tx.claimed = nil
	}
}

// addsUniqueKey tells the entries that could collide from removals and from
// those with NULLs.
func (e edit) addsUniqueKey() bool { return len(e.Value) > 0 }

// meets reports whether another transaction's draft has a key that x adds.
func (x *indexer) meets(claims storage.Draft) (bool, error) {
	space := entrySpace(x.index.Storage)
	for _, e := range x.edits {
		if !e.addsUniqueKey() {
			continue
		}
		if _, written, err := claims.Get(space, e.Key); written || err != nil {
			return written, err
		}
	}
	return false, nil
}

// firstDuplicate replays the edits over the existing entries, as if row by row.
func (x *indexer) firstDuplicate(existing storage.Reader) (first *duplicate, err error) {
	space := entrySpace(x.index.Storage)
	if len(x.edits) > 2 {
		// Keys often arrive in order, beyond all that exist: one seek clears them all.
		low, high := x.edits[0].Key, storage.PrefixEnd(x.edits[len(x.edits)-1].Key)
		if !existing.Draft.Touches(space, low, high) {
			existing.Draft = storage.Draft{}
		}
		it := existing.Snapshot.Iter(space, low, high)
		if !it.First() {
			existing.Snapshot = nil
		}
		if err := it.Close(); err != nil {
			return nil, err
		}
	}
	for i, e := range x.edits {
		if !e.addsUniqueKey() || first != nil && first.slot < e.slot {
			continue
		}
		var held []byte
		if i > 0 && bytes.Equal(e.Key, x.edits[i-1].Key) {
			held = x.edits[i-1].Value
		} else if held, _, err = existing.Get(nil, space, e.Key); err != nil {
			return nil, err
		}
		if len(held) > 0 {
			first = &duplicate{x, e.slot, entryRowID(e.Key, held)}
		}
	}
	return first, nil
}

// errDuplicate is the error for a duplicate that the indexer evaluated last.
func (w *Writer) errDuplicate(d *duplicate) *sqlerr.Error {
	index := d.indexer.index
	err := sqlerr.New(sqlerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, index.Name)
	if catalog.RightsIn(w.frame.Context).ReadsIndex(w.table, index) {
		err.Detail = "Key " + w.describeKey(d) + " already exists."
	}
	err.Table, err.Constraint = w.table.Name, index.Name
	if schema := catalog.Get[*catalog.Schema](w.catalog, w.table.Parent); schema != nil {
		err.Schema = schema.Name
	}
	return err
}

// describeKey returns a key as Postgres shows it: (a, b)=(1, 2).
func (w *Writer) describeKey(d *duplicate) string {
	var names, values []string
	printer := expr.Printer{Env: &w.frame.Context.Env, Column: func(id expr.ColumnID) string {
		return parser.QuoteName(w.table.Column(catalog.ColumnNumber(id)).Name)
	}}
	for i, key := range d.indexer.index.Keys {
		names = append(names, printer.Print(key.Expr))
		values = append(values, formatValue(printer.Env, key.Expr.Type, d.indexer.values[i].Get(d.slot)))
	}
	return "(" + strings.Join(names, ", ") + ")=(" + strings.Join(values, ", ") + ")"
}

func formatValue(env *types.Env, t *types.Type, v types.Value) string {
	if v.Null {
		return "null"
	}
	return string(t.Format(env, nil, v))
}
