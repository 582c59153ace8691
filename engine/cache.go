package engine

const (
	// cacheGeneration is how many texts each half of a cache holds.
	cacheGeneration = 64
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

// statementCache keeps the statements of the texts that a session used lately.
// When the recent half is full, it replaces the older one.
type statementCache struct {
	recent, older map[cacheKey][]*statement
}

func (c *statementCache) get(key cacheKey) ([]*statement, bool) {
	if len(key.sql) > maxCachedText {
		return nil, false
	}
	statements, ok := c.recent[key]
	if !ok {
		if statements, ok = c.older[key]; ok {
			c.put(key, statements)
		}
	}
	return statements, ok
}

func (c *statementCache) put(key cacheKey, statements []*statement) {
	if len(key.sql) > maxCachedText {
		return
	}
	if c.recent == nil || len(c.recent) == cacheGeneration {
		c.recent, c.older = map[cacheKey][]*statement{}, c.recent
	}
	c.recent[key] = statements
}
