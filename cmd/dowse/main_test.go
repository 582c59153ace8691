package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExitCodes(t *testing.T) {
	for _, c := range []struct {
		args        string
		code        int
		out, errors string
	}{
		{"", 0, "\n  restore    Make a data folder", ""},
		{"--version", 0, "dowse 0.", ""},
		{"help import", 0, "\nCSV and TSV:\n", ""},
		{"check --help", 0, "Usage: dowse check --data DIR [flags]\n", ""},
		{"check", 80, "", "Run \"dowse check --help\" for more information.\n\ndowse: error: missing --data DIR\n"},
		{"import rows --url a --data b", 80, "", "--url and --data can't be used together"},
		{"serve --memory much", 80, "", "--memory: invalid size"},
		{"recall i --query-file nowhere", 80, "", "no such file"},
		{"import nowhere", 1, "", "dowse: error: "},
	} {
		var out, errors strings.Builder
		command := program(t.Context(), "", strings.Fields(c.args)...)
		command.Stdout, command.Stderr = &out, &errors
		_ = command.Run() // its code tells
		assert.Equal(t, c.code, command.ProcessState.ExitCode(), c.args)
		assert.Contains(t, out.String(), c.out, c.args)
		assert.Contains(t, errors.String(), c.errors, c.args)
		assert.Empty(t, min(out.String(), errors.String()), "%s wrote to both", c.args)
	}
}
