package korean

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"unsafe"

	_ "github.com/ikawaha/kagome-dict-ko" // links the dictionary's archive in
	"github.com/ikawaha/kagome-dict/dict"
	"golang.org/x/sync/errgroup"

	"dowse/internal/hugepage"
)

// The module's public loader takes seconds and builds millions of strings, and
// its archive is in an internal package. These two functions reach the archive.
// The module is pinned, and one that moves them fails to link.

//go:linkname archivePieces github.com/ikawaha/kagome-dict-ko/internal/data.AssetNames
func archivePieces() []string

//go:linkname archivePiece github.com/ikawaha/kagome-dict-ko/internal/data.Asset
func archivePiece(name string) ([]byte, error)

// system returns the dictionary, loading it on first use. The data is part of
// the binary, so a failure is a fault of the build.
var system = sync.OnceValue(func() *dictionary {
	d, err := load()
	if err != nil {
		panic(fmt.Errorf("korean: loading the built-in dictionary: %w", err))
	}
	return d
})

func load() (*dictionary, error) {
	var pieces []dict.SizeReaderAt
	for _, name := range slices.Sorted(slices.Values(archivePieces())) {
		piece, err := archivePiece(name)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, bytes.NewReader(piece))
	}
	joined := dict.MultiSizeReaderAt(pieces...)
	archive, err := zip.NewReader(joined, joined.Size())
	if err != nil {
		return nil, err
	}

	d := new(dictionary)
	var homonyms []homonymCount
	var g errgroup.Group
	read := func(name string, parse func(io.Reader) error) error {
		f, err := archive.Open(name)
		if err != nil {
			return err
		}
		defer f.Close() //nolint:errcheck // read-only, in memory
		return parse(f)
	}
	g.Go(func() error { return read(dict.ConnectionDictFileName, d.readConnections) })
	g.Go(func() error {
		return read(dict.IndexDictFileName, func(r io.Reader) (err error) {
			if d.trie, err = readCounted[trieNode](r); err == nil {
				homonyms, err = readCounted[homonymCount](r)
			}
			return err
		})
	})
	g.Go(func() error {
		if err := read(dict.MorphDictFileName, d.readEntries); err != nil {
			return err
		}
		if err := read(dict.POSDictFileName, d.readTags); err != nil {
			return err
		}
		return read(dict.ContentDictFileName, d.readParts)
	})
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for _, h := range homonyms {
		for id := h.first; id < h.first+h.more; id++ {
			d.entries[id].hasHomonym = true
		}
	}
	d.tune()
	return d, nil
}

// homonymCount says that the entries after first have its spelling.
type homonymCount struct{ first, more int32 }

// readCounted reads an int64 count and then that many little-endian records.
func readCounted[T any](r io.Reader) ([]T, error) {
	var n int64
	if err := binary.Read(r, binary.LittleEndian, &n); err != nil {
		return nil, err
	}
	return readRecords[T](r, n)
}

// readRecords reads straight into the slice's memory. T must have no padding
// and no pointers, and the processor must be little-endian.
func readRecords[T any](r io.Reader, n int64) ([]T, error) {
	records := hugepage.Make[T](int(n))
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&records[0])), n*int64(unsafe.Sizeof(records[0])))
	_, err := io.ReadFull(r, raw)
	return records, err
}

func (d *dictionary) readConnections(r io.Reader) (err error) {
	var size struct{ Rights, Lefts int64 }
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return err
	}
	d.rightIDs = int(size.Rights)
	d.connections, err = readRecords[int16](r, size.Rights*size.Lefts)
	return err
}

func (d *dictionary) readEntries(r io.Reader) error {
	morphs, err := readCounted[dict.Morph](r)
	d.entries = hugepage.Make[entry](len(morphs))
	for i, m := range morphs {
		d.entries[i] = entry{left: uint16(m.LeftID), right: uint16(m.RightID), cost: m.Weight}
	}
	return err
}

func (d *dictionary) readTags(r io.Reader) error {
	table, err := dict.ReadPOSTable(r)
	firsts, lasts := make([]tag, len(table.NameList)), make([]tag, len(table.NameList))
	for i, joined := range table.NameList {
		tags := bytes.Split([]byte(joined), []byte("+"))
		firsts[i], lasts[i] = parseTag(tags[0]), parseTag(tags[len(tags)-1])
	}
	d.lastTags = make([]tag, math.MaxUint16+1)
	for i, pos := range table.POSs {
		d.entries[i].tag, d.lastTags[d.entries[i].right] = firsts[pos[0]], lasts[pos[0]]
	}
	return err
}

// readParts reads each entry's features: a line of meaning, final consonant,
// reading, type, first tag, last tag and expression, separated by \a.
func (d *dictionary) readParts(r io.Reader) error {
	// Entries are sorted by spelling, which puts all Hanja among the first
	// ones. Only those need their reading kept.
	const hanjaEntries, expectedBytes = 119_000, 9 << 20
	pool := make([]byte, 1, expectedBytes)
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), 64<<10)
	var parts []rawPart
	for id := 0; lines.Scan(); id++ {
		line := lines.Bytes()
		parts = parseExpression(parts[:0], line[bytes.LastIndexByte(line, '\a')+1:])
		if id < hanjaEntries {
			_, rest, _ := bytes.Cut(line, []byte("\a"))
			_, rest, _ = bytes.Cut(rest, []byte("\a"))
			reading, _, _ := bytes.Cut(rest, []byte("\a"))
			parts = withReading(parts, reading, d.entries[id].tag)
		}
		if len(parts) > 0 {
			d.entries[id].parts = uint32(len(pool))
			pool = appendParts(pool, parts)
		}
	}
	d.pool = partPool(pool)
	return lines.Err()
}

// parseExpression reads 신용/NNG/*+카드/NNG/*. A lone * has no parts.
func parseExpression(parts []rawPart, expression []byte) []rawPart {
	if len(expression) < 2 {
		return parts
	}
	for part := range bytes.SplitSeq(expression, []byte("+")) {
		text, rest, _ := bytes.Cut(part, []byte("/"))
		name, _, _ := bytes.Cut(rest, []byte("/"))
		if len(text) > 0 {
			parts = append(parts, rawPart{text, parseTag(name)})
		}
	}
	return parts
}

// withReading spells the parts of a Hanja word in Hangul.
func withReading(parts []rawPart, reading []byte, t tag) []rawPart {
	if first := string(reading[:min(len(reading), CharBytes)]); first < "가" || first > "힣" {
		return parts
	}
	if len(parts) == 0 {
		return append(parts, rawPart{reading, t})
	}
	total := 0
	for _, p := range parts {
		total += len(p.text)
	}
	if total == len(reading) {
		for i, p := range parts {
			parts[i].text, reading = reading[:len(p.text)], reading[len(p.text):]
		}
	}
	return parts
}
