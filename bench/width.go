package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"dowse/embedding"
	"dowse/embedding/embeddingtest"
	"dowse/engine"
)

const (
	// widthBudget is the time for the rounds of one case, at one size, through one interface.
	widthBudget = 60 * time.Millisecond
	// A slow case gets no more rounds after this, and no more interfaces if one call takes as long.
	widthPatience = 250 * time.Millisecond
	// A case that takes each side longer than this, and returns little, is the same through every interface.
	widthHeavy       = 3 * time.Millisecond
	widthSmallAnswer = 64 << 10
)

// The interfaces.
const (
	viaSimple  = "simple"
	viaText    = "text"
	viaBinary  = "binary"
	viaShell   = "CLI"
	viaConsole = "web"
	viaGo      = "Go"
)

// widthSuite times every feature through each interface at each size, beside
// Postgres. --only takes the starts of cases' names, and numbers of rows.
func widthSuite(h *harness) error {
	var sizes []int
	var prefixes []string
	for _, part := range h.Only {
		if rows, err := strconv.Atoi(part); err == nil && rows >= 1000 {
			sizes = append(sizes, rows)
		} else {
			prefixes = append(prefixes, part)
		}
	}
	if sizes == nil {
		if sizes = []int{1000, modestRows}; h.Large {
			sizes = append(sizes, 1_000_000)
		}
	}
	model := embeddingtest.New()
	defer model.Close()
	config := filepath.Join(h.Cache, "width.toml")
	toml := fmt.Sprintf("[models.letters]\nurl = %q\nmodel = 'letters'\ndimensions = 3\n", model.Config().URL)
	if err := os.WriteFile(config, []byte(toml), 0o600); err != nil {
		return err
	}
	results := &widthResults{sizes: sizes, byName: map[string]*widthResult{}}
	for _, rows := range sizes {
		fmt.Fprintf(os.Stderr, "%s timing %d rows\n", time.Now().Format(time.TimeOnly), rows)
		port, err := freePort()
		if err != nil {
			return err
		}
		run := &widthRun{
			harness: h, source: &source{Rand: rand.New(rand.NewPCG(6, 0)), rows: rows}, results: results, prefixes: prefixes,
			website: "127.0.0.1:" + port, config: config, model: model.Config(), uniform: map[string]bool{},
		}
		if err := h.withServers(run.all, "--config", config, "--http", run.website); err != nil {
			return err
		}
	}
	results.print(h)
	return nil
}

// widthRun is the suite at one size. Pairs hold dowse first, then Postgres.
type widthRun struct {
	*harness
	*source
	results  *widthResults
	prefixes []string
	servers  [2]*server
	conns    [2]*pgx.Conn
	cases    []widthCase
	// website is the console's address. config is a file that names model, a stand-in that answers at once.
	website, config string
	model           embedding.Config
	// uniform marks the cases that need only one interface: see widthHeavy.
	uniform map[string]bool
}

func (r *widthRun) chosen(name string) bool {
	return r.prefixes == nil || slices.ContainsFunc(r.prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

// among returns those of some cases that are chosen, and run at this size.
func (r *widthRun) among(cases []widthCase) []widthCase {
	return slices.DeleteFunc(slices.Clone(cases), func(c widthCase) bool { return !r.chosen(c.name) || c.modest && r.rows > modestRows })
}

func (r *widthRun) all(dowse, postgres *server) (err error) {
	r.servers, r.cases = [2]*server{dowse, postgres}, r.among(widthCases)
	if r.chosen("server/empty") && r.rows == r.results.sizes[0] {
		if err := r.measureEmpty(); err != nil {
			return err
		}
	}
	for i, s := range r.servers {
		if r.conns[i], err = s.connect(); err != nil {
			return err
		}
		defer func() { _ = r.conns[i].Close(context.Background()) }()
	}
	for _, step := range []func() error{r.load, r.measureServer, r.measureTools, r.throughWire, r.measureRestart, r.throughShell, r.throughGo} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// sides returns the SQL of a case for dowse and, if it runs there, for Postgres.
func (r *widthRun) sides(c widthCase) []string {
	if c.peer == noPeer || c.graph && r.rows > modestRows {
		return []string{c.sql}
	}
	return []string{c.sql, cmp.Or(c.peer, c.sql)}
}

func (r *widthRun) needs(table string) bool {
	named := regexp.MustCompile(`\b` + table + `\b`)
	return r.chosen("load/"+table) || table == "articles" && (r.chosen("server/overhead") || r.chosen("server/restart")) ||
		slices.ContainsFunc(slices.Concat(r.cases, r.among(consoleCases), r.among(commandCases)), func(c widthCase) bool {
			return named.MatchString(strings.Join([]string{c.sql, c.setUp, c.before, c.input}, " "))
		})
}

// load makes the tables that the chosen cases need, and times each step once.
func (r *widthRun) load() error {
	setUp := []string{workTables}
	if slices.ContainsFunc(r.cases, func(c widthCase) bool { return c.modest }) {
		for i := range r.rows / 100 {
			setUp = append(setUp, fmt.Sprintf("CREATE TABLE many%d (id serial PRIMARY KEY, body text NOT NULL DEFAULT '', at date CHECK (at > '2000-01-01'))", i))
		}
	}
	tables := slices.DeleteFunc(slices.Clone(widthTables), func(t widthTable) bool { return !r.needs(t.name) })
	for _, t := range tables {
		setUp = append(setUp, fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, %s)", t.name, t.columns))
	}
	if err := r.onBoth(setUp...); err != nil {
		return err
	}
	for _, t := range tables {
		data := t.copyText(r.source)
		for _, step := range append([]widthCase{{name: "copy", sql: "COPY " + t.name + " FROM STDIN"}}, t.indexes...) {
			var times []time.Duration
			for side, sql := range r.sides(step) {
				took, err := simpleClient(r.conns[side])([]widthStatement{{literal: sql, input: data}})
				if err != nil {
					return fmt.Errorf("%s: %s: %w", r.servers[side].name, sql, err)
				}
				times = append(times, took)
			}
			step.name, data = "load/"+t.name+"/"+step.name, nil
			r.results.add(step, r.rows, viaSimple, times)
		}
	}
	return errors.Join(r.onBoth("VACUUM ANALYZE"), r.servers[1].exec("CHECKPOINT"))
}

func (r *widthRun) onBoth(statements ...string) error {
	return errors.Join(r.servers[0].exec(statements...), r.servers[1].exec(statements...))
}

// draw returns so many calls of a case for each side, with the same arguments.
func (r *widthRun) draw(c widthCase, calls int) (before []widthStatement, sides [][]widthStatement, err error) {
	texts := r.sides(c)
	sides = make([][]widthStatement, len(texts))
	for range calls {
		drawn := map[string]any{}
		for side, sql := range texts {
			sides[side] = append(sides[side], r.statements(sql, drawn)...)
		}
	}
	if c.before != "" {
		before = r.statements(c.before, map[string]any{})
	}
	if c.input != "" {
		var data bytes.Buffer
		err = runSimple(r.conns[1].PgConn(), r.statements(c.input, map[string]any{})[0], &data)
		for _, side := range sides {
			side[0].input = data.Bytes()
		}
	}
	return before, sides, err
}

// round times so many calls on each side, and returns the time of one.
func (r *widthRun) round(c widthCase, calls int, clients []widthClient) ([]time.Duration, error) {
	before, sides, err := r.draw(c, calls)
	times := make([]time.Duration, min(len(sides), len(clients)))
	for side := range times {
		if before != nil && err == nil {
			_, err = clients[side](before)
		}
		if err == nil {
			times[side], err = clients[side](sides[side])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", c.name, r.servers[side].name, err)
		}
		times[side] /= time.Duration(calls)
	}
	return times, nil
}

// measure records each side's median time. The first rounds, of which one is through warmers, are
// not counted. They show how many calls fit the budget.
func (r *widthRun) measure(c widthCase, via string, warmers, clients []widthClient) (times []time.Duration, err error) {
	var samples [2][]time.Duration
	var spent time.Duration
	uncounted := 1
	if via == viaSimple && c.before == "" {
		uncounted = 2 // some caches are filled by a second use
	}
	for round, calls := -uncounted, 1; round < r.Rounds && spent < widthPatience; round++ {
		start := time.Now()
		if times, err = r.round(c, calls, warmers); err != nil {
			return nil, err
		}
		took := time.Since(start)
		if warmers = clients; c.before == "" {
			calls = max(int(widthBudget*time.Duration(calls)/took)/r.Rounds, 1)
		}
		for side := 0; side < len(times) && round >= 0; side++ {
			samples[side] = append(samples[side], times[side])
		}
		if round >= 0 {
			spent += took
		}
	}
	for side := range times {
		times[side] = median(samples[side])
	}
	r.results.add(c, r.rows, via, times)
	return times, nil
}

// through measures a case, unless a simple query has said all about it.
func (r *widthRun) through(c widthCase, via string, clients ...widthClient) (err error) {
	if !r.uniform[c.name] {
		_, err = r.measure(c, via, clients, clients)
	}
	return err
}

// throughWire requires both servers to give the same answer, and then times the protocol's three ways.
func (r *widthRun) throughWire() error {
	for _, c := range r.cases {
		for side := range r.sides(c) {
			if err := r.servers[side].exec(c.setUp); err != nil {
				return err
			}
		}
		var answers [2]bytes.Buffer
		var checkers, simple, text, binary []widthClient
		for side, conn := range r.conns {
			checkers = append(checkers, func(statements []widthStatement) (time.Duration, error) {
				answers[side].Reset()
				return timeSteps(statements, func(st widthStatement) (func() error, error) {
					return func() error { return runSimple(conn.PgConn(), st, &answers[side]) }, nil
				})
			})
			simple, text = append(simple, simpleClient(conn)), append(text, preparedClient(conn, pgx.TextFormatCode))
			binary = append(binary, preparedClient(conn, pgx.BinaryFormatCode))
		}
		times, err := r.measure(c, viaSimple, checkers, simple)
		if err != nil {
			return err
		}
		if len(times) == 2 && c.peer == "" && !c.loose && !slices.Equal(sortedLines(&answers[0]), sortedLines(&answers[1])) {
			return fmt.Errorf("%s: dowse answers\n%.500s\nand Postgres\n%.500s", c.name, &answers[0], &answers[1])
		}
		r.uniform[c.name] = slices.Min(times) > widthHeavy && answers[0].Len() < widthSmallAnswer || slices.Max(times) > widthPatience
		if slices.ContainsFunc(r.statements(c.sql, map[string]any{}), func(st widthStatement) bool { return st.sql != "" }) {
			if err := errors.Join(r.through(c, viaText, text...), r.through(c, viaBinary, binary...)); err != nil {
				return err
			}
		}
	}
	return nil
}

func sortedLines(text *bytes.Buffer) []string { return slices.Sorted(strings.Lines(text.String())) }

// throughShell compares dowse sql, on the stopped server's folder, with psql.
func (r *widthRun) throughShell() (err error) {
	dowse := r.servers[0]
	own := exec.Command(dowse.process.Path, "sql", "--data", dowse.dataDir(), "--config", r.config, "--memory", fmt.Sprintf("%dMB", serverMemoryMB))
	if err := dowse.halt(); err != nil || r.rows > modestRows {
		return err
	}
	var clients []widthClient
	for _, cmd := range []*exec.Cmd{own, postgresProgram(r.servers[1], "psql", "-X", "-v", "ON_ERROR_STOP=1")} {
		shell, err := startPeer(cmd)
		if err != nil {
			return err
		}
		defer func() { _ = shell.close() }()
		client := shellClient(shell)
		if _, err := client([]widthStatement{{literal: "SET client_min_messages = error"}}); err != nil {
			return err
		}
		clients = append(clients, client)
	}
	for _, c := range r.cases {
		if c.input == "" {
			if err := r.through(c, viaShell, clients...); err != nil {
				return err
			}
		}
	}
	return nil
}

// throughGo compares the Go API, on the same folder, with pgx. It also counts the bytes that a call allocates.
func (r *widthRun) throughGo() (err error) {
	db, err := engine.Open(engine.Options{Dir: r.servers[0].dataDir(), Memory: serverMemoryMB << 20, Models: map[string]embedding.Config{"letters": r.model}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	embedded := embeddedClient(conn)
	for _, c := range r.cases {
		var allocated uint64
		counting := func(statements []widthStatement) (time.Duration, error) {
			var start, end runtime.MemStats
			runtime.ReadMemStats(&start)
			took, err := embedded(statements)
			runtime.ReadMemStats(&end)
			allocated = end.TotalAlloc - start.TotalAlloc
			return took, err
		}
		err = r.through(c, viaGo, embedded, pgxClient(r.conns[1]))
		// The least of a few calls leaves out caches that fill and work in the background.
		least, start := uint64(1<<63), time.Now()
		for call := 0; err == nil && call < r.Rounds && (call < 2 && c.before == "" || time.Since(start) < widthBudget); call++ {
			_, err = r.round(c, 1, []widthClient{counting})
			least = min(least, allocated)
		}
		if err != nil {
			return err
		}
		r.results.at(c, r.rows).allocated = least
	}
	return nil
}
