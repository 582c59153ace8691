//go:build clients

package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/embedding/embeddingtest"
)

// TestConsoleInABrowser needs chromium, psql, node, and npm install in console.
func TestConsoleInABrowser(t *testing.T) {
	config := modelConfig(t, "letters", embeddingtest.Start(t), "")
	s := startServer(t, "secret", "--http", "127.0.0.1:0", "--config", config)

	browser := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "testdata/browser.test.js")
	browser.Dir = "../../console"
	browser.Env = append(os.Environ(), "CONSOLE_URL="+s.console, "DATABASE_URL="+s.url("secret"))
	out, err := browser.CombinedOutput()
	require.NoError(t, err, "%s", out)
	t.Logf("%s", out)
}
