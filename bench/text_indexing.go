package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"dowse/lexical"
	"dowse/lexical/analysis"
)

// timeIndexing analyses and encodes documents on one thread.
func timeIndexing(analyzer *analysis.Analyzer, docs []string) (enc lexical.Encoded, took time.Duration, err error) {
	took, err = threadTime(func() (err error) {
		var t analysis.Tokens
		builder := lexical.NewBuilder(true)
		for _, doc := range docs {
			analyzer.Analyze(&t, doc, analysis.Document)
			builder.Add(&t, t.Terms)
		}
		enc, err = lexical.Encode(builder)
		return err
	})
	return enc, took, err
}

// compareIndexing times indexing with positions, as the server does it.
func (r *textRun) compareIndexing() error {
	corpus, err := r.lucene.writeLines("corpus", r.set.docs)
	if err != nil {
		return err
	}
	// This run also warms up Lucene's indexer.
	_, theirPostings, err := r.lucene.timed("index\t%s\t%s\tfalse", corpus, r.lucene.indexDir(false))
	if err != nil {
		return err
	}
	var enc lexical.Encoded
	var theirTotal int
	rounds := 3 // a run is long enough to be steady
	if r.set.large {
		rounds = 1
	}
	times, err := r.h.capped(rounds).interleave(func() (took time.Duration, err error) {
		enc, took, err = timeIndexing(r.analyzer, r.set.docs)
		return took, err
	}, func() (took time.Duration, err error) {
		took, theirTotal, err = r.lucene.timed("index\t%s\t%s\ttrue", corpus, r.lucene.indexDir(true))
		return took, err
	})
	if err != nil {
		return err
	}
	r.h.faster("indexing", times[0], times[1], 1.5)
	size := func(what string, ours, theirs int) {
		r.h.atMost(fmt.Sprintf("%s (%.1f MB against %.1f)", what, float64(ours)/1e6, float64(theirs)/1e6),
			float64(ours)/float64(theirs), 1.3, "x")
	}
	size("size without positions", len(enc.Postings), theirPostings)
	size("size with positions", len(enc.Postings)+len(enc.Positions), theirTotal)
	r.segment, err = lexical.Open(enc)
	return err
}

// compareWithNori indexes raw Korean reviews. Each round takes reviews of its
// own, so that dowse's cache of words gains nothing from repetition. The Nori is
// Debian's, from Lucene 8: conda-forge's OpenSearch has none.
func compareWithNori(h *harness) error {
	const folder = "/usr/share/java"
	if err := aptInstall(filepath.Join(folder, "lucene-analyzers-nori-8.7.0.jar"), "liblucene8-java"); err != nil {
		return err
	}
	var jars []string
	for _, name := range []string{"core", "analyzers-common", "analyzers-nori"} {
		jars = append(jars, filepath.Join(folder, "lucene-"+name+"-8.7.0.jar"))
	}
	auto, err := analysis.New(analysis.Default, analysis.Options{})
	if err != nil {
		return err
	}
	reviews, err := loadReviews(h)
	if err != nil {
		return err
	}
	shares, oneLine := make([][]string, h.Rounds+1), strings.NewReplacer("\n", " ", "\r", " ")
	for i, review := range reviews {
		shares[i%len(shares)] = append(shares[i%len(shares)], oneLine.Replace(review))
	}
	fmt.Printf("\nnsmc: %d reviews a round, against Lucene 8 with Nori\n", len(shares[0]))
	return withLucene(h, "Nori.java", jars, func(l *lucene) error {
		ours, theirs := shares, shares
		times, err := h.warmThenInterleave(func() (time.Duration, error) {
			_, took, err := timeIndexing(auto, ours[0])
			ours = ours[1:]
			return took, err
		}, func() (time.Duration, error) {
			corpus, err := l.writeLines("corpus", theirs[0])
			if theirs = theirs[1:]; err != nil {
				return 0, err
			}
			took, _, err := l.timed("index\t%s\t%s\ttrue", corpus, l.indexDir(true))
			return took, err
		})
		if err == nil {
			h.faster("Korean indexing", times[0], times[1], 2)
		}
		return err
	})
}
