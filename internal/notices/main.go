// Command notices prints the licences and notices of everything that is linked
// into the dowse binary. After changing a dependency, run:
//
//	go run ./internal/notices > NOTICE
package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const preface = `The dowse binary includes the software below. Ship this file with it.
Each list of files is followed by the text that they share.
`

var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|notice|copying|copyright|patents)([-._].*)?$`)

// bundled lists C files of other projects that a module carries. Each one's
// licence is its opening comment.
var bundled = map[string][]string{
	"github.com/pganalyze/pg_query_go/v6": {"parser/protobuf-c.c", "parser/xxhash.c"},
}

func main() {
	if err := write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func write(out io.Writer) error {
	files, err := legalFiles()
	if err != nil {
		return err
	}
	var texts []string
	holders := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[name])
		if err != nil {
			return err
		}
		text := strings.TrimSpace(strings.ReplaceAll(string(content), "\r\n", "\n"))
		if filepath.Ext(name) == ".c" {
			text = text[:strings.Index(text, "*/")+2]
		}
		if holders[text] == nil {
			texts = append(texts, text)
		}
		holders[text] = append(holders[text], name)
	}
	notice := preface
	for _, text := range texts {
		notice += fmt.Sprintf("\n%s\n%s\n\n%s\n", strings.Repeat("=", 80), strings.Join(holders[text], "\n"), text)
	}
	_, err = io.WriteString(out, notice)
	return err
}

// legalFiles finds the files that cover a linked package: those in its folder
// and in the folders above it, up to its module's. They are keyed by import path.
func legalFiles() (map[string]string, error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{else}}go\t{{.Root}}\t{{.Root}}{{end}}"
	list := exec.Command("go", "list", "-deps", "-f", format, "dowse/cmd/dowse")
	// The list must not depend on the machine that makes it.
	list.Env, list.Stderr = append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=1"), os.Stderr
	packages, err := list.Output()
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for line := range strings.Lines(string(packages)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		module, root, covered := fields[0], fields[1], false
		for dir := fields[2]; len(dir) >= len(root); dir = filepath.Dir(dir) {
			entries, err := os.ReadDir(dir)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if name := entry.Name(); !entry.IsDir() && legalFile.MatchString(name) && filepath.Ext(name) != ".go" {
					files[path.Join(module, strings.TrimPrefix(dir, root), name)], covered = filepath.Join(dir, name), true
				}
			}
		}
		for _, name := range bundled[module] {
			files[path.Join(module, name)] = filepath.Join(root, name)
		}
		if !covered {
			return nil, fmt.Errorf("%s has no licence file", module)
		}
	}
	return files, nil
}
