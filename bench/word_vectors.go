package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"dowse/sql/types"
	"dowse/vector"
)

const wordDims = 300

// spacyFile reads a file of the vocabulary of spaCy's en_core_web_lg.
func (h *harness) spacyFile(name string) ([]byte, error) {
	dir, err := h.condaInstall("word-vectors", "--no-deps", "spacy-model-en_core_web_lg=3.8.0")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "en_core_web_lg/en_core_web_lg-3.8.0/vocab", name))
}

// spacyTable returns its word vectors, as little-endian floats row after row.
func (h *harness) spacyTable() ([]byte, error) {
	npy, err := h.spacyFile("vectors")
	if err != nil {
		return nil, err
	}
	return npy[10+int(binary.LittleEndian.Uint16(npy[8:])):], nil
}

// wordEmbedder stands in for an embedding model: a text's vector is the mean of its words'.
type wordEmbedder struct {
	rows  map[uint64]int // by wordKey
	table []float32
}

func (h *harness) loadWordEmbedder() (*wordEmbedder, error) {
	table, err := h.spacyTable()
	if err != nil {
		return nil, err
	}
	keys, err := h.spacyFile("key2row")
	if err != nil {
		return nil, err
	}
	e := &wordEmbedder{table: types.Floats32(types.Freeze(table))}
	return e, msgpack.Unmarshal(keys, &e.rows)
}

// embed sets v to the text's vector, of length 1. If no word is known it leaves
// v zero and returns false.
func (e *wordEmbedder) embed(text string, v []float32) bool {
	clear(v)
	for word := range strings.FieldsSeq(englishTerms(text)) {
		if row, ok := e.rows[wordKey(word)]; ok {
			for i, x := range e.table[row*wordDims:][:wordDims] {
				v[i] += x
			}
		}
	}
	known := vector.Cosine.Eligible(v)
	if known {
		normalize(v)
	}
	return known
}

// wordKey is how spaCy names a word: its MurmurHash64A with the seed 1.
func wordKey(word string) uint64 {
	const multiplier, shift = 0xc6a4a7935bd1e995, 47
	hash := 1 ^ uint64(len(word))*multiplier
	for len(word) > 0 {
		var block [8]byte
		n := copy(block[:], word)
		k := binary.LittleEndian.Uint64(block[:])
		if word = word[n:]; n == len(block) {
			k *= multiplier
			k = (k ^ k>>shift) * multiplier
		}
		hash = (hash ^ k) * multiplier
	}
	hash = (hash ^ hash>>shift) * multiplier
	return hash ^ hash>>shift
}
