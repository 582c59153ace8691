package types

// BatchSize is the most rows that a Batch selects.
const BatchSize = 2048

// Batch is a few rows of several columns. Whoever returns one keeps it: it is
// read-only, and valid until the next call that returns one.
type Batch struct {
	Columns []*Column
	// Rows selects the slots that count, in increasing order. A filter narrows
	// it and leaves the columns alone.
	Rows []int32
}

var everyRow = func() []int32 {
	rows := make([]int32, BatchSize)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// FirstRows returns the read-only selection 0..n-1, for n up to BatchSize.
func FirstRows(n int) []int32 { return everyRow[:n:n] }

// NewBatch returns an empty batch with columns of the given types.
func NewBatch(columnTypes []*Type) *Batch {
	b := &Batch{Columns: make([]*Column, len(columnTypes))}
	for i, t := range columnTypes {
		b.Columns[i] = NewColumn(t)
	}
	return b
}

// Reset empties a batch that owns its columns.
func (b *Batch) Reset() {
	for _, c := range b.Columns {
		c.Resize(0)
	}
	b.Rows = nil
}
