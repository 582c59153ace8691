package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/embedding/embeddingtest"
)

// modelConfig writes a configuration file with one model, and any more of its options.
func modelConfig(t *testing.T, name string, service *embeddingtest.Server, options string) string {
	path, model := filepath.Join(t.TempDir(), "dowse.toml"), service.Config()
	text := fmt.Sprintf("[models.%s]\nurl = %q\nmodel = %q\ndimensions = %d\n%s", name, model.URL, model.Model, model.Dimensions, options)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestModelsComeFromTheConfigurationFile(t *testing.T) {
	service := embeddingtest.Start(t)
	run := func(options string) (string, error) {
		out, _, err := runSQL(t, sqlCommand{Config: modelConfig(t, "m", service, options)}, "SELECT embed('m', 'a')")
		return out, err
	}
	out, err := run("timeout = '1m'\nquery_prefix = 'bb '")
	require.NoError(t, err)
	require.Contains(t, out, "[4,1,2]")

	_, err = run("api_key = 'secret'")
	require.ErrorContains(t, err, `unknown key "models.m.api_key"`)
	_, err = run("timeout = 5")
	require.ErrorContains(t, err, "unit")
}
