package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed lucene/Driver.java
var luceneDriver []byte

// lucene is the Lucene that OpenSearch ships, run by lucene/Driver.java.
type lucene struct {
	*peer
	dir string // for its files
}

func startLucene(h *harness, dir string) (*lucene, error) {
	env, err := h.condaInstall("opensearch", "opensearch=3.5.0")
	if err != nil {
		return nil, err
	}
	source := filepath.Join(dir, "Driver.java")
	if err := os.WriteFile(source, luceneDriver, 0o644); err != nil {
		return nil, err
	}
	p, err := startPeer(exec.Command(filepath.Join(env, "lib", "jvm", "bin", "java"),
		"-Xms2g", "-Xmx6g", "-XX:+UseParallelGC",
		"--add-modules", "jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED",
		"-cp", filepath.Join(env, "libexec", "opensearch", "lib", "*"), source))
	return &lucene{p, dir}, err
}

func (l *lucene) writeLines(name string, lines []string) (string, error) {
	path := filepath.Join(l.dir, name)
	return path, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

func (l *lucene) indexDir(positions bool) string {
	return filepath.Join(l.dir, fmt.Sprint("positions-", positions))
}

// timed sends a command whose answer is a CPU time and a number.
func (l *lucene) timed(format string, args ...any) (took time.Duration, n int, err error) {
	answer, err := l.ask(format, args...)
	if err == nil {
		_, err = fmt.Sscan(answer, &took, &n)
	}
	return took, n, err
}

// load readies a cell's queries, on an index with positions only if they need them.
func (l *lucene) load(c textCell, queries []string) error {
	path, err := l.writeLines("queries", queries)
	if err == nil {
		_, err = l.ask("open\t%s", l.indexDir(c.kind == "phrase"))
	}
	if err == nil {
		_, err = l.ask("load\t%s\t%s\t%d\t%d", path, c.kind, c.k, c.oneIn)
	}
	return err
}
