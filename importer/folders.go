package importer

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dowse/importer/record"
)

// partitionKey is a column whose value is in a folder's name, such as year=2024.
// Hive began that, and Spark, pandas and DuckDB follow it.
type partitionKey struct {
	name  string
	value record.Value
	// given says that the user named the folder, whose name may be like that by chance.
	given bool
}

func parsePartition(folder string) (key partitionKey, ok bool) {
	if unescaped, err := url.PathUnescape(folder); err == nil {
		folder = unescaped
	}
	name, value, ok := strings.Cut(folder, "=")
	if key = (partitionKey{name: name, value: record.Value{Kind: record.Bare, Text: value}}); value == "__HIVE_DEFAULT_PARTITION__" {
		key.value = record.Value{Kind: record.Null}
	}
	return key, ok && name != ""
}

// filesAt lists a folder's data files by name, with those of its partitions. Any other path stands for itself.
func (i *Import) filesAt(path string) ([]*source, error) {
	info, err := os.Stat(path)
	isFolder, folder := err == nil && info.IsDir(), filepath.Dir(path) // opening it reports an error
	if isFolder {
		folder = filepath.Clean(path)
	}
	var partition []partitionKey
	for key, ok := parsePartition(filepath.Base(folder)); ok; key, ok = parsePartition(filepath.Base(folder)) {
		key.given, folder = true, filepath.Dir(folder)
		partition = slices.Insert(partition, 0, key)
	}
	if !isFolder {
		return []*source{{path: path, partition: partition}}, nil
	}
	found, err := i.filesIn(path, partition)
	if err == nil && found == nil {
		err = fmt.Errorf("the folder %s has no .csv, .tsv, .json, .jsonl, .parquet or .sql files", path)
	}
	return found, err
}

func (i *Import) filesIn(folder string, partition []partitionKey) (found []*source, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(folder, name)
		switch key, isPartition := parsePartition(name); {
		case name[0] == '.':
		case name == "_delta_log":
			return nil, fmt.Errorf("%s is a Delta table, whose files also hold rows that were deleted; save it as plain Parquet", folder)
		// Spark names a folder as if it were the file.
		case entry.IsDir() && (isPartition || formatByName(name) != ""):
			inner := partition
			if isPartition {
				inner = append(slices.Clone(partition), key)
			}
			below, err := i.filesIn(path, inner)
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		case entry.IsDir():
			i.note(fmt.Sprintf("Skipped the folder %s; name it too if it holds data.", path))
		case formatByName(name) != "":
			found = append(found, &source{path: path, partition: partition})
		}
	}
	return found, err
}

// partitioned adds a partition's values to the rows that lack them.
type partitioned struct {
	record.Reader
	keys    []partitionKey
	fields  *record.Fields
	numbers []int
}

// Read implements record.Reader.
func (p *partitioned) Read(row *record.Row) error {
	if err := p.Reader.Read(row); err != nil || row.Fault != nil {
		return err
	}
	for i, key := range p.keys {
		// The first row has brought the file's own fields, which may include this one.
		if i == len(p.numbers) {
			known := len(p.fields.List)
			if p.numbers = append(p.numbers, p.fields.Header([]string{key.name})...); p.numbers[i] == known {
				p.fields.List[known].Incidental = key.given
			}
		}
		if row.Get(p.numbers[i]).Kind == record.Absent {
			row.Set(p.numbers[i], key.value)
		}
	}
	return nil
}
