package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"dowse/lexical/analysis"
)

// textSet is a corpus and its queries. Every text is already cut into terms,
// with a space between them, so that both engines index the same thing.
type textSet struct {
	name    string
	docs    []string
	queries map[string][]string // by kind: short, long, and, phrase
	large   bool                // one timing of it is long enough to be steady
}

// termsOf returns the terms that the analyzer requires of text, leaving out any
// that splitting the result again would not give back.
func termsOf(analyzer, simple *analysis.Analyzer, t *analysis.Tokens, text string, mode analysis.Mode) string {
	analyzer.Analyze(t, text, mode)
	var terms []string
	for _, tok := range t.Terms {
		if !tok.Extra {
			terms = append(terms, string(t.Term(&tok)))
		}
	}
	kept := terms[:0]
	for _, term := range terms {
		if simple.Analyze(t, term, analysis.Document); len(t.Terms) == 1 && string(t.Term(&t.Terms[0])) == term {
			kept = append(kept, term)
		}
	}
	return strings.Join(kept, " ")
}

func englishTerms(text string) string {
	const longest = 64 // both engines treat far longer terms specially
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	for i, word := range words {
		words[i] = word[:min(len(word), longest)]
	}
	return strings.Join(words, " ")
}

// withTextFile opens a file, unzipping it if its name ends in z.
func withTextFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	var r io.Reader = file
	if strings.HasSuffix(path, "z") {
		r, err = gzip.NewReader(file)
	}
	if err == nil {
		err = read(r)
	}
	return errors.Join(err, file.Close())
}

// textRecord has the fields of all the JSON Lines files that the suite reads.
type textRecord struct {
	ID                         string `json:"_id"`
	Title, Text, Query, Review string
	Tags                       []string
}

func eachTextRecord(path string, visit func(textRecord)) error {
	return withTextFile(path, func(r io.Reader) error {
		for decoder := json.NewDecoder(r); decoder.More(); {
			var record textRecord
			if err := decoder.Decode(&record); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			visit(record)
		}
		return nil
	})
}

// loadGCIDE makes each paragraph of the dictionary a document.
func loadGCIDE(h *harness) (*textSet, error) {
	const path = "/usr/share/dictd/gcide.dict.dz"
	if err := aptInstall(path, "dict-gcide"); err != nil {
		return nil, err
	}
	set := &textSet{name: "gcide", queries: map[string][]string{}}
	err := withTextFile(path, func(r io.Reader) error {
		text, err := io.ReadAll(r)
		for _, paragraph := range regexp.MustCompile(`\n\s*\n`).Split(string(text), -1) {
			if terms := englishTerms(paragraph); terms != "" {
				set.docs = append(set.docs, terms)
			}
		}
		return err
	})
	kinds := map[string]string{"union": "short", "intersection": "and", "phrase": "phrase"}
	return set, errors.Join(err,
		eachTextRecord(filepath.Join(h.Data, "en-aol-queries", "queries.txt"), func(r textRecord) {
			if kind, ok := kinds[r.Tags[0]]; ok {
				set.queries[kind] = append(set.queries[kind], englishTerms(r.Query))
			}
		}),
		eachTextRecord(filepath.Join(h.Data, "en-scifact", "queries.jsonl"), func(r textRecord) {
			set.queries["long"] = append(set.queries["long"], englishTerms(r.Text))
		}))
}

// loadEnlargedGCIDE makes a million documents of one to ten random paragraphs.
func loadEnlargedGCIDE(h *harness) (*textSet, error) {
	set, err := loadGCIDE(h)
	if err != nil {
		return nil, err
	}
	rng, docs := rand.New(rand.NewPCG(1, 1)), make([]string, 1_000_000)
	for i := range docs {
		paragraphs := make([]string, 1+rng.IntN(10))
		for j := range paragraphs {
			paragraphs[j] = set.docs[rng.IntN(len(set.docs))]
		}
		docs[i] = strings.Join(paragraphs, " ")
	}
	set.name, set.docs, set.large = "gcide-1m", docs, true
	return set, nil
}

func loadReviews(h *harness) (reviews []string, err error) {
	for i := 1; i <= 3 && err == nil; i++ {
		path := filepath.Join(h.Data, "nsmc", fmt.Sprintf("reviews-%d.jsonl.gz", i))
		err = eachTextRecord(path, func(r textRecord) { reviews = append(reviews, r.Review) })
	}
	return reviews, err
}

// loadNSMC has reviews as morphemes. Its long queries are TyDi QA's questions;
// the others are the first two or three morphemes of some reviews.
func loadNSMC(h *harness) (*textSet, error) {
	const queries = 300
	auto, err := analysis.New(analysis.Default, analysis.Options{})
	simple, simpleErr := analysis.New("simple", analysis.Options{})
	if err = errors.Join(err, simpleErr); err != nil {
		return nil, err
	}
	var t analysis.Tokens
	set := &textSet{name: "nsmc"}
	if set.docs, err = loadReviews(h); err != nil {
		return nil, err
	}
	for i, review := range set.docs {
		set.docs[i] = termsOf(auto, simple, &t, review, analysis.Document)
	}
	var short, long []string
	for rng := rand.New(rand.NewPCG(1, 1)); len(short) < queries; {
		if terms, n := strings.Fields(set.docs[rng.IntN(len(set.docs))]), 2+rng.IntN(2); len(terms) >= n {
			short = append(short, strings.Join(terms[:n], " "))
		}
	}
	err = eachTextRecord(filepath.Join(h.Data, "ko-tydiqa", "queries.jsonl"), func(r textRecord) {
		if terms := termsOf(auto, simple, &t, r.Text, analysis.Query); terms != "" && len(long) < queries {
			long = append(long, terms)
		}
	})
	set.queries = map[string][]string{"short": short, "and": short, "phrase": short, "long": long}
	return set, err
}
