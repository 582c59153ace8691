package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dowse/internal/lazy"
)

// Named is SQL under a name: a search, or the expression for a field.
type Named struct{ Name, SQL string }

var nameThenSQL = lazy.Regexp(`(?s)^\s*([\pL\pN_.+-]+)\s*=(.*\S.*)$`)

// UnmarshalText reads NAME=SQL.
func (n *Named) UnmarshalText(text []byte) error {
	parts := nameThenSQL().FindSubmatch(text)
	if parts == nil {
		return fmt.Errorf("%q needs a name of one word, as in NAME=SQL", text)
	}
	*n = Named{string(parts[1]), string(parts[2])}
	return nil
}

// Setting has values for a search's knobs. One that is left out is NULL, which
// every search function takes for its default.
type Setting map[string]string

func (s Setting) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, name+" = "+s[name])
	}
	if parts == nil {
		return "the defaults"
	}
	return strings.Join(parts, ", ")
}

// statement is prepared SQL. Queries' texts and fields reach it only as parameters.
type statement struct {
	Named
	conn     *pgconn.PgConn
	prepared *pgconn.StatementDescription
	// parameters names $1, $2 and so on. Each is among the knobs, or is a query's field.
	parameters []string
	knobs      []Knob
}

var (
	atName = lazy.Regexp(`@([A-Za-z_]\w*)`)
	// numbered are what $1 and $2 stand for in SQL with no @names.
	numbered = []string{"text", "vector"}
)

func prepare(ctx context.Context, conn *pgx.Conn, n Named, knobs []Knob) (*statement, error) {
	// pgx tells which of these are parameters, and which are inside strings or comments.
	candidates := pgx.NamedArgs{}
	for _, match := range atName().FindAllStringSubmatch(n.SQL, -1) {
		candidates[match[1]] = match[1]
	}
	sql, names, err := candidates.RewriteQuery(ctx, conn, n.SQL, nil)
	if err != nil {
		return nil, err
	}
	s := &statement{Named: n, conn: conn.PgConn()}
	if s.prepared, err = conn.Prepare(ctx, sql, sql); err != nil {
		return nil, err
	}
	for _, name := range names {
		s.parameters = append(s.parameters, fmt.Sprint(name))
	}
	count := len(s.prepared.ParamOIDs)
	if len(names) == 0 {
		s.parameters = numbered[:min(count, len(numbered))]
	}
	switch {
	case count != len(s.parameters) || len(names) > 0 && dollarNumber().MatchString(n.SQL):
		return nil, errors.New("write the parameters as @text, @vector and so on, or use only $1 for the text and $2 for the vector")
	case len(s.prepared.Fields) == 0:
		return nil, errors.New("it returns no columns")
	}
	for _, knob := range knobs {
		if slices.Contains(s.parameters, knob.Name) && !s.turns(knob.Name) {
			s.knobs = append(s.knobs, knob)
		}
	}
	if len(s.knobs) == len(s.parameters) {
		return nil, errors.New("it does not use the query: write @text where the query's text goes")
	}
	return s, nil
}

// dollarNumber finds $1 outside quotes.
var dollarNumber = lazy.Regexp(`^(?:[^'"]|'[^']*'|"[^"]*")*?\$\d`)

func (s *statement) turns(name string) bool {
	return slices.ContainsFunc(s.knobs, func(k Knob) bool { return k.Name == name })
}

// each visits the first column of the rows, which is nil for NULL.
func (s *statement) each(ctx context.Context, q Query, setting Setting, visit func(value []byte)) error {
	values := make([][]byte, len(s.parameters))
	for i, name := range s.parameters {
		value, ok := setting[name]
		if !s.turns(name) {
			if value, ok = q.fields[fieldName(name)]; !ok {
				return fmt.Errorf("query %q has nothing for @%s: its fields are %s", q.ID, name, strings.Join(slices.Sorted(maps.Keys(q.fields)), ", "))
			}
		}
		if ok && value != nullField {
			values[i] = []byte(value)
		}
	}
	result := s.conn.ExecPrepared(ctx, s.prepared.Name, values, nil, nil)
	for result.NextRow() {
		visit(result.Values()[0])
	}
	if _, err := result.Close(); err != nil {
		return fmt.Errorf("query %q: %w", q.ID, err)
	}
	return nil
}

// rank returns the first distinct documents, and whether any came twice, as one
// does when each of its passages is a row.
func (s *statement) rank(ctx context.Context, q Query, setting Setting, depth int) (docs []string, repeats bool, err error) {
	seen, null := map[string]bool{}, false
	err = s.each(ctx, q, setting, func(id []byte) {
		switch {
		case len(docs) == depth:
		case id == nil:
			null = true
		case seen[string(id)]:
			repeats = true
		default:
			docs = append(docs, string(id))
			seen[docs[len(docs)-1]] = true
		}
	})
	if err == nil && null {
		err = fmt.Errorf("query %q: a row has NULL in its first column, which must be the document's id", q.ID)
	}
	return docs, repeats, err
}
