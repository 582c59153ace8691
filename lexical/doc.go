// Package lexical is an inverted index with BM25 ranking.
//
// Documents are numbered by ordinals. A Builder turns one field's documents
// into an immutable Segment, a Buffer holds those that are still arriving, and
// Merge joins both kinds into a new segment. A Searcher runs a Query over any
// number of them as if they were one.
//
// Scores are Lucene's, bit for bit, and depend only on the live documents: not
// on how they are divided into segments, nor on what has been deleted. Pruning
// never changes a result. Ties go to the lower row id.
//
// Start with Searcher in search.go, then maxscore.go. The stored format is in
// segment.go, dictionary.go, postings.go and positions.go.
package lexical
