package storage

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/sqlerr"
)

func TestNewStoreLeavesOthersFilesAlone(t *testing.T) {
	for _, name := range []string{"2024.log", "000004.sst", "000005.blob", "spill"} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("precious"), 0o600))
		_, err := Open(Options{Dir: dir})
		require.True(t, sqlerr.Is(err, sqlerr.ObjectNotInPrerequisiteState), "%s: %v", name, err)
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Len(t, entries, 1)
	}
}

func TestSharedFolderIsNotMadePrivate(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o777|os.ModeSticky))
	_, err := Open(Options{Dir: dir})
	require.ErrorContains(t, err, "shared between users")
	info, err := os.Stat(dir)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o777), info.Mode().Perm())
}
