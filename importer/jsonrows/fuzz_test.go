package jsonrows

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/importer/input"
	"dowse/importer/record"
)

// FuzzReader requires that reading ends, and that an array has the rows that encoding/json finds.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{`[{"a":"]\"}"},{"b":[{}]}]`, "{\"a\":1}\n{\"a\":\n{}", "// x\n[1,{", "}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		text, err := input.NewText("f", strings.NewReader(content), input.Encoding{})
		require.NoError(t, err)
		reader, rows := NewReader(text, record.NewFields()), 0
		for err = reader.Read(&record.Row{}); err == nil; err = reader.Read(&record.Row{}) {
			rows++
			require.LessOrEqual(t, rows, len(content))
		}
		var want []json.RawMessage
		if json.Unmarshal([]byte(content), &want) == nil && want != nil && strings.ToValidUTF8(content, "") == content {
			require.Len(t, want, rows)
		}
	})
}
