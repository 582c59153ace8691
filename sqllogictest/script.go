// Package sqllogictest runs scripts of SQL with their expected results. It
// speaks the Postgres protocol, so that one script checks dowse and PostgreSQL.
//
// The format is SQLite's, with additions that README.md in this folder lists.
//
// Start with Runner in runner.go.
package sqllogictest

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Script is a parsed file.
type Script struct {
	Path    string
	lines   []string
	records []*record
}

type recordKind int

const (
	statementRecord recordKind = iota
	queryRecord
	haltRecord
	waitRecord
)

// record is one directive with the lines that belong to it.
type record struct {
	kind recordKind
	// Indexes into Script.lines: the directive, and the lines after its SQL and
	// after its results.
	line, sqlEnd, end int

	skipIf, onlyIf []string
	connection     string
	blocks         bool
	notices        []*regexp.Regexp
	quiet          bool

	sql string
	// body follows the ---- line: a query's results, or a COPY's input.
	body []string

	fails   bool
	code    string
	message *regexp.Regexp
	count   int64 // -1 if any

	columns       string // a letter each; empty means any number of T
	sort, label   string
	hashThreshold int
}

// Find returns the scripts at or under the paths.
func Find(paths ...string) ([]string, error) {
	var found []string
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (path == root || strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".test")) {
				found = append(found, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Load reads a .test or .test.gz file.
func Load(path string) (*Script, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var source io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	text, err := io.ReadAll(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Parse(path, string(text))
}

// Parse reads a script's text. The path is for messages.
func Parse(path, text string) (*Script, error) {
	s := &Script{Path: path, lines: strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")}
	next, hashThreshold := &record{}, 0
	for i := 0; i < len(s.lines); i++ {
		word, rest := cutWord(s.lines[i])
		argument, _ := cutWord(rest)
		var err error
		complete := false
		switch word {
		case "":
		case "skipif":
			next.skipIf = append(next.skipIf, argument)
		case "onlyif":
			next.onlyIf = append(next.onlyIf, argument)
		case "connection":
			next.connection = argument
		case "blocks":
			next.blocks = true
		case "quiet":
			next.quiet = true
		case "notice":
			var pattern *regexp.Regexp
			pattern, err = regexp.Compile(rest)
			next.notices = append(next.notices, pattern)
		case "hash-threshold":
			hashThreshold, err = strconv.Atoi(argument)
			next = &record{}
		case "halt":
			next.kind, complete = haltRecord, true
		case "require":
			next.kind, next.skipIf, complete = haltRecord, append(next.skipIf, argument), true
		case "wait":
			next.kind, next.connection, complete = waitRecord, argument, true
		case "statement":
			next.kind, complete = statementRecord, true
			err = next.parseStatement(rest)
		case "query":
			next.kind, complete = queryRecord, true
			err = next.parseQuery(rest)
		default:
			if !strings.HasPrefix(word, "#") {
				err = fmt.Errorf("unknown directive %q", word)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		if !complete {
			continue
		}
		next.line, next.hashThreshold = i, hashThreshold
		if next.isSQL() {
			next.readText(s.lines)
			i = next.end - 1
		}
		s.records = append(s.records, next)
		next = &record{}
	}
	return s, nil
}

func cutWord(line string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(line), " ")
	return word, strings.TrimSpace(rest)
}

func (r *record) isSQL() bool { return r.kind == statementRecord || r.kind == queryRecord }

func (r *record) parseStatement(args string) (err error) {
	r.count = -1
	switch word, rest := cutWord(args); word {
	case "ok":
		return nil
	case "count":
		r.count, err = strconv.ParseInt(rest, 10, 64)
		return err
	case "error":
		return r.parseError(rest)
	default:
		return fmt.Errorf("a statement is ok, count or error, not %q", word)
	}
}

var (
	sqlState    = regexp.MustCompile(`^([0-9][0-9A-Z]|[A-Z][0-9]|XX)[0-9A-Z]{3}$`)
	columnTypes = regexp.MustCompile(`^[IRTF]+$`)
)

func (r *record) parseError(args string) (err error) {
	r.fails = true
	if word, rest := cutWord(args); sqlState.MatchString(word) {
		r.code, args = word, rest
	}
	if args != "" {
		r.message, err = regexp.Compile(args)
	}
	return err
}

func (r *record) parseQuery(args string) error {
	if word, rest := cutWord(args); word == "error" {
		return r.parseError(rest)
	}
	words := strings.Fields(args)
	if len(words) > 0 && columnTypes.MatchString(words[0]) {
		r.columns, words = words[0], words[1:]
	}
	if len(words) == 0 {
		return nil
	}
	if r.sort = words[0]; !slices.Contains([]string{"nosort", "rowsort", "valuesort"}, r.sort) {
		return fmt.Errorf("%q is neither column types (I, R, T, F) nor a sort mode", r.sort)
	}
	if len(words) > 1 {
		r.label = words[1]
	}
	return nil
}

// readText takes the SQL and the body, which end at a blank line.
func (r *record) readText(lines []string) {
	r.end = r.line + 1
	for r.end < len(lines) && strings.TrimSpace(lines[r.end]) != "" {
		r.end++
	}
	r.sqlEnd = r.end
	if i := slices.Index(lines[r.line:r.end], "----"); i >= 0 {
		r.sqlEnd = r.line + i
		r.body = lines[r.sqlEnd+1 : r.end]
	}
	r.sql = strings.Join(lines[r.line+1:r.sqlEnd], "\n")
}

// appliesTo reports whether a server that goes by these names runs the record.
func (r *record) appliesTo(names []string) bool {
	named := func(name string) bool { return slices.Contains(names, name) }
	return !slices.ContainsFunc(r.skipIf, named) && !slices.ContainsFunc(r.onlyIf, func(name string) bool { return !named(name) })
}
