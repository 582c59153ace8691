package txn

import (
	"bytes"
	"errors"

	"dowse/storage"
	"dowse/txn/chunk"
)

// chunkPatches is what a transaction did to one chunk. When there were too many
// patches to keep it has none, but if all were deletions it has their slots.
type chunkPatches struct {
	chunk   *chunk.Chunk
	patches []chunk.Patch
	deleted *chunk.Slots
}

func (p chunkPatches) commit(number uint64) {
	if p.deleted != nil {
		p.chunk.CommitDeletions(number, p.deleted)
	} else {
		p.chunk.Commit(number, p.patches)
	}
}

// collectPatches notes, chunk by chunk, the rows that a transaction wrote.
func (c *commit) collectPatches(chunks *chunk.Table, journal *operation, rows *storage.Iterator) error {
	var deleted map[int64]*chunk.Slots
	for ok := rows.First(); ok; {
		number, _ := chunk.Locate(rowIDOf(rows.Key()))
		end := (number + 1) * chunk.Size
		p := chunkPatches{chunk: chunks.Chunk(number)}
		for ; ok && rowIDOf(rows.Key()) < end && len(p.patches) <= chunk.MaxPatches; ok = rows.Next() {
			patch, err := patchAt(rows, bytes.Clone)
			if err != nil {
				return errors.Join(err, rows.Close())
			}
			p.patches = append(p.patches, patch)
		}
		if len(p.patches) > chunk.MaxPatches {
			if deleted == nil {
				deleted = onlyDeleted(journal)
			}
			p.patches, p.deleted, ok = nil, deleted[number], rows.SeekGE(rowKey(end))
		}
		c.patches = append(c.patches, p)
	}
	return rows.Close()
}

// onlyDeleted returns the slots that a journal emptied, for each chunk in which it did nothing else.
func onlyDeleted(journal *operation) map[int64]*chunk.Slots {
	deleted := map[int64]*chunk.Slots{}
	for op := journal; op != nil; op = op.before {
		for ids := op.ids; op.deleted && len(ids) > 0; {
			number, _ := chunk.Locate(ids[0])
			slots := deleted[number]
			if slots == nil {
				slots = new(chunk.Slots)
			}
			for deleted[number] = slots; len(ids) > 0 && ids[0]/chunk.Size == number; ids = ids[1:] {
				slots.Add(int32(ids[0] % chunk.Size))
			}
		}
	}
	for op := journal; op != nil && len(deleted) > 0; op = op.before {
		for id := op.first; id < op.first+op.count; id = (id/chunk.Size + 1) * chunk.Size {
			delete(deleted, id/chunk.Size)
		}
		for i := 0; !op.deleted && i < len(op.ids); i++ {
			delete(deleted, op.ids[i]/chunk.Size)
		}
	}
	return deleted
}

// patchAt returns the write that an iterator over a draft's rows stands on.
func patchAt(rows *storage.Iterator, keep func([]byte) []byte) (patch chunk.Patch, err error) {
	_, patch.Slot = chunk.Locate(rowIDOf(rows.Key()))
	if !rows.Deleted() {
		var value []byte
		value, err = rows.Value()
		patch.Row = keep(value)
	}
	return patch, err
}
