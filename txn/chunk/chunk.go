// Package chunk caches a table's columns, decoded and typed, in chunks of
// consecutive row ids. Scans and filters run on these and never see a row.
//
// One cache serves all versions. A column is tagged with the commit that it
// reflects, and a chunk keeps the rows that later commits changed as patches, so
// a commit costs an append, whatever is cached. A reader applies the patches up
// to its own commit. One older than a cached column reads the store instead.
//
// Start with Chunk.Columns.
package chunk

import (
	"slices"
	"sync"
	"sync/atomic"

	"dowse/sql/catalog"
)

const (
	// MaxPatches bounds the list that every point lookup searches.
	MaxPatches = 64
	// missesToLoad is how many lookups a chunk leaves to the store before it is
	// thought worth loading, and missesAfterRefusal the wait when memory is short.
	missesToLoad = 16
	// missesToWait is how many lookups cost as much as waiting for it to load.
	missesToWait       = 256
	missesAfterRefusal = 2048
)

// Chunk is the cache for one range of row ids. It is safe for concurrent use.
type Chunk struct {
	cache  *Cache
	state  atomic.Pointer[State]
	misses atomic.Int32
	used   atomic.Bool // since the last sweep

	mu      sync.Mutex // orders replacements of state, and guards retired
	retired bool
}

// State is an immutable moment of a chunk.
type State struct {
	changed uint64 // the last commit that touched the chunk
	// While tracked, patches holds every change after the commit since, in order.
	// No cached column is older than that.
	tracked bool
	since   uint64
	patches []Patch
	columns []*Column // by number
	bytes   int64
}

// State returns what is cached now.
func (c *Chunk) State() *State {
	if !c.used.Load() {
		c.used.Store(true)
	}
	return c.state.Load()
}

// Changed returns the last commit that touched the chunk.
func (c *Chunk) Changed() uint64 { return c.state.Load().changed }

// Column returns a cached column that is no newer than a commit, or nil. It
// lacks the changes that Patch returns.
func (s *State) Column(number catalog.ColumnNumber, commit uint64) *Column {
	if int(number) < len(s.columns) {
		if c := s.columns[number]; c != nil && c.asOf <= commit {
			return c
		}
	}
	return nil
}

// Rows returns the slots that have a row as of a commit, if the cache has them ready.
func (s *State) Rows(commit uint64) (rows []int32, known bool) {
	if present := s.Column(Presence.Number, commit); present != nil && present.asOf >= s.changed {
		return present.Rows, true
	}
	return nil, false
}

// Patch returns the last change to a slot up to a commit, if it is still listed.
func (s *State) Patch(slot int32, commit uint64) *Patch {
	for i := len(s.patches) - 1; i >= 0; i-- {
		if p := &s.patches[i]; p.Slot == slot && p.commit <= commit {
			return p
		}
	}
	return nil
}

// caughtUp returns a cached column with the patches up to a commit applied.
func (s *State) caughtUp(c *Column, commit uint64) *Column {
	end := len(s.patches)
	for end > 0 && s.patches[end-1].commit > commit {
		end--
	}
	start := end
	for start > 0 && s.patches[start-1].commit > c.asOf {
		start--
	}
	if start == end {
		return c
	}
	next := c.Patched(s.patches[start:end])
	next.asOf = s.patches[end-1].commit
	return next
}

// Loader reads columns of one chunk from the store.
type Loader func(definitions []*catalog.Column) ([]*Column, error)

func loadNothing(definitions []*catalog.Column) ([]*Column, error) {
	return NewBuilder(definitions, 0).Finish(), nil
}

// Columns sets out to the given columns as of a commit. It loads those that are
// not cached, and keeps them if there is room.
func (c *Chunk) Columns(out []*Column, definitions []*catalog.Column, commit uint64, load Loader) error {
	state := c.State()
	var missing []*catalog.Column
	fresh := false
	for i, definition := range definitions {
		cached := state.Column(definition.Number, commit)
		if cached == nil {
			out[i], missing = nil, append(missing, definition)
			continue
		}
		out[i] = state.caughtUp(cached, commit)
		fresh = fresh || out[i] != cached
	}
	if missing != nil {
		c.misses.Store(0)
		// Commits that land during the load must leave their patches.
		c.update(func(s *State) { s.tracked = true })
		if rows, known := state.Rows(commit); known && len(rows) == 0 {
			load = loadNothing // the store would step over every deleted row
		}
		loaded, err := load(missing)
		if err != nil {
			return err
		}
		for i := range definitions {
			if out[i] == nil {
				out[i], loaded = loaded[0], loaded[1:]
				out[i].asOf = min(commit, c.Changed())
			}
		}
	}
	if fresh || missing != nil {
		c.keep(out[:len(definitions)])
	}
	return nil
}

func (c *Chunk) keep(columns []*Column) {
	kept := c.update(func(s *State) {
		s.columns = slices.Clone(s.columns)
		for _, column := range columns {
			number := int(column.definition.Number)
			if number >= len(s.columns) {
				s.columns = append(s.columns, make([]*Column, number+1-len(s.columns))...)
			}
			old := s.columns[number]
			if s.tracked && column.asOf >= s.since && (old == nil || old.asOf < column.asOf) {
				s.columns[number] = column
			}
		}
	})
	if !kept {
		c.misses.Store(-missesAfterRefusal)
		c.cache.sweepIdle()
	}
}

// update replaces the state by a changed copy, if memory allows.
func (c *Chunk) update(change func(*State)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := *c.state.Load()
	change(&next)
	return !c.retired && c.replace(&next)
}

// replace publishes a state unless it needs memory that is not free. The
// caller holds c.mu.
func (c *Chunk) replace(next *State) bool {
	const patchSize = 40
	next.bytes = 0
	for _, column := range next.columns {
		if column != nil {
			next.bytes += column.bytes
		}
	}
	for _, p := range next.patches {
		next.bytes += patchSize + int64(len(p.Row))
	}
	if !c.cache.charge(next.bytes - c.state.Load().bytes) {
		return false
	}
	c.state.Store(next)
	return true
}

// Miss counts a lookup that the cache could not serve, and reports whether the
// chunk is worth loading, and whether that is worth waiting for.
func (c *Chunk) Miss() (soon, now bool) {
	misses := c.misses.Add(1)
	return misses >= missesToLoad, misses >= missesToWait
}

// Commit records a commit's changes, before any reader can have its number. It
// keeps the rows' bytes. With no patches it only forgets what is cached.
func (c *Chunk) Commit(commit uint64, patches []Patch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if next := *c.state.Load(); next.tracked && len(patches) > 0 {
		if len(next.patches)+len(patches) > MaxPatches && next.changed < commit {
			next.fold()
		}
		for _, p := range patches {
			p.commit = commit
			next.patches = append(next.patches, p)
		}
		if next.changed = commit; c.replace(&next) {
			return
		}
	}
	c.replace(&State{changed: commit, since: commit})
}

// CommitDeletions is Commit for rows that were deleted, however many. The other rows stay cached.
func (c *Chunk) CommitDeletions(commit uint64, deleted *Slots) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if next := *c.state.Load(); next.Column(Presence.Number, commit) != nil {
		next.fold()
		next.changed, next.since = commit, commit
		present := next.columns[Presence.Number].without(deleted, commit)
		if next.columns[Presence.Number] = present; len(present.Rows) == 0 {
			next.columns = []*Column{present}
		}
		if c.replace(&next) {
			return
		}
	}
	c.replace(&State{changed: commit, since: commit})
}

// fold applies the patches to every cached column.
func (s *State) fold() {
	s.columns = slices.Clone(s.columns)
	for i, column := range s.columns {
		if column != nil {
			s.columns[i] = s.caughtUp(column, s.changed)
		}
	}
	s.patches, s.since = nil, s.changed
}

// evict forgets what is cached and returns the bytes freed.
func (c *Chunk) evict(retire bool) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state.Load()
	c.replace(&State{changed: state.changed, since: state.changed})
	c.retired = c.retired || retire
	return state.bytes
}
