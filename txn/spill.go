package txn

import (
	"context"
	"slices"

	"dowse/storage"
)

const (
	// reserveStep keeps small transactions off the budget's shared counter.
	reserveStep = 1 << 20
	// maxDraftBytes is the most memory that one transaction's writes may hold.
	maxDraftBytes = 64 << 20
)

func (tx *Tx) draftLimit() int64 { return min(maxDraftBytes, tx.db.budget.Limit()/16) }

// writeAhead has another core write the files of a bulk change while more of it comes.
func (tx *Tx) writeAhead() {
	if before := tx.writes.draft.Bytes(); before > reserveStep {
		if draft := tx.spillFiles().WriteAhead(tx.writes.draft, tx.draftLimit()/2); draft.Bytes() < before {
			tx.setDraft(draft)
		}
	}
}

// settle charges the budget for the writes held in memory, and moves them to
// files when they are many or the budget is short.
func (tx *Tx) settle(ctx context.Context) error {
	size, limit := tx.writes.draft.Bytes(), tx.draftLimit()
	keep := limit / 2
	if short := size - tx.reserved; size <= limit {
		if short <= reserveStep {
			return nil
		}
		if tx.db.budget.Reserve(short) == nil {
			tx.reserved += short
			return nil
		}
		keep = tx.reserved / 2
	}
	draft, err := tx.spillFiles().Shrink(ctx, tx.writes.draft, keep)
	if err == nil {
		tx.setDraft(draft)
		tx.publishClaims() // or they would keep the old draft's memory
	}
	return err
}

func (tx *Tx) spillFiles() *storage.Spill {
	if tx.spill == nil {
		tx.spill = tx.db.store.NewSpill()
	}
	return tx.spill
}

func (tx *Tx) setDraft(draft storage.Draft) {
	tx.writes = tx.writes.clone()
	tx.writes.draft = draft
}

// seal checks that the disk has room for the writes, and readies large ones for
// ingestion. It reports whether there are such.
func (tx *Tx) seal() (large bool, err error) {
	w := tx.writes
	check := tx.db.store.CheckRoom
	adds := func(t tableWrites) bool { return t.changes != -t.rows }
	if w.draft.Empty() || len(w.tables) > 0 && !slices.ContainsFunc(w.tables, adds) {
		check = tx.db.store.CheckRoomToDelete
	}
	if err := check(w.draft.Bytes()); err != nil || !w.draft.NeedsSealing() {
		return false, err
	}
	draft, err := tx.spillFiles().Seal(context.Background(), w.draft)
	if err == nil {
		tx.setDraft(draft)
	}
	return true, err
}
