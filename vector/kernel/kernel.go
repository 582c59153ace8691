// Package kernel holds the inner loops of vector search: full-precision
// distances, and the rotation, quantization, scoring and queue steps of a
// search on codes.
//
// Each loop has a plain Go version, which is the test oracle and serves any
// processor, and assembly versions that are chosen at start-up: AVX2 and AVX-512,
// written by the program in gen, and NEON. Inputs need no alignment. The two
// vectors of a distance must have the same length.
//
// The SQL operators and the index both call the functions in distance.go, so
// the distance that a search reports equals the operator's bit for bit.
package kernel

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg kernel

// level is a set of kernels. A processor that runs one level runs those below.
type level int

const plainGo level = 0

// active is the level in use. Only tests change it.
var active = bestLevel()
