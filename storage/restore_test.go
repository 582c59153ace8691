package storage

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAKilledRestoreDoesNotPassForAnEmptyStore(t *testing.T) {
	dir, killed := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "killed")
	archive, feed := io.Pipe()
	done := make(chan error)
	go func() { done <- Restore(t.Context(), archive, dir) }()
	_, err := feed.Write([]byte{0x1f}) // returns once the restore has begun to read
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(killed, os.DirFS(dir)))
	feed.CloseWithError(errors.New("cut"))
	require.Error(t, <-done)

	_, err = Open(Options{Dir: killed})
	require.ErrorContains(t, err, "has not finished")
}
