package vectorfile

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzReader requires that a file that opens has the dimensions that it claims.
func FuzzReader(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00\x00\x00\x80\x3f"))
	f.Add([]byte("\x93NUMPY\x01\x00\x38\x00{'descr': '>f2', 'fortran_order': True, 'shape': (2, 1)}\x3c\x00\x40\x00"))
	f.Fuzz(func(t *testing.T, content []byte) {
		r, err := Open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		for row := int64(0); err == nil && row < r.Rows; row++ {
			var text []byte
			if text, err = r.Append(nil, row); err == nil {
				require.EqualValues(t, r.Dimensions, 1+bytes.Count(text, []byte(",")))
			}
		}
	})
}
