package lexical

// Holders lists the documents that hold a term, with no scores. Its zero value
// is ready, for one goroutine.
type Holders struct {
	cursor   cursor
	expander expander
}

// Add puts the documents with a term in a bitset that has a bit for every ordinal.
func (h *Holders) Add(set []uint64, f *Field, term []byte) {
	h.cursor.open(f, f.lookup(term))
	h.cursor.addTo(set)
}

// AddPrefixed is Add for every term that begins with prefix.
func (h *Holders) AddPrefixed(set []uint64, f *Field, prefix []byte) {
	h.expander.eachWithPrefix(f, prefix, func(_ []byte, info termInfo) {
		h.cursor.open(f, info)
		h.cursor.addTo(set)
	})
}
