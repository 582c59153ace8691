package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportIntoAFolder(t *testing.T) {
	folder, rejects := filepath.Join(t.TempDir(), "new", "data"), filepath.Join(t.TempDir(), "bad.csv")
	run := func(c importCommand, input string) (out, notes string, err error) {
		var stdout, stderr strings.Builder
		c.Files, c.Data = []string{"-"}, folder
		err = c.Run(t.Context(), terminal{strings.NewReader(input), &stdout, &stderr})
		return stdout.String(), stderr.String(), err
	}
	const rows = "Day;Body\n01/02/2024;late parcel\n03/02/2024\n"
	command := importCommand{Table: "notes", Index: true, DateOrder: "dmy"}
	_, _, err := run(command, rows)
	require.ErrorContains(t, err, `standard input, line 3, column "Body"`)
	require.ErrorContains(t, err, "pass --rejects FILE")
	require.NoDirExists(t, filepath.Dir(folder))

	command.Rejects = rejects
	out, notes, err := run(command, rows)
	require.NoError(t, err)
	require.Empty(t, notes)
	require.Regexp(t, `^CREATE TABLE notes \(\n  day date,\n  body text\n\);\nCREATE INDEX ON notes USING bm25 \(body\);\n`+
		`Imported 1 row into notes in [\d.]+ s; set 1 bad row aside in \S+bad.csv.\nTry a search:\n`, out)
	_, query, _ := strings.Cut(out, "Try a search:")
	found, _, err := runSQL(t, sqlCommand{Data: folder, Command: query + "SELECT day FROM notes"}, "")
	require.NoError(t, err)
	require.Regexp(t, "(?s)late parcel.*2024-02-01", found)

	_, _, err = run(importCommand{Table: "notes"}, rows)
	require.Error(t, err)
	require.NoError(t, mustBeDataFolder(folder))

	out, notes, err = run(importCommand{Table: "wrapped"}, `{"total": 2, "data": [{"a": 1}, {"a": 2}]}`)
	require.NoError(t, err)
	require.Contains(t, out, "Imported 2 rows")
	require.Contains(t, notes, `the list "data"`)
}
