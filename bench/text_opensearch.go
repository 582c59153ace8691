package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// openSearch is one node on the loopback address, reached on one kept-alive connection.
type openSearch struct {
	*server
	client http.Client
	answer bytes.Buffer
	warm   bool
}

func startOpenSearch(h *harness) (*openSearch, error) {
	home, java, err := installOpenSearch(h)
	if err != nil {
		return nil, err
	}
	s, err := newServer("OpenSearch", "", "")
	if err != nil {
		return nil, err
	}
	o := &openSearch{server: s, client: http.Client{Transport: &http.Transport{DisableCompression: true}}}
	o.url = "http://127.0.0.1:" + s.port
	if err := o.launch(h, home, java); err != nil {
		return nil, errors.Join(fmt.Errorf("starting OpenSearch: %w", err), o.stop())
	}
	return o, nil
}

func (o *openSearch) launch(h *harness, home, java string) error {
	config := filepath.Join(o.dir, "config")
	err := errors.Join(os.CopyFS(config, os.DirFS(filepath.Join(home, "config"))), os.MkdirAll(filepath.Join(home, "plugins"), 0o755))
	_, user := h.unprivileged()
	if user.Credential != nil {
		for _, dir := range []string{o.dir, config, filepath.Join(home, "logs")} {
			err = errors.Join(err, os.Chown(dir, nobody, nobody))
		}
	}
	if err != nil {
		return err
	}
	process := exec.Command(filepath.Join(home, "bin", "opensearch"), "--quiet")
	for _, setting := range []string{
		"discovery.type=single-node", "network.host=127.0.0.1", "http.port=" + o.port, "transport.port=0",
		"path.data=" + o.dataDir(), "path.logs=" + filepath.Join(o.dir, "logs"),
		"cluster.routing.allocation.disk.threshold_enabled=false",
	} {
		process.Args = append(process.Args, "-E"+setting)
	}
	process.Dir, process.SysProcAttr, process.Stderr = o.dir, user, os.Stderr
	process.Env = append(os.Environ(), "OPENSEARCH_JAVA_HOME="+java, "OPENSEARCH_PATH_CONF="+config,
		"OPENSEARCH_TMPDIR="+o.dir, "OPENSEARCH_JAVA_OPTS=-Xms2g -Xmx2g")
	if err := process.Start(); err != nil {
		return err
	}
	o.process = process
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if err := o.send("GET", "/_cluster/health?wait_for_status=green", nil); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (o *openSearch) stop() error {
	if o.process != nil {
		_ = o.process.Process.Kill() // its data is about to be deleted
		_ = o.process.Wait()         // which reports the kill
		o.process = nil
	}
	return o.server.stop()
}

// send leaves the response's body in o.answer.
func (o *openSearch) send(method, path string, body []byte) error {
	request, err := http.NewRequest(method, o.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := o.client.Do(request)
	if err != nil {
		return err
	}
	o.answer.Reset()
	_, err = io.Copy(&o.answer, response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s", method, path, &o.answer)
	}
	return errors.Join(err, response.Body.Close())
}

// load makes one shard of one segment, which holds only what the searches read.
func (o *openSearch) load(docs []string) error {
	err := o.send("PUT", "/docs", []byte(`{
		"settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1,
			"index.requests.cache.enable": false, "index.translog.durability": "async"},
		"mappings": {"_source": {"enabled": false, "recovery_source_enabled": false},
			"properties": {"id": {"type": "integer"}, "body": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"}}}}`))
	if err == nil {
		err = o.bulk(bulkRequests(docs), 1)
	}
	for _, step := range []string{"_refresh", "_forcemerge?max_num_segments=1", "_refresh"} {
		if err == nil {
			err = o.send("POST", "/docs/"+step, nil)
		}
	}
	return err
}

func appendDocument(dst []byte, id int, text string) []byte {
	return fmt.Appendf(dst, "{\"id\":%d,\"body\":%s}\n", id, jsonString(text))
}

// bulkRequests makes each request when it is asked for.
func bulkRequests(docs []string) iter.Seq[[]byte] {
	const batch = 10_000
	return func(yield func([]byte) bool) {
		for from, more := 0, true; from < len(docs) && more; from += batch {
			var body []byte
			for id := from; id < min(from+batch, len(docs)); id++ {
				body = appendDocument(append(body, "{\"index\":{}}\n"...), id, docs[id])
			}
			more = yield(body)
		}
	}
}

// bulk sends requests from some clients at once.
func (o *openSearch) bulk(requests iter.Seq[[]byte], clients int) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for body := range requests {
		group.Go(func() error {
			return (&openSearch{server: o.server, client: o.client}).send("POST", "/docs/_bulk?filter_path=errors", body)
		})
	}
	return group.Wait()
}

func (o *openSearch) drop() error { return o.send("DELETE", "/docs", nil) }

func jsonString(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}

// search takes ids from doc values, which is quicker than reading _id, and counts no total.
func (o *openSearch) search(query string, k int) error {
	return o.send("POST", "/docs/_search", fmt.Appendf(nil,
		`{"size":%d,"track_total_hits":false,"stored_fields":"_none_","docvalue_fields":["id"],"query":{"match":{"body":%s}}}`, k, jsonString(query)))
}

// compareWithOpenSearch times OpenSearch only up to receiving its JSON, unparsed.
func (w *wireRun) compareWithOpenSearch() error {
	fmt.Printf("\n%s through SQL, against OpenSearch over HTTP\n", w.set.name)
	// Java compiles the code once, and then has only to adjust it to other data.
	o, warmUp := w.openSearch, 30*time.Second
	if o.warm {
		warmUp = cacheWarmUp
	}
	o.warm = true
	theirs := func(cell textCell) func() (time.Duration, error) {
		return timeEach(w.set.queries[cell.kind], func(query string) error { return o.search(query, cell.k) })
	}
	for _, query := range slices.Concat(w.set.queries["short"], w.set.queries["long"]) {
		if err := w.checkScores(o, query); err != nil {
			return err
		}
	}
	ours := func(cell textCell) func() (time.Duration, error) {
		return timeSQL(w.conn, matchSQL("id", "docs", cell.k), w.set.queries[cell.kind])
	}
	if err := errors.Join(cycleCells(theirs, warmUp), cycleCells(ours, cacheWarmUp)); err != nil {
		return err
	}
	for _, cell := range rankedCells {
		if err := w.compare(cell, 5, ours(cell), theirs(cell)); err != nil {
			return err
		}
	}
	return nil
}

// cacheWarmUp is how long each server has to fill its caches from a new data set.
const cacheWarmUp = 5 * time.Second

// cycleCells runs one side's searches of every cell in turn, for some time.
func cycleCells(side func(textCell) func() (time.Duration, error), during time.Duration) (err error) {
	for i, start := 0, time.Now(); time.Since(start) < during && err == nil; i++ {
		_, err = side(rankedCells[i%len(rankedCells)])()
	}
	return err
}

// checkScores compares scores, since OpenSearch's merges may reorder tied rows.
func (w *wireRun) checkScores(o *openSearch, query string) error {
	var answer struct {
		Hits struct {
			Hits []struct {
				Score float32 `json:"_score"`
			}
		}
	}
	if err := o.search(query, 10); err != nil {
		return err
	}
	rows, _ := w.conn.Query(context.Background(), matchSQL("score::real", "docs", 10), query) // rows carry the error
	ours, err := pgx.CollectRows(rows, pgx.RowTo[float32])
	if err := errors.Join(err, json.Unmarshal(o.answer.Bytes(), &answer)); err != nil {
		return err
	}
	var theirs []float32
	for _, hit := range answer.Hits.Hits {
		theirs = append(theirs, hit.Score)
	}
	if !slices.Equal(ours, theirs) {
		return fmt.Errorf("scores differ for %q:\ndowse      %v\nOpenSearch %v", query, ours, theirs)
	}
	return nil
}
