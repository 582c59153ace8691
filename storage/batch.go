package storage

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// Batch collects writes that are applied together, in order. It copies what it
// is given. End it with Commit or Discard.
type Batch struct {
	store *Store
	batch *pebble.Batch
	files []*runFile // of large drafts, which make the commit an ingestion
	key   []byte
	err   error
}

// NewBatch returns an empty batch.
func (s *Store) NewBatch() *Batch { return &Batch{store: s, batch: s.db.NewBatch()} }

// Set stores a value.
func (b *Batch) Set(space Space, key, value []byte) {
	b.key = space.appendKey(b.key[:0], key)
	b.note(b.batch.Set(b.key, value, nil))
}

// Delete removes a key.
func (b *Batch) Delete(space Space, key []byte) {
	b.key = space.appendKey(b.key[:0], key)
	b.note(b.batch.Delete(b.key, nil))
}

// DeleteRange removes the keys in [low, high). A nil high is the space's end.
func (b *Batch) DeleteRange(space Space, low, high []byte) {
	start, end := space.bounds(low, high)
	b.note(b.batch.DeleteRange(start, end, nil))
}

// DeleteOwner removes all of an owner's spaces.
func (b *Batch) DeleteOwner(owner uint64) {
	start, end := ownerBounds(owner)
	b.note(b.batch.DeleteRange(start, end, nil))
}

// Add adds a draft's writes. One that has spilled must have been sealed, and
// nothing else in the batch may touch its spaces.
func (b *Batch) Add(d Draft) {
	for _, layer := range d.layers {
		for _, r := range layer.runs {
			if r.file != nil {
				b.files = append(b.files, r.file)
			}
			for i := range r.places {
				if value := r.value(i); value == nil {
					b.Delete(layer.space, r.key(i))
				} else {
					b.Set(layer.space, r.key(i), value)
				}
			}
		}
	}
}

func (b *Batch) note(err error) {
	if b.err == nil {
		b.err = err
	}
}

// Commit applies the batch and returns once it is durable.
func (b *Batch) Commit() error {
	if err := b.Apply(); err != nil {
		return err
	}
	b.AwaitSync()
	return nil
}

// Apply makes the batch part of every later Snapshot, perhaps before it is
// durable. Unless it fails, AwaitSync must follow.
func (b *Batch) Apply() error {
	defer exitOnPanic()
	if b.err == nil && b.files != nil {
		b.err = b.ingest()
	} else if b.err == nil {
		b.err = b.store.db.ApplyNoSyncWait(b.batch, pebble.Sync)
	}
	if b.err != nil {
		return ioError(errors.Join(b.err, b.batch.Close()))
	}
	return nil
}

// AwaitSync returns once the batch, and so each one applied before it, is durable.
// If it cannot be, the process ends, since the batch cannot be taken back.
func (b *Batch) AwaitSync() {
	if err := errors.Join(b.batch.SyncWait(), b.batch.Close()); err != nil {
		logger{}.Fatalf("cannot sync the log: %v", err)
	}
}

// Discard drops the batch.
func (b *Batch) Discard() { b.note(b.batch.Close()) }
