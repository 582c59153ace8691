package lock

// Mode is one of Postgres's eight lock modes, weakest first.
type Mode uint8

// The modes.
const (
	AccessShare Mode = iota
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

// conflictTable has a row for each mode, with a column for each mode in order.
var conflictTable = [...]string{
	AccessShare:          ".......X",
	RowShare:             "......XX",
	RowExclusive:         "....XXXX",
	ShareUpdateExclusive: "...XXXXX",
	Share:                "..XX.XXX",
	ShareRowExclusive:    "..XXXXXX",
	Exclusive:            ".XXXXXXX",
	AccessExclusive:      "XXXXXXXX",
}

func (m Mode) conflicts(other Mode) bool { return conflictTable[m][other] == 'X' }

// Resource is a group of up to 64 things that can be locked, such as adjacent
// rows. What its fields mean is up to the caller.
type Resource struct {
	Object uint64
	Group  int64
	Name   string
}

// Request asks for some members of a resource, one for each bit.
type Request struct {
	Resource Resource
	Members  uint64
	Mode     Mode
}
