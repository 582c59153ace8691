package txn

import (
	"slices"

	"dowse/sql/catalog"
)

// watch collects the journals of the transactions that commit to a table.
// The heap's mutex guards it.
type watch struct {
	heap    *heap
	commits []watchedCommit
}

type watchedCommit struct {
	number  uint64
	journal *operation
}

// watchTable starts a watch that misses nothing after the versions published so
// far. It is nil for a table that no other transaction can see.
func (db *DB) watchTable(table *catalog.Table) (w *watch, err error) {
	if db.newest.Load().table(table.Storage) == noTable {
		return nil, nil
	}
	// As a step of the committer it cannot fall between a commit's steps and its publication.
	err = db.install(func(c *commit) error {
		if h := c.prev.table(table.Storage).heap; h != nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			w = &watch{heap: h}
			h.watches = append(h.watches, w)
		}
		return nil
	})
	if err != nil {
		w.stop()
		return nil, err
	}
	return w, nil
}

func (h *heap) tellWatches(number uint64, journal *operation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.watches {
		w.commits = append(w.commits, watchedCommit{number, journal})
	}
}

// until returns the commits up to a version.
func (w *watch) until(number uint64) []watchedCommit {
	w.heap.mu.Lock()
	defer w.heap.mu.Unlock()
	n := len(w.commits)
	for n > 0 && w.commits[n-1].number > number {
		n--
	}
	return w.commits[:n]
}

func (w *watch) forget(commits int) {
	w.heap.mu.Lock()
	defer w.heap.mu.Unlock()
	w.commits = w.commits[commits:]
}

func (w *watch) stop() {
	if w != nil {
		w.heap.mu.Lock()
		defer w.heap.mu.Unlock()
		w.heap.watches = slices.DeleteFunc(w.heap.watches, func(other *watch) bool { return other == w })
	}
}
