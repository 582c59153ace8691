package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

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
	theirs := func(cell textCell) timer {
		return timeEach(w.set.queries[cell.kind], func(query string) error { return o.search(query, cell.k) })
	}
	for _, query := range slices.Concat(w.set.queries["short"], w.set.queries["long"]) {
		if err := w.checkScores(o, query); err != nil {
			return err
		}
	}
	ours := func(cell textCell) timer {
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
func cycleCells(side func(textCell) timer, during time.Duration) (err error) {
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
