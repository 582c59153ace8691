package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test binary links and initializes much more, so this builds the program itself.
func TestLightStart(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "dowse")
	graph, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "-ldflags=-w -dumpdep", ".").CombinedOutput()
	require.NoError(t, err, "%.2000s", graph)

	// One call of reflect's Method or MethodByName with a variable adds a tenth to the binary, and so to a server's memory.
	t.Run("the linker drops unused methods", func(t *testing.T) {
		require.True(t, strings.Contains(string(graph), " -> main.main\n"), "the linker printed no graph")
		var callers []string
		for line := range strings.Lines(string(graph)) {
			if caller, _, found := strings.Cut(line, " <ReflectMethod> -> "); found {
				callers = append(callers, caller)
			}
		}
		assert.Empty(t, slices.Compact(callers), "these look methods up by reflection")
	})

	t.Run("no garbage is collected before main", func(t *testing.T) {
		version := exec.CommandContext(t.Context(), binary, "version")
		version.Env = append(os.Environ(), "GOGC=", "GODEBUG=gctrace=1")
		out, err := version.CombinedOutput()
		require.NoError(t, err)
		assert.NotRegexp(t, `(?m)^gc \d`, string(out))
	})
}
