package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dowse/sql/parser"
)

const (
	maxRows       = 100
	maxQueryBytes = 64 << 10
	// maxValues and maxValueLength bound the unsearched columns shown with a row.
	maxValues, maxValueLength = 12, 200
	maxTextLength             = 2000
)

// searchRequest is the page's form. What it leaves out gets SQL's default.
type searchRequest struct {
	tableRequest
	Text   string `json:"text"`
	Filter string `json:"filter"`
	Limit  int    `json:"limit"`

	Columns []struct {
		Name  string   `json:"name"`
		Boost *float64 `json:"boost"`
	} `json:"columns"`
	Operator  string   `json:"operator"`
	Syntax    string   `json:"syntax"`
	Fuzziness string   `json:"fuzziness"`
	Combine   string   `json:"combine"`
	K1        *float64 `json:"k1"`
	B         *float64 `json:"b"`

	// The query vector for VectorColumn is Vector, or else that of the row whose
	// key is LikeRow, or else Model's for Text.
	VectorColumn  string   `json:"vectorColumn"`
	Vector        string   `json:"vector"`
	LikeRow       []string `json:"likeRow"`
	Model         string   `json:"model"`
	K             int      `json:"k"`
	NumCandidates *int     `json:"numCandidates"`
	Metric        string   `json:"metric"`
	Strategy      string   `json:"strategy"`

	// Normalization makes the fusion WEIGHTED. Without it, it is RRF.
	Normalization string      `json:"normalization"`
	Weights       *[2]float64 `json:"weights"`
	RankConstant  *float64    `json:"rankConstant"`
	Window        *int        `json:"window"`
}

// statements writes the SQL of a request.
type statements struct {
	searchRequest
	table  *table
	texts  []*field
	vector *field   // nil if none is chosen
	values []string // the other columns to show
	where  string
}

func newStatements(t *table, request searchRequest) (s *statements, err error) {
	s = &statements{searchRequest: request, table: t}
	s.Text, s.Vector = strings.TrimSpace(s.Text), strings.TrimSpace(s.Vector)
	switch {
	case s.Limit < 1 || s.Limit > maxRows:
		return nil, fmt.Errorf("the console shows 1 to %d rows, not %d", maxRows, s.Limit)
	case len(s.Text) > maxQueryBytes || len(s.Filter) > maxQueryBytes:
		return nil, fmt.Errorf("the query or the filter is larger than %d kB, the most that the console takes", maxQueryBytes>>10)
	case len(s.Columns) > len(t.Fields):
		return nil, fmt.Errorf("%s has only %d columns", t.Name, len(t.Fields))
	case len(s.LikeRow) > 0 && len(s.LikeRow) != len(t.Key):
		return nil, fmt.Errorf("the key of %s has %d columns, not %d", t.Name, len(t.Key), len(s.LikeRow))
	case strings.ContainsRune(fmt.Sprint(request), 0):
		return nil, errors.New("SQL text cannot hold a zero byte")
	}
	for _, column := range s.Columns {
		f, err := t.searchable(column.Name, "text")
		if err != nil {
			return nil, err
		}
		s.texts = append(s.texts, f)
	}
	if s.VectorColumn != "" {
		if s.vector, err = t.searchable(s.VectorColumn, "vector"); err != nil {
			return nil, err
		}
		// The server cannot check this, as it is sent the vector as a parameter.
		if own := s.vector.Model; own != "" && s.Model != "" && s.Model != own {
			return nil, fmt.Errorf("column %s is embedded by model %q, not by %q: reload the page", s.vector.Name, own, s.Model)
		}
	}
	for _, f := range t.Fields {
		if f.Kind != "vector" && f.Type != "tsvector" && !f.isExpression && len(s.values) < maxValues &&
			!slices.Contains(s.texts, f) && !slices.Contains(t.Key, f.Name) {
			s.values = append(s.values, f.Name)
		}
	}
	if filter := strings.TrimSpace(s.Filter); filter != "" {
		if filter, err = parser.Parenthesize(filter); err != nil {
			f := failureOf(err)
			f.Message, f.Hint = "in the filter: "+f.Message, "A filter is one condition, as it would follow WHERE."
			return nil, f
		}
		s.where = "\nWHERE " + filter
	}
	return s, nil
}

// word and number spell a named argument, or nothing if it has no value.
func word(name, value string) string {
	if value == "" {
		return ""
	}
	return ", " + name + " => " + parser.QuoteString(value)
}

func number[T int | float64](name string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(", %s => %v", name, *value)
}

// column qualifies a column whose name a search function's own columns share.
func (s *statements) column(name string) string {
	if slices.Contains([]string{"score", "rank", "distance", "ranks", "scores", "explanation"}, name) {
		return s.table.bareName + "." + name
	}
	return name
}

// alias names the search function.
func (s *statements) alias() string {
	if s.table.bareName == "hit" {
		return "found"
	}
	return "hit"
}

// match returns "" if the request has no text to search for.
func (s *statements) match() string {
	if s.Text == "" || len(s.texts) == 0 {
		return ""
	}
	var columns []string
	for _, column := range s.Columns {
		spelled := s.column(column.Name)
		if column.Boost != nil && *column.Boost != 1 {
			spelled += fmt.Sprintf("^%v", *column.Boost)
		}
		columns = append(columns, spelled)
	}
	list := strings.Join(columns, ", ")
	if len(columns) > 1 {
		list = "(" + list + ")"
	}
	return "MATCH(" + list + ", " + s.query() + word("operator", s.Operator) + word("combine", s.Combine) + number("k1", s.K1) + number("b", s.B) + ")"
}

// query spells the arguments that MATCH and highlight share.
func (s *statements) query() string {
	return parser.QuoteString(s.Text) + word("syntax", s.Syntax) + word("fuzziness", s.Fuzziness)
}

// queryVector returns "" if the request has no vector to search for.
func (s *statements) queryVector() string {
	switch {
	case s.vector == nil:
	case s.Vector != "":
		return parser.QuoteString(s.Vector)
	case len(s.LikeRow) > 0:
		conditions := make([]string, len(s.LikeRow))
		for i, value := range s.LikeRow {
			conditions[i] = s.table.Key[i] + " = " + parser.QuoteString(value)
		}
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", s.vector.Name, s.table.Name, strings.Join(conditions, " AND "))
	case s.Model != "" && s.Text != "":
		return fmt.Sprintf("try_embed(%s, %s)", parser.QuoteString(s.Model), parser.QuoteString(s.Text))
	}
	return ""
}

func (s *statements) knn(vector string) string {
	return fmt.Sprintf("KNN(%s, %s, %d%s)", s.column(s.vector.Name), vector, s.K,
		number("num_candidates", s.NumCandidates)+word("metric", s.Metric)+word("strategy", s.Strategy))
}

func (s *statements) fusion(vector string) string {
	function, options := "RRF", number("rank_constant", s.RankConstant)
	if s.Normalization != "" {
		function, options = "WEIGHTED", word("normalization", s.Normalization)
	}
	if w := s.Weights; w != nil && *w != [2]float64{1, 1} {
		options += fmt.Sprintf(", weights => ARRAY[%v, %v]", w[0], w[1])
	}
	options = strings.Replace(options+number("rank_window_size", s.Window), ", ", ",\n  ", 1)
	return fmt.Sprintf("%s(\n  %s,\n  %s%s\n)", function, s.match(), s.knn(vector), options)
}

func (s *statements) highlight(f *field) string {
	text, options := s.column(f.Name), ""
	if strings.HasSuffix(f.Type, "[]") {
		text = "array_to_string(" + text + ", ', ')"
	}
	// Only a bare column brings its index's analyzer.
	if f.isExpression || text != s.column(f.Name) {
		options = word("analyzer", f.Analyzer)
	}
	return "highlight(" + text + ", " + s.query() + options + ", max_fragments => 2)"
}

// from lists the rows that a search finds, or with no search the table's first.
func (s *statements) from(search string) string {
	if search != "" {
		search = ", " + search + " AS " + s.alias()
	}
	return "\nFROM " + s.table.Name + search + s.where
}

func (s *statements) selecting(list, search string) string {
	return "SELECT " + list + s.from(search) + fmt.Sprint("\nLIMIT ", s.Limit)
}

// plain is the statement to copy, and the one that is timed. It leaves out
// highlighting, which can take longer than the search.
func (s *statements) plain(search string) string {
	if search == "" {
		return s.selecting("*", "")
	}
	var columns []string
	add := func(names ...string) {
		for _, name := range names {
			columns = append(columns, s.column(name))
		}
	}
	add(s.table.Key...)
	columns = append(columns, s.alias()+".score")
	for _, f := range s.texts {
		if !slices.Contains(s.table.Key, f.Name) {
			add(f.Name)
		}
	}
	if len(s.texts) == 0 {
		add(s.values[:min(len(s.values), 3)]...)
	}
	return s.selecting(strings.Join(columns, ", "), search)
}

// detailed selects what a hit shows, in the order that scanHit reads.
func (s *statements) detailed(search string) string {
	array := func(items []string) string { return ", ARRAY[" + strings.Join(items, ", ") + "]::text[]" }
	var key, texts, values []string
	for _, name := range s.table.Key {
		key = append(key, s.column(name)+"::text")
	}
	for _, f := range s.texts {
		texts = append(texts, fmt.Sprintf("left(%s, %d)", s.highlight(f), maxTextLength))
	}
	for _, name := range s.values {
		values = append(values, fmt.Sprintf("left(%s::text, %d)", s.column(name), maxValueLength))
	}
	ranking, vector := "0, NULL::jsonb", "NULL"
	if search != "" {
		ranking = s.alias() + ".rank, " + s.alias() + ".explanation"
	}
	if s.vector != nil && len(key) == 0 {
		vector = s.column(s.vector.Name)
	} else if s.vector != nil {
		vector = "CASE WHEN " + s.column(s.vector.Name) + " IS NOT NULL THEN '' END"
	}
	return s.selecting(ranking+array(key)+array(texts)+array(values)+", "+vector+"::text", search)
}
