package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"dowse/vector"
	"dowse/vector/kernel"
)

// vectorSet holds the rows, then the warm-up queries, then as many timed ones.
// Under cosine all have length 1.
type vectorSet struct {
	metric              vector.Metric
	rows, queries, dims int
	memory              *vector.Memory
}

// newVectorSet has fill write each vector, the queries included.
func newVectorSet(metric vector.Metric, rows, queries, dims int, fill func(i int, v []float32)) (*vectorSet, error) {
	memory, err := vector.Alloc(4 * dims * (rows + 2*queries))
	if err != nil {
		return nil, err
	}
	set := &vectorSet{metric, rows, queries, dims, memory}
	for i := range rows + 2*queries {
		if fill(i, set.at(i)); metric == vector.Cosine {
			normalize(set.at(i))
		}
	}
	return set, nil
}

func (s *vectorSet) at(i int) []float32    { return s.memory.Floats()[i*s.dims:][:s.dims] }
func (s *vectorSet) warm(q int) []float32  { return s.at(s.rows + q) }
func (s *vectorSet) timed(q int) []float32 { return s.at(s.rows + s.queries + q) }

func (s *vectorSet) flat() vector.Rows {
	return vector.Rows{Flat: s.memory.Floats()[:s.rows*s.dims]}
}

// distance orders rows as the set's metric does.
func (s *vectorSet) distance(row, q int) float64 { return kernel.L2Squared(s.at(row), s.timed(q)) }

// kthDistances compares the first timed queries with every row that they allow.
func (s *vectorSet) kthDistances(queries int, allows func(row, q int) bool) []float64 {
	const k = vectorK
	const batch = 50 // queries that share one pass over the rows
	kth, workers := make([]float64, queries), runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for first := worker * batch; first < queries; first += workers * batch {
				nearest := make([][]float64, min(batch, queries-first))
				for row := range s.rows {
					for j, sofar := range nearest {
						if allows != nil && !allows(row, first+j) {
							continue
						}
						if d := s.distance(row, first+j); len(sofar) < k || d < sofar[k-1] {
							at, _ := slices.BinarySearch(sofar, d)
							nearest[j] = slices.Insert(sofar, at, d)[:min(k, len(sofar)+1)]
						}
					}
				}
				for j, distances := range nearest {
					kth[first+j] = distances[k-1]
				}
			}
		})
	}
	group.Wait()
	return kth
}

func normalize(v []float32) {
	scale := float32(1 / math.Sqrt(kernel.Dot(v, v)))
	for i := range v {
		v[i] *= scale
	}
}

// fashionMNIST is the 60,000 training images, with test images as queries.
func fashionMNIST(*harness) (*vectorSet, error) {
	const dir, headerSize, dims = "/usr/share/datasets/fashion-mnist", 16, 784
	if err := aptInstall(dir, "dataset-fashion-mnist"); err != nil {
		return nil, err
	}
	var pixels []byte
	for _, name := range []string{"train-images-idx3-ubyte.gz", "t10k-images-idx3-ubyte.gz"} {
		packed, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, err
		}
		images, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		pixels = append(pixels, images[headerSize:]...)
	}
	return newVectorSet(vector.L2, 60_000, 1000, dims, func(i int, v []float32) {
		for j := range v {
			v[j] = float32(pixels[i*dims+j])
		}
	})
}

// spacyVectors returns the word vectors of spaCy's en_core_web_lg.
func (h *harness) spacyVectors() ([][]float32, error) {
	table, err := h.spacyTable()
	return shuffledUnitVectors(table, 0, wordDims), err
}

const passageDims = 1024

// passageVectors returns bge-large-en-v1.5 embeddings of World English Bible passages.
func (h *harness) passageVectors() ([][]float32, error) {
	fvecs, err := os.ReadFile(filepath.Join(h.Data, "vec-bible-bge-large", "vectors.fvecs"))
	return shuffledUnitVectors(fvecs, 4, passageDims), err
}

// shuffledUnitVectors decodes records of a prefix and dims floats, dropping zero vectors.
func shuffledUnitVectors(data []byte, prefix, dims int) (vectors [][]float32) {
	for size := prefix + 4*dims; len(data) >= size; data = data[size:] {
		v := make([]float32, dims)
		for j := range v {
			v[j] = math.Float32frombits(binary.LittleEndian.Uint32(data[prefix+4*j:]))
		}
		if vector.Cosine.Eligible(v) {
			normalize(v)
			vectors = append(vectors, v)
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(vectors), func(i, j int) { vectors[i], vectors[j] = vectors[j], vectors[i] })
	return vectors
}

func wordVectors(h *harness) (*vectorSet, error) {
	words, err := h.spacyVectors()
	if err != nil {
		return nil, err
	}
	return newVectorSet(vector.Cosine, 100_000, 1000, wordDims, func(i int, v []float32) { copy(v, words[i]) })
}

func bgePassages(h *harness) (*vectorSet, error) {
	const queries = 250
	passages, err := h.passageVectors()
	if err != nil {
		return nil, err
	}
	return newVectorSet(vector.Cosine, len(passages)-2*queries, queries, passageDims, func(i int, v []float32) { copy(v, passages[i]) })
}

// tightClusters puts each row at one of 200 word vectors plus a twentieth of another.
func tightClusters(h *harness) (*vectorSet, error) {
	const centres, spread = 200, 0.05
	words, err := h.spacyVectors()
	if err != nil {
		return nil, err
	}
	return newVectorSet(vector.Cosine, 100_000, 1000, wordDims, func(i int, v []float32) {
		for j := range v {
			v[j] = words[i%centres][j] + spread*words[centres+i][j]
		}
	})
}

// millionMixtures adds a random passage's leading 768 dimensions to half of a
// random word's vector, rotated into that space: a topic, and a detail within it.
// A few of a query's neighbours share its word and not its topic, and are hard to
// find. High recall is therefore slow on both sides, so the queries are few.
func millionMixtures(h *harness) (*vectorSet, error) {
	const dims = 768
	words, err := h.spacyVectors()
	if err != nil {
		return nil, err
	}
	passages, err := h.passageVectors()
	if err != nil {
		return nil, err
	}
	random, rotation := rand.New(rand.NewPCG(2, 2)), kernel.NewRotation(dims)
	return newVectorSet(vector.Cosine, 1_000_000, 300, dims, func(_ int, v []float32) {
		copy(v, words[random.IntN(len(words))])
		rotation.Apply(v)
		for j, x := range passages[random.IntN(len(passages))][:dims] {
			v[j] = x + v[j]/2
		}
	})
}
