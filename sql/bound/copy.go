package bound

import (
	"dowse/sql/catalog"
	"dowse/sql/expr"
)

// CopyFormat is how COPY writes rows.
type CopyFormat uint8

// The formats.
const (
	TextFormat CopyFormat = iota
	CSVFormat
	BinaryFormat
)

// CopyOptions are COPY's options, checked and with the format's defaults filled in.
type CopyOptions struct {
	Format                   CopyFormat
	Delimiter, Quote, Escape byte
	Null                     string
	// MatchHeader, which implies Header, wants it to hold the columns' names.
	Header, MatchHeader bool
	// These have an entry for each copied column.
	ForceQuote, ForceNotNull, ForceNull []bool
	// SkipErrors is ON_ERROR ignore: a row with a value that its type refuses is
	// left out. Verbose asks for a notice about each.
	SkipErrors, Verbose bool
}

// CopyTo is COPY ... TO STDOUT.
type CopyTo struct {
	Query   *Query
	Options CopyOptions
}

// CopyFrom is COPY ... FROM STDIN.
type CopyFrom struct {
	Table *catalog.Table
	// Columns are those that the client sends. Whoever reads them applies their
	// modifiers, so that an error can name its line.
	Columns []catalog.Column
	// Query inserts the rows of a Feed with those columns, and the other columns'
	// defaults. It includes COPY's WHERE.
	Query   *Query
	Options CopyOptions
}

// Feed reads the batches that whoever runs the query supplies.
type Feed struct {
	Outputs []expr.Output
	// Expected is about how many rows there will be, or 0 if that is not known.
	Expected int
}

// Columns implements Node.
func (n *Feed) Columns() []expr.Output { return n.Outputs }

// Tag implements Statement.
func (*CopyTo) Tag() string { return "COPY" }

// Tag implements Statement.
func (*CopyFrom) Tag() string { return "COPY" }
