package main

import (
	"bytes"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBackupOfAFolderThroughAPipe(t *testing.T) {
	folder, restored := t.TempDir(), filepath.Join(t.TempDir(), "restored")
	var archive bytes.Buffer
	backup := backupCommand{Destination: "-", target: target{Data: folder}}
	require.ErrorContains(t, backup.Run(t.Context(), terminal{out: &archive}), "is not a data folder")
	_, _, err := runSQL(t, sqlCommand{Data: folder, Command: "CREATE TABLE t AS SELECT 'kept' AS s"}, "")
	require.NoError(t, err)
	require.NoError(t, backup.Run(t.Context(), terminal{out: &archive}))
	backup.Destination = folder
	require.ErrorContains(t, backup.Run(t.Context(), terminal{}), "is a folder")

	restore := restoreCommand{Source: "-", Data: restored}
	require.ErrorContains(t, restore.Run(t.Context(), terminal{in: strings.NewReader("id,name\n1,not an archive\n")}), "is not an archive")
	require.NoDirExists(t, restored)
	require.NoError(t, restore.Run(t.Context(), terminal{in: &archive, out: io.Discard}))
	out, _, err := runSQL(t, sqlCommand{Data: restored, Command: "TABLE t"}, "")
	require.NoError(t, err)
	require.Contains(t, out, "kept")
}

func TestBadAddressesNameTheirFlag(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, taken.Close()) }()
	_, err = listen("--listen", taken.Addr().String())
	require.ErrorContains(t, err, "name another port with --listen")
	_, err = listen("--http", "8080")
	require.ErrorContains(t, err, "--http takes HOST:PORT")
	_, err = serverConfig("127.0.0.1:5433")
	require.ErrorContains(t, err, "--url takes an address")
}
