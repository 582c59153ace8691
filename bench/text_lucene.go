package main

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed lucene
var luceneSources embed.FS

// lucene is one of the programs in the lucene folder, running.
type lucene struct {
	*peer
	dir    string // for its files
	warmed map[textCell]bool
}

// withLucene runs a program on the given jars, or else on OpenSearch's.
func withLucene(h *harness, program string, jars []string, work func(*lucene) error) (err error) {
	home, java, err := installOpenSearch(h)
	if err != nil {
		return err
	}
	if jars == nil {
		jars = []string{filepath.Join(home, "lib", "*")}
	}
	dir, err := os.MkdirTemp(h.Cache, "lucene")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, luceneSources); err != nil {
		return err
	}
	p, err := startPeer(exec.Command(filepath.Join(java, "bin", "java"),
		"-Xms2g", "-Xmx6g", "-XX:+UseParallelGC",
		"--add-modules", "jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED",
		"-cp", strings.Join(jars, ":"), filepath.Join(dir, "lucene", program)))
	if err != nil {
		return err
	}
	return errors.Join(work(&lucene{p, dir, map[textCell]bool{}}), p.close())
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

// warmUp runs the loaded queries until Java has compiled them well. That takes
// longest for the first search, and for the first of each kind.
func (l *lucene) warmUp(c textCell) error {
	period := time.Second / 2
	if len(l.warmed) == 0 {
		period = 10 * time.Second
	} else if !l.warmed[c] {
		period = 2 * time.Second
	}
	l.warmed[c] = true
	for start := time.Now(); time.Since(start) < period; {
		if _, _, err := l.timed("time\t1"); err != nil {
			return err
		}
	}
	return nil
}
