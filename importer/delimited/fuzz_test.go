package delimited

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/importer/input"
	"dowse/importer/record"
)

// FuzzSplit compares the first row with encoding/csv's, and with what a shorter window gives.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2", `"a""b",,""` + "\nx", "\"a\nb\",c\r\n", `"a"b,c`, `"open`} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, window uint8) {
		s := newSplitter(',', Options{})
		length, result := s.split([]byte(text), true)
		require.NotEqual(t, needsMore, result)
		var cells []string
		for _, cell := range s.cells {
			cells = append(cells, strings.Clone(cell.Text))
		}
		// That package skips empty lines and rewrites carriage returns.
		if want, err := csv.NewReader(strings.NewReader(text)).Read(); err == nil && text[0] != '\n' && !strings.Contains(text, "\r") {
			require.Equal(t, want, cells)
		}
		if early, outcome := s.split([]byte(text[:min(len(text), int(window))]), false); outcome != needsMore {
			require.Equal(t, []any{length, result}, []any{early, outcome})
		}
	})
}

// FuzzReader requires that every row moves on, whatever the layout.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{"Title\n\na;b\n1,5;2\n", "sep=|\na|b\n\"x", "dowse_error,a\nx,'=1\n\"y", "a\tb\n\"x\t1\ny\"\t2\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		text, err := input.NewText("f", strings.NewReader(content), input.Encoding{})
		require.NoError(t, err)
		reader, err := NewReader(text, record.NewFields(), Options{Note: func(string) {}})
		for rows := 0; err == nil; rows++ {
			require.LessOrEqual(t, rows, len(content))
			err = reader.Read(&record.Row{})
		}
	})
}
