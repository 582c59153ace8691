package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// layers lists the product's folders. Each may import only itself and later ones.
var layers = []string{"cmd", "console", "eval", "recall", "importer", "wire", "engine", "executor", "planner", "txn", "search", "sql", "embedding", "storage", "lexical", "vector", "memory", "internal"}

// onlyIn names the one folder that may import a library.
var onlyIn = map[string]string{
	"github.com/cockroachdb/pebble":    "storage",
	"github.com/pganalyze/pg_query_go": "sql",
	"github.com/jackc/pgx/v5/pgproto3": "wire",
}

func TestImportsPointDown(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", ".").Output()
	require.NoError(t, err)
	folderOf := func(path string) string { return strings.Split(path, "/")[1] }
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		if !strings.HasPrefix(paths[0], "dowse/") {
			continue
		}
		folder := folderOf(paths[0])
		seen[folder] = true
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, "dowse/") && imported != "dowse/sql/sqlerr" {
				require.GreaterOrEqual(t, slices.Index(layers, folderOf(imported)), slices.Index(layers, folder), "%s imports %s", paths[0], imported)
			}
			for library, owner := range onlyIn {
				require.False(t, strings.HasPrefix(imported, library) && folder != owner, "%s imports %s", paths[0], imported)
			}
		}
	}
	require.Len(t, seen, len(layers))
}
