package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoticeCoversEveryDependency(t *testing.T) {
	committed, err := os.ReadFile("../../NOTICE")
	require.NoError(t, err)
	files, err := legalFiles()
	require.NoError(t, err)
	require.Contains(t, files, "github.com/ikawaha/kagome-dict-ko/NOTICE.txt")
	lines := strings.Split(string(committed), "\n")
	for name := range files {
		require.True(t, slices.Contains(lines, name), "%s is missing; run: go run ./internal/notices > NOTICE", name)
	}
}
