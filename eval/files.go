package eval

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"maps"
	"math"
	"strconv"
	"strings"

	"dowse/internal/lazy"
)

var (
	queryID   = column{"query-id", "qid", "_id", "topic-id", "num", "number", "topic"}
	queryText = column{"text", "query", "query-text", "question", "title"}

	judgedQuery = column{"query-id", "qid", "topic-id", "topic", "query"}
	judgedDoc   = column{"corpus-id", "doc-id", "docno", "document-id", "document", "doc", "pid", "passage-id"}
	judgedGrade = column{"score", "relevance", "rel", "grade", "label", "rating", "judgement", "judgment"}

	queryLayout = layout{
		required: []column{queryID, queryText},
		unnamed:  map[int][]string{2: {"qid", "text"}},
	}
	judgementLayout = layout{
		required: []column{judgedQuery, judgedDoc, judgedGrade},
		unnamed:  map[int][]string{3: {"qid", "doc", "grade"}, 4: {"qid", "iteration", "doc", "grade"}},
	}
)

// Query is one line of a queries file.
type Query struct {
	ID string
	// fields are what a search's @names stand for.
	fields map[string]string
}

// nullField is the value of a field that is NULL. No SQL text has a zero byte.
const nullField = "\x00"

// Set gives the query a field, as SQL would write its value.
func (q Query) Set(name, value string) { q.fields[fieldName(name)] = value }

// ReadQueries reads JSON Lines as BEIR has them, a table, or TREC topics.
func ReadQueries(path string) (queries []Query, err error) {
	places := map[string]int{}
	err = eachRecord(path, queryLayout, func(r record) error {
		id, err := r.get(queryID)
		if err != nil {
			return err
		}
		if text, err := r.get(queryText); err == nil {
			r.fields["text"] = text
		}
		r.fields["id"] = id
		if i, seen := places[id]; !seen {
			places[id], queries = len(queries), append(queries, Query{id, r.fields})
		} else if !maps.Equal(queries[i].fields, r.fields) {
			return fmt.Errorf("line %d gives the id %q to a second query", r.line, id)
		}
		return nil
	})
	return queries, err
}

// ReadJudgements reads a table as BEIR or TREC has it, or JSON Lines. It
// returns the grades by query.
func ReadJudgements(path string) (map[string]Grades, error) {
	all := map[string]Grades{}
	return all, eachRecord(path, judgementLayout, func(r record) error {
		query, noQuery := r.get(judgedQuery)
		doc, noDoc := r.get(judgedDoc)
		written, noGrade := r.get(judgedGrade)
		if err := cmp.Or(noQuery, noDoc, noGrade); err != nil {
			return err
		}
		number, err := strconv.ParseFloat(strings.Replace(written, ",", ".", 1), 64)
		if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
			return fmt.Errorf("line %d: the grade %q is not a whole number", r.line, written)
		}
		if all[query] == nil {
			all[query] = Grades{}
		}
		if earlier, seen := all[query][doc]; seen && earlier != int(number) {
			return fmt.Errorf("line %d: query %q has document %q with two grades, %d and %s", r.line, query, doc, earlier, written)
		}
		all[query][doc] = int(number)
		return nil
	})
}

func eachRecord(path string, table layout, visit func(record) error) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	var records []record
	switch {
	case isJSON(text):
		records, err = jsonRecords(text)
	case strings.HasPrefix(strings.TrimSpace(text), "<") && topicStart().MatchString(text):
		records = topicRecords(text)
	default:
		records, err = table.records(text)
	}
	if err == nil && len(records) == 0 {
		err = errors.New("the file has no rows")
	}
	for i := 0; i < len(records) && err == nil; i++ {
		err = visit(records[i])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// TREC's topics are SGML whose tags need not close, or later XML.
var (
	topicStart = lazy.Regexp(`(?i)<top(?:ic)?(?:\s+number="([^"]*)")?(?:\s[^>]*)?>`)
	topicField = lazy.Regexp(`(?i)<([a-z_]+)(?:\s[^>]*)?>\s*(?:(?:number|topic|description|narrative):)?((?:[^<]|<[^a-z/])*)`)
)

func topicRecords(text string) (records []record) {
	starts := append(topicStart().FindAllStringSubmatchIndex(text, -1), []int{len(text)})
	line, counted := 1, 0
	for i, start := range starts[:len(starts)-1] {
		line, counted = line+strings.Count(text[counted:start[0]], "\n"), start[0]
		r := record{line, map[string]string{}}
		if start[2] >= 0 {
			r.fields["num"] = text[start[2]:start[3]]
		}
		for _, field := range topicField().FindAllStringSubmatch(text[start[1]:starts[i+1][0]], -1) {
			r.fields[fieldName(field[1])] = html.UnescapeString(strings.Join(strings.Fields(field[2]), " "))
		}
		// Topic 051 is judged as 51.
		if number, err := strconv.Atoi(r.fields["num"]); err == nil {
			r.fields["num"] = strconv.Itoa(number)
		}
		records = append(records, r)
	}
	return records
}

var searchName = lazy.Regexp(`(?im)^[ \t]*--[ \t]*name:(.*)$`)

// ReadSearches reads SQL in which a line such as "-- name: bm25" begins each search.
func ReadSearches(path string) ([]Named, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	names, bodies := searchName().FindAllStringSubmatch(text, -1), searchName().Split(text, -1)
	for line := range strings.Lines(bodies[0]) {
		if line = strings.TrimSpace(line); names == nil || line != "" && !strings.HasPrefix(line, "--") {
			return nil, fmt.Errorf(`%s: begin each search with a line such as "-- name: bm25"`, path)
		}
	}
	searches := make([]Named, len(names))
	for i, name := range names {
		if err := searches[i].UnmarshalText([]byte(name[1] + "=" + bodies[i+1])); err != nil {
			return nil, fmt.Errorf("%s: %q needs a name of one word, and SQL after it", path, strings.TrimSpace(name[0]))
		}
	}
	return searches, nil
}
