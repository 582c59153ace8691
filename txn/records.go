package txn

import (
	"encoding/binary"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
)

// The records, whose version is storage.FormatVersion. Numbers in keys take
// eight bytes, big-endian; those in values are zigzag varints.
//
//	owner     space    key         value
//	system    State    "counters"  last commit, last OID, last storage id
//	system    Objects  OID         see catalog.Encode
//	table     State    "tally"     live rows, one more than the highest row id
//	table     Rows     row id      see package row
//	table     Values   row id      a large value, in its column's part
//	index     Entries              see entries.go
//	sequence  State    "position"  a value, and 1 if it has been given out
var (
	countersKey = []byte("counters")
	tallyKey    = []byte("tally")
	positionKey = []byte("position")

	objectSpace = storage.NewSpace(storage.System, storage.Objects)
)

func stateSpace(id catalog.StorageID) storage.Space {
	return storage.NewSpace(uint64(id), storage.State)
}

func rowSpace(id catalog.StorageID) storage.Space {
	return storage.NewSpace(uint64(id), storage.Rows)
}

func valueSpace(id catalog.StorageID, column catalog.ColumnNumber) storage.Space {
	return storage.NewSpace(uint64(id), storage.Values).Part(uint16(column))
}

func entrySpace(id catalog.StorageID) storage.Space {
	return storage.NewSpace(uint64(id), storage.Entries)
}

const rowKeySize = 8

func appendRowKey(dst []byte, id int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(id)) }

func rowKey(id int64) []byte { return appendRowKey(make([]byte, 0, rowKeySize), id) }

// rowIDOf returns the row id that a key ends with.
func rowIDOf(key []byte) int64 { return int64(binary.BigEndian.Uint64(key[len(key)-rowKeySize:])) }

// Values above these sizes are stored under their own keys. A vector's limit is
// lower because searches read it from their index, not from the row.
const (
	maxInlineValue  = 1024
	maxInlineVector = 64
)

func isLarge(t *types.Type, v types.Value) bool {
	return len(v.Str) > maxInlineValue || len(v.Str) > maxInlineVector && (t == types.Vector || t == types.Halfvec)
}

func encodeNumbers(numbers ...int64) []byte {
	record := make([]byte, 0, len(numbers)*binary.MaxVarintLen64)
	for _, n := range numbers {
		record = binary.AppendVarint(record, n)
	}
	return record
}

// readNumbers fills numbers from a State record, or leaves them if it is absent.
func readNumbers(snapshot *storage.Snapshot, owner catalog.StorageID, key []byte, numbers ...*int64) error {
	record, found, err := snapshot.Get(nil, stateSpace(owner), key)
	if !found || err != nil {
		return err
	}
	for _, number := range numbers {
		var size int
		if *number, size = binary.Varint(record); size <= 0 {
			return sqlerr.New(sqlerr.DataCorrupted, "record %q of storage %d is damaged", key, owner)
		}
		record = record[size:]
	}
	return nil
}

// storageOf returns an object's storage id, or 0 if it has none or is nil.
func storageOf(object catalog.Object) catalog.StorageID {
	switch object := object.(type) {
	case *catalog.Table:
		return object.Storage
	case *catalog.Index:
		return object.Storage
	case *catalog.Sequence:
		return object.Storage
	}
	return 0
}
