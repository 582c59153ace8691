package engine_test

import (
	"archive/zip"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
)

var newFolder = flag.String("write-folder", "", "write testdata/folders/NAME.zip from contents.sql")

const folderScript = "contents.sql"

func openFolder(t *testing.T, dir string) *searchDB {
	return openWith(t, engine.Options{Dir: dir, Memory: 64 << 20})
}

// buildFolder runs a script's changes, and returns its queries.
func buildFolder(t *testing.T, script []byte, dir string) (queries []string) {
	for part := range strings.SplitSeq(string(script), "-----\n") {
		s := openFolder(t, dir)
		for statement := range strings.SplitSeq(part, ";\n") {
			if strings.HasPrefix(statement, "SELECT") {
				queries = append(queries, statement)
			} else {
				s.exec(statement)
			}
		}
		s.close()
	}
	return queries
}

// Each fixture is a data folder as a release wrote it, with the script that it
// ran. Add one when a format changes, and never replace one that was released.
func TestEarlierFoldersOpen(t *testing.T) {
	if *newFolder != "" {
		writeFixture(t, filepath.Join("testdata/folders", *newFolder+".zip"))
	}
	fixtures, err := filepath.Glob("testdata/folders/*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			oldDir, newDir := t.TempDir(), t.TempDir()
			files, err := zip.OpenReader(fixture)
			require.NoError(t, err)
			require.NoError(t, os.CopyFS(oldDir, files))
			require.NoError(t, files.Close())
			script, err := os.ReadFile(filepath.Join(oldDir, folderScript))
			require.NoError(t, err)

			queries := buildFolder(t, script, newDir)
			earlier, fresh := openFolder(t, oldDir), openFolder(t, newDir)
			defer earlier.close()
			defer fresh.close()
			require.Empty(t, earlier.db.Check(t.Context()))
			for _, query := range queries {
				want := fresh.lines(query)
				require.NotEmpty(t, want, query)
				require.Equal(t, want, earlier.lines(query), query)
			}
		})
	}
}

func writeFixture(t *testing.T, path string) {
	script, err := os.ReadFile(filepath.Join("testdata/folders", folderScript))
	require.NoError(t, err)
	dir := t.TempDir()
	buildFolder(t, script, dir)
	require.NoError(t, os.WriteFile(filepath.Join(dir, folderScript), script, 0o600))
	file, err := os.Create(path)
	require.NoError(t, err)
	packer := zip.NewWriter(file)
	require.NoError(t, packer.AddFS(os.DirFS(dir)))
	require.NoError(t, packer.Close())
	require.NoError(t, file.Close())
}
