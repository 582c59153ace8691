//go:build clients

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/embedding/embeddingtest"
)

// TestConsoleInABrowser needs chromium, psql, node, and npm install in console.
func TestConsoleInABrowser(t *testing.T) {
	model := embeddingtest.Start(t).Config()
	config := filepath.Join(t.TempDir(), "dowse.toml")
	require.NoError(t, os.WriteFile(config,
		fmt.Appendf(nil, "[models.letters]\nurl = %q\nmodel = %q\ndimensions = %d\n", model.URL, model.Model, model.Dimensions), 0o600))
	s := startServer(t, "secret", "--http", "127.0.0.1:0", "--config", config)

	browser := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "testdata/browser.test.js")
	browser.Dir = "../../console"
	browser.Env = append(os.Environ(), "CONSOLE_URL="+s.console, "DATABASE_URL=postgres://dowse:secret@"+s.address+"/dowse")
	out, err := browser.CombinedOutput()
	require.NoError(t, err, "%s", out)
	t.Logf("%s", out)
}
