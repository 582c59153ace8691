package sqllogictest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Runner runs scripts, each in a fresh database.
type Runner struct {
	Target Target
	// Reference, if set, runs the scripts that have failures. A record that
	// fails there too is counted as skipped.
	Reference Target
	// Rewrite takes the target's answers as the expected ones: it fills in the
	// results of queries, and the SQLSTATE of an error that has no expectation.
	Rewrite bool
}

// Report is the outcome of one script.
type Report struct {
	Passed, Skipped int
	Failures        []Failure
	// Rewritten is the script's new text, under Rewrite.
	Rewritten string
}

// Failure is a record that did not go as expected.
type Failure struct {
	Path string
	Line int
	SQL  string
	Err  error
}

func (f Failure) String() string {
	return fmt.Sprintf("%s:%d: %s\n%v\n", f.Path, f.Line, f.SQL, f.Err)
}

const (
	recordTimeout = time.Minute
	// blockTime is how long a record must go unanswered to count as blocked.
	blockTime = 100 * time.Millisecond
)

// Run runs a script. An error means that it could not be run to its end.
func (r *Runner) Run(ctx context.Context, script *Script) (*Report, error) {
	report, err := runOn(ctx, r.Target, script, r.Rewrite)
	if err != nil || r.Reference == nil || len(report.Failures) == 0 {
		return report, err
	}
	reference, err := runOn(ctx, r.Reference, script, false)
	if err != nil {
		return report, fmt.Errorf("on the reference: %w", err)
	}
	failsThere := map[int]bool{}
	for _, f := range reference.Failures {
		failsThere[f.Line] = true
	}
	report.Skipped += len(report.Failures)
	report.Failures = slices.DeleteFunc(report.Failures, func(f Failure) bool { return failsThere[f.Line] })
	report.Skipped -= len(report.Failures)
	return report, nil
}

// run is one script on one database.
type run struct {
	script  *Script
	config  *pgconn.Config
	clients map[string]*client
	labels  map[string]string // the hash of each label's first result
	report  Report
	// edits holds the new lines of each rewritten record. It is nil unless rewriting.
	edits map[*record][]string
}

// client is a named connection, and the record that blocks it, if any.
type client struct {
	conn    *pgconn.PgConn
	blocked *record
	answers chan *answer
}

func runOn(ctx context.Context, target Target, script *Script, rewrite bool) (_ *Report, err error) {
	r := &run{script: script, clients: map[string]*client{}, labels: map[string]string{}}
	config, drop, err := target(ctx)
	if err != nil {
		return &r.report, err
	}
	r.config = config
	if rewrite {
		r.edits = map[*record][]string{}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		for _, c := range r.clients {
			if c.blocked != nil {
				<-c.answers
			}
			_ = c.conn.Close(context.Background())
		}
		err = errors.Join(err, drop())
	}()
	if err = r.runRecords(ctx); err == nil && rewrite {
		r.report.Rewritten = r.rewritten()
	}
	return &r.report, err
}

func (r *run) runRecords(ctx context.Context) error {
	first, err := r.client(ctx, "")
	if err != nil {
		return err
	}
	names, halted := []string{"postgresql"}, false
	if isDowse(first.conn) {
		names = append(names, "dowse")
	}
	for _, record := range r.script.records {
		switch {
		case halted || !record.appliesTo(names):
			if record.isSQL() {
				r.report.Skipped++
			}
		case record.kind == haltRecord:
			halted = true
		default:
			if err := r.runRecord(ctx, record); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.clients)) {
		if _, err := r.client(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// client returns a connection that is ready for a record, waiting for the one
// that blocks it.
func (r *run) client(ctx context.Context, name string) (*client, error) {
	c := r.clients[name]
	if c == nil {
		conn, err := pgconn.ConnectConfig(ctx, r.config)
		if err != nil {
			return nil, err
		}
		c = &client{conn: conn, answers: make(chan *answer, 1)}
		r.clients[name] = c
	}
	if record := c.blocked; record != nil {
		c.blocked = nil
		return c, r.judge(record, <-c.answers)
	}
	return c, nil
}

func (r *run) runRecord(ctx context.Context, record *record) error {
	c, err := r.client(ctx, record.connection)
	if err != nil || record.kind == waitRecord {
		return err
	}
	send := func() *answer {
		ctx, cancel := context.WithTimeout(ctx, recordTimeout)
		defer cancel()
		return ask(ctx, c.conn, record.sql, record.body)
	}
	if !record.blocks {
		return r.judge(record, send())
	}
	go func() { c.answers <- send() }()
	select {
	case a := <-c.answers:
		r.count(record, errors.New("finished, but should block"))
		return a.broken
	case <-time.After(blockTime):
		c.blocked = record
		return nil
	}
}

func (r *run) judge(record *record, a *answer) error {
	if a.broken != nil {
		return fmt.Errorf("%s:%d: %w", r.script.Path, record.line+1, a.broken)
	}
	err := record.checkOutcome(a)
	switch {
	case err != nil:
	case record.fails:
		if r.edits != nil && record.code == "" && record.message == nil {
			lines := slices.Clone(r.script.lines[record.line:record.end])
			lines[0] = strings.TrimSpace(lines[0]) + " " + a.refusal.Code
			r.edits[record] = lines
		}
	case record.kind == queryRecord:
		err = r.checkRows(record, a)
	}
	r.count(record, err)
	return nil
}

func (r *run) count(record *record, err error) {
	if err == nil {
		r.report.Passed++
		return
	}
	r.report.Failures = append(r.report.Failures, Failure{r.script.Path, record.line + 1, record.sql, err})
}

func (r *run) checkRows(record *record, a *answer) error {
	got, err := record.render(a)
	if err != nil {
		return err
	}
	earlier, labelled := r.labels[record.label]
	if labelled && record.sqlEnd == record.end {
		return got.compare([]string{earlier})
	}
	if err = got.compare(record.body); err != nil && r.edits != nil {
		body := got.lines()
		if record.hashThreshold > 0 && len(got.values) > record.hashThreshold {
			body = []string{got.hash()}
		}
		r.edits[record] = slices.Concat(r.script.lines[record.line:record.sqlEnd], []string{"----"}, body)
		err = nil
	}
	switch {
	case err != nil || record.label == "":
		return err
	case labelled:
		return got.compare([]string{earlier})
	}
	r.labels[record.label] = got.hash()
	return nil
}

func (r *run) rewritten() string {
	var lines []string
	copied := 0
	for _, record := range r.script.records {
		if edit, ok := r.edits[record]; ok {
			lines = append(append(lines, r.script.lines[copied:record.line]...), edit...)
			copied = record.end
		}
	}
	return strings.Join(append(lines, r.script.lines[copied:]...), "\n")
}
