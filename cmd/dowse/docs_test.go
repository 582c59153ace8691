package main

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dowse/embedding/embeddingtest"
)

// eachPage runs a test on each page of the manual. Its path is from the repository's root.
func eachPage(t *testing.T, test func(t *testing.T, page, text string)) {
	for _, pattern := range []string{"*.md", "*/*.md"} {
		pages, err := fs.Glob(repository, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, pages)
		for _, page := range pages {
			t.Run(page, func(t *testing.T) { test(t, page, readSource(t, page)) })
		}
	}
}

var repository = os.DirFS("../..")

func readSource(t *testing.T, name string) string {
	text, err := fs.ReadFile(repository, name)
	require.NoError(t, err)
	return string(text)
}

func inRepository(pattern string) bool {
	found, _ := fs.Glob(repository, path.Clean(pattern))
	return found != nil
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// codeIn returns a page's code spans and the lines of its shell blocks.
func codeIn(text string) []string {
	code := captures("`([^`]+)`", regexp.MustCompile("(?ms)^```.*?^```").ReplaceAllString(text, ""))
	for _, block := range captures("(?ms)^```sh\n(.*?)^```", text) {
		code = slices.AppendSeq(code, strings.Lines(strings.ReplaceAll(block, "\\\n", "")))
	}
	return code
}

// A page's sql blocks run in order on one new database. An output block right
// after one must be the end of what dowse sql prints for it.
func TestDocumentedSQL(t *testing.T) {
	sqlBlock := regexp.MustCompile("(?ms)^```sql\n(.*?)^```\n(?:\n?^```output\n(.*?)^```\n)?")
	blocks, config := 0, modelConfig(t, "small", embeddingtest.Start(t), "")
	eachPage(t, func(t *testing.T, _, text string) {
		const divider = "end of block\n"
		found, script := sqlBlock.FindAllStringSubmatch(text, -1), ""
		for _, block := range found {
			script += block[1] + ";\nCOPY (SELECT 'end of block') TO STDOUT;\n"
		}
		out, errors, err := runSQL(t, sqlCommand{Config: config}, script)
		require.NoError(t, err, errors)
		for i, printed := range strings.Split(out, divider)[:len(found)] {
			printed, want := strings.TrimRight(printed, "\n"), strings.TrimRight(found[i][2], "\n")
			require.Equal(t, want, printed[max(len(printed)-len(want), 0):], found[i][1])
			blocks++
		}
	})
	require.Positive(t, blocks)
}

func TestDocumentedLinks(t *testing.T) {
	punctuation, linked := regexp.MustCompile(`[^\pL\pN _-]`), map[string]bool{}
	eachPage(t, func(t *testing.T, page, text string) {
		for _, link := range captures(`\]\(([^):]+)\)`, text) {
			target, anchor, _ := strings.Cut(link, "#")
			target = path.Join(path.Dir(page), cmp.Or(target, path.Base(page)))
			anchors := []string{""}
			for _, heading := range captures(`(?m)^#+ (.*)`, readSource(t, target)) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, link)
			linked[target] = linked[target] || page == "README.md"
		}
	})
	pages, err := fs.Glob(repository, "docs/*.md")
	require.NoError(t, err)
	for _, page := range pages {
		assert.True(t, linked[page], "the README does not list %s", page)
	}
}

// A word of code is a source path if it names a Go file or starts with a folder of the repository.
func TestDocumentedPaths(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, code := range codeIn(text) {
			for word := range strings.FieldsSeq(code) {
				folder, _, nested := strings.Cut(strings.TrimPrefix(word, "./"), "/")
				if strings.HasSuffix(word, ".go") || nested && strings.Trim(folder, ".*") != "" && inRepository(folder+"/*") {
					assert.True(t, inRepository(strings.TrimSuffix(word, "/...")), word)
				}
			}
		}
	})
}

// A flag belongs to the command that it follows or, standing alone, to any.
func TestDocumentedFlags(t *testing.T) {
	program := newProgram()
	eachPage(t, func(t *testing.T, page, text string) {
		for _, code := range codeIn(text) {
			commands := program.Commands()
			if named := captures(`(?:^|\| |cmd/)dowse ([a-z]+)`, code); named != nil {
				commands = slices.DeleteFunc(slices.Clone(commands), func(c *cobra.Command) bool { return c.Name() != named[0] })
				assert.NotEmpty(t, commands, code)
			} else if !strings.HasPrefix(code, "--") || page == "docs/benchmarks.md" || strings.HasPrefix(page, "sqllogictest/") {
				continue // those are of other programs
			}
			for _, flag := range captures(`(?:^| )--([a-z][a-z-]*)`, code) {
				assert.True(t, slices.ContainsFunc(commands, func(c *cobra.Command) bool { return flag == "help" || c.Flag(flag) != nil }), "--%s in %s", flag, code)
			}
		}
	})
}
