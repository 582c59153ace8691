package engine

import "dowse/memory"

const (
	// cacheGeneration is how many texts each half of a cache holds, and
	// generationBytes how long they may be together.
	cacheGeneration, generationBytes = 64, 64 << 10
	// maxCachedText leaves out long texts, which hold data and seldom repeat.
	maxCachedText = 8 << 10
)

// cacheKey is a statement's text with what else its meaning depends on.
type cacheKey struct {
	sql string
	// extended is set for a Parse, which infers the types of parameters that are
	// not among the OIDs in declared.
	extended bool
	declared string
}

// statementCache keeps the statements of the texts that a session used lately,
// until the session has long been idle.
type statementCache struct{ held memory.Soft[generations] }

// generations has two halves. When the recent one is full, it replaces the older.
type generations struct {
	recent, older map[cacheKey][]*statement
	recentBytes   int
}

func (c *statementCache) get(key cacheKey) ([]*statement, bool) {
	g := c.held.Get()
	if g == nil || len(key.sql) > maxCachedText {
		return nil, false
	}
	statements, ok := g.recent[key]
	if !ok {
		if statements, ok = g.older[key]; ok {
			c.put(key, statements)
		}
	}
	return statements, ok
}

func (c *statementCache) put(key cacheKey, statements []*statement) {
	if len(key.sql) > maxCachedText {
		return
	}
	g := c.held.Get()
	if g == nil {
		g = new(generations)
		c.held.Set(g)
	}
	if g.recent == nil || len(g.recent) == cacheGeneration || g.recentBytes > generationBytes {
		*g = generations{recent: map[cacheKey][]*statement{}, older: g.recent}
	}
	g.recent[key], g.recentBytes = statements, g.recentBytes+len(key.sql)
}
