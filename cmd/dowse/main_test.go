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
		{"", 0, "\n  restore     Make a data folder", ""},
		{"--version", 0, "dowse version 0.", ""},
		{"help import", 0, "\nCSV and TSV:\n      --delimiter character ", ""},
		{"check --help", 0, "Usage: dowse check --data folder [flags]\n", ""},
		{"chek", 2, "", "Did you mean this?\n\tcheck"},
		{"check", 2, "", "\"data\" not set\nUsage: dowse check --data folder [flags]\nRun \"dowse check --help\" for more.\n"},
		{"import rows --url a --data b", 2, "", "[data url] were all set"},
		{"import rows --format xml", 2, "", "must be csv, tsv, json, jsonl, parquet or mysql"},
		{"import rows --type text", 2, "", "needs a column and a type"},
		{"serve --memory much", 2, "", "\"--memory\" flag: invalid size"},
		{"eval --queries q --qrels r --metrics best", 1, "", "best"},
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
