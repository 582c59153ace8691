package tsearch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
)

// HeadlineOptions are the options of ts_headline.
type HeadlineOptions struct {
	startSel, stopSel, delimiter                string
	minWords, maxWords, shortWord, maxFragments int
	highlightAll                                bool
}

var optionPattern = lazy.Regexp(`^[\s,]*(\w+)\s*=\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|([^\s,]+))[\s,]*`)

// ParseHeadlineOptions reads a list of name=value.
func ParseHeadlineOptions(text string) (HeadlineOptions, error) {
	o := HeadlineOptions{startSel: "<b>", stopSel: "</b>", delimiter: " ... ", minWords: 15, maxWords: 35, shortWord: 3}
	texts := map[string]*string{"startsel": &o.startSel, "stopsel": &o.stopSel, "fragmentdelimiter": &o.delimiter}
	numbers := map[string]*int{"minwords": &o.minWords, "maxwords": &o.maxWords, "shortword": &o.shortWord, "maxfragments": &o.maxFragments}
	invalid := func(format string, args ...any) (HeadlineOptions, error) {
		return o, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
	}
	for rest := strings.TrimSpace(text); rest != ""; {
		m := optionPattern().FindStringSubmatch(rest)
		if m == nil {
			return o, sqlerr.New(sqlerr.SyntaxError, `invalid parameter list format: "%s"`, text)
		}
		rest = rest[len(m[0]):]
		name, value := strings.ToLower(m[1]), strings.ReplaceAll(m[2], `""`, `"`)+strings.ReplaceAll(m[3], "''", "'")+m[4]
		switch {
		case len(value) > maxLexemeBytes:
			return invalid(`value for "%s" is too long`, m[1])
		case texts[name] != nil:
			*texts[name] = value
		case numbers[name] != nil:
			n, err := strconv.ParseInt(value, 10, 32)
			if err != nil {
				return o, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type integer: "%s"`, value)
			}
			*numbers[name] = int(n)
		case name == "highlightall":
			o.highlightAll = slices.Contains([]string{"1", "on", "true", "t", "y", "yes"}, strings.ToLower(value))
		default:
			return invalid(`unrecognized headline parameter: "%s"`, m[1])
		}
	}
	switch {
	case o.highlightAll:
	case o.minWords >= o.maxWords:
		return invalid("MinWords must be less than MaxWords")
	case o.minWords <= 0:
		return invalid("MinWords must be positive")
	case o.shortWord < 0:
		return invalid("ShortWord must be >= 0")
	case o.maxFragments < 0:
		return invalid("MaxFragments must be >= 0")
	}
	return o, nil
}

// Growth returns the most bytes that the options add for each word shown.
func (o HeadlineOptions) Growth() int { return len(o.startSel) + len(o.stopSel) + len(o.delimiter) }

// excerpt is a range of a text's words, both ends included.
type excerpt struct {
	first, last int
	hits        int
}

type headline struct {
	HeadlineOptions
	text   string
	words  []token
	markup []token
	marks  []lexeme // the hits' bytes, in order
	isHit  []bool   // by word
}

// Headline is ts_headline. As in Postgres, the text is not escaped.
func (c *Config) Headline(text string, q *Query, o HeadlineOptions) string {
	h := headline{HeadlineOptions: o, text: text}
	for t := range tokens(text, c.analyzer != nil) {
		if t.kind != markupToken && !t.compound {
			h.words = append(h.words, t)
		} else if text[t.start] == '<' && !o.highlightAll {
			h.markup = append(h.markup, t)
		}
	}
	var out strings.Builder
	covers := h.findCovers(c, q)
	switch {
	case o.highlightAll || len(h.words) == 0:
		h.write(&out, 0, len(text))
	case len(covers) == 0:
		h.writeWords(&out, excerpt{last: o.minWords - 1})
	case o.maxFragments == 0:
		h.writeWords(&out, h.bestExcerpt(covers))
	default:
		for i, f := range h.bestFragments(covers) {
			if i > 0 {
				out.WriteString(o.delimiter)
			}
			h.write(&out, h.words[f.first].start, h.words[f.last].end)
		}
	}
	return out.String()
}

// findCovers marks the hits, and returns the shortest excerpts that satisfy the query.
func (h *headline) findCovers(c *Config, q *Query) (covers []excerpt) {
	l := lexers.Get().(*lexer)
	defer lexers.Put(l)
	var m Matcher
	operands := q.appendOperands(nil)
	h.isHit = make([]bool, len(h.words))
	for _, x := range l.analyze(c, h.text) {
		i := slices.IndexFunc(operands, func(operand *Query) bool { return operand.names(x.text) })
		if i < 0 {
			continue
		}
		word, _ := slices.BinarySearchFunc(h.words, x.start+1, func(t token, at int) int { return t.end - at })
		if word == len(h.words) {
			continue
		}
		// A text has no weights, so the hit takes one that the operand wants.
		position := positionOf(x.place, 3)
		for !operands[i].wants(position) {
			position -= 1 << 14
		}
		m.covers.hits = append(m.covers.hits, hit{x.text, x.place, position, word})
		if !x.compound {
			h.marks, h.isHit[word] = append(h.marks, x), true
		}
	}
	slices.SortStableFunc(h.marks, func(a, b lexeme) int { return a.start - b.start })
	m.covers.reset(m.covers.hits[:min(len(m.covers.hits), maxHeadlineHits)])
	for lo, hi := m.nextCover(q, 0); lo < hi; lo, hi = m.nextCover(q, lo+1) {
		first, last := m.covers.hits[lo].index, m.covers.hits[hi-1].index
		covers = append(covers, excerpt{first: first, last: max(first, last)})
	}
	return covers
}

// maxHeadlineHits bounds the search for covers, whose time grows as its square.
const maxHeadlineHits = 4096

// isPoorEnd reports whether an excerpt should rather not start or end at a word.
func (h *headline) isPoorEnd(word int) bool {
	t := h.words[word]
	return !h.isHit[word] && (t.end-t.start <= h.shortWord || strings.Trim(h.text[t.start:t.end], "0123456789.+-") == "")
}

func (h *headline) counted(e excerpt) excerpt {
	for _, isHit := range h.isHit[e.first : e.last+1] {
		if isHit {
			e.hits++
		}
	}
	return e
}

// bestExcerpt stretches each cover to MinWords, forward first, and prefers one
// that is whole, then one with more hits, then one that ends well.
func (h *headline) bestExcerpt(covers []excerpt) (best excerpt) {
	bestScore := -1
	for _, cover := range covers {
		e := excerpt{first: cover.first, last: min(cover.last, cover.first+h.maxWords-1)}
		size := func() int { return e.last - e.first + 1 }
		for e.last < cover.last && size() > h.minWords && h.isPoorEnd(e.last) {
			e.last--
		}
		for e.last >= cover.last && e.last+1 < len(h.words) && size() < h.maxWords && (size() < h.minWords || h.isPoorEnd(e.last)) {
			e.last++
		}
		for short := size() < h.minWords; short && e.first > 0 && size() < h.maxWords && (size() < h.minWords || h.isPoorEnd(e.first)); {
			e.first--
		}
		e = h.counted(e)
		score := 2 * e.hits
		if e.last >= cover.last {
			score += 2 * (len(h.words) + 1)
		}
		if !h.isPoorEnd(e.last) && (size() >= h.minWords && e.first == cover.first || h.words[e.last].end == len(h.text)) {
			score++
		}
		if score > bestScore {
			best, bestScore = e, score
		}
	}
	return best
}

// bestFragments takes the covers with the most hits, each in the middle of up to MaxWords.
func (h *headline) bestFragments(covers []excerpt) (chosen []excerpt) {
	for i, cover := range covers {
		covers[i] = h.counted(excerpt{first: cover.first, last: min(cover.last, cover.first+h.maxWords-1)})
	}
	slices.SortStableFunc(covers, func(a, b excerpt) int { return cmp.Or(b.hits-a.hits, (a.last-a.first)-(b.last-b.first)) })
	shown := make([]bool, len(h.words))
	for _, cover := range covers {
		if len(chosen) == h.maxFragments || slices.Contains(shown[cover.first:cover.last+1], true) {
			continue
		}
		e := cover
		for room := (h.maxWords - (e.last - e.first + 1)) / 2; room > 0 && e.first > 0 && !shown[e.first-1]; room-- {
			e.first--
		}
		for e.first < cover.first && h.isPoorEnd(e.first) {
			e.first++
		}
		for e.last-e.first+1 < h.maxWords && e.last+1 < len(h.words) && !shown[e.last+1] {
			e.last++
		}
		for e.last > cover.last && h.isPoorEnd(e.last) {
			e.last--
		}
		for word := e.first; word <= e.last; word++ {
			shown[word] = true
		}
		chosen = append(chosen, e)
	}
	slices.SortFunc(chosen, func(a, b excerpt) int { return a.first - b.first })
	return chosen
}

// writeWords keeps what lies beyond the text's first or last word, if the
// excerpt stopped there for want of more.
func (h *headline) writeWords(out *strings.Builder, e excerpt) {
	start, end := h.words[e.first].start, len(h.text)
	short := min(e.last+1, len(h.words))-e.first < h.minWords
	if e.first == 0 && (short || !h.isHit[0]) {
		start = 0
	}
	if !short && (e.last+1 < len(h.words) || !h.isPoorEnd(e.last) && (h.isHit[e.first] || e.first == 0 && len(h.marks) == 0)) {
		end = h.words[e.last].end
	}
	h.write(out, start, end)
}

// write copies a range of the text, with hits marked and each tag made a space.
func (h *headline) write(out *strings.Builder, at, end int) {
	copyTo := func(limit int) {
		for ; len(h.markup) > 0 && h.markup[0].start < limit; h.markup = h.markup[1:] {
			if tag := h.markup[0]; tag.start >= at {
				out.WriteString(h.text[at:tag.start] + " ")
				at = tag.end
			}
		}
		out.WriteString(h.text[at:limit])
		at = limit
	}
	for ; len(h.marks) > 0 && h.marks[0].end <= end; h.marks = h.marks[1:] {
		if mark := h.marks[0]; mark.start >= at && mark.start < mark.end {
			copyTo(mark.start)
			out.WriteString(h.startSel + h.text[at:mark.end] + h.stopSel)
			at = mark.end
		}
	}
	copyTo(end)
}
