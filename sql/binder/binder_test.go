package binder

import (
	"fmt"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/stretchr/testify/require"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// What queries return is tested in sqllogictest. These tests cover what a script
// cannot see: descriptions, positions and the bound tree.

const docsOID = types.FirstUserOID + 2

// testEnv has the table docs (id int, body text, v vector(3)).
func testEnv(declared ...*types.Type) Env {
	database := &catalog.Database{Header: catalog.Header{OID: types.FirstUserOID, Name: "test"}}
	schema := &catalog.Schema{Header: catalog.Header{OID: types.FirstUserOID + 1, Parent: database.OID, Name: "public"}}
	docs := &catalog.Table{Header: catalog.Header{OID: docsOID, Parent: schema.OID, Name: "docs"}, Columns: []catalog.Column{
		{Number: 1, Name: "id", Type: types.Int4, Modifier: types.NoModifier},
		{Number: 2, Name: "body", Type: types.Text, Modifier: types.NoModifier},
		{Number: 3, Name: "v", Type: types.Vector, Modifier: 3},
	}}
	return Env{
		Catalog: catalog.New().Put(database).Put(schema).Put(docs), Database: database.OID,
		SearchPath: []types.OID{schema.OID}, Params: declared, InferParams: true,
	}
}

func bindSQL(sql string, env Env) (bound.Statement, error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	return Bind(statements[len(statements)-1], env)
}

func mustBind(t testing.TB, sql string, declared ...*types.Type) bound.Statement {
	statement, err := bindSQL(sql, testEnv(declared...))
	require.NoError(t, err, "%.80s", sql)
	return statement
}

func paramNames(statement bound.Statement) string {
	var names []string
	for _, t := range bound.Params(statement) {
		names = append(names, t.Name)
	}
	return strings.Join(names, " ")
}

func TestParametersTakeTypesFromTheirContext(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT id FROM docs WHERE id = ANY($1) ORDER BY v <=> $2 LIMIT $3":             "_int4 vector int8",
		"INSERT INTO docs VALUES ($1, $2, $3), ($4, $2, $3)":                            "int4 text vector int4",
		"INSERT INTO docs (v, id) SELECT $1, $2":                                        "vector int4",
		"UPDATE docs SET v = $2 WHERE id IN ($1, $3) RETURNING $4":                      "int4 vector int4 text",
		"SELECT $1::uuid, $2 || 'x', coalesce($3, 1.5) WHERE $4":                        "uuid text numeric bool",
		"SELECT 1 FROM docs WHERE $1 IS NULL OR id = $1":                                "int4",
		"SELECT 1 FROM docs, RRF(MATCH(body, $1), KNN(v, $2, $3), weights => $4)":       "text vector int8 _float8",
		"EXPLAIN SELECT 1 FROM docs WHERE id BETWEEN $1 AND $2 UNION ALL SELECT $3":     "int4 int4 int4",
		"DECLARE c CURSOR FOR SELECT sum(id) OVER (ROWS $1 PRECEDING) FROM docs":        "int8",
		"SELECT 1 FROM docs WHERE (id, body) > ($1, $2) AND $3 IN (SELECT v FROM docs)": "int4 text vector",
	} {
		require.Equal(t, want, paramNames(mustBind(t, sql)), sql)
	}
}

func TestDeclaredParametersKeepTheirTypes(t *testing.T) {
	statement := mustBind(t, "SELECT 1 FROM docs, KNN(v, $1, $2) WHERE body = $3 LIMIT $2", types.Float8.Array, types.Int2, nil)
	require.Equal(t, "_float8 int2 text", paramNames(statement))
}

func TestResultsNameTheirColumns(t *testing.T) {
	query := mustBind(t, "SELECT v, v AS again, v::vector(2), 'x' FROM (SELECT * FROM docs) d").(*bound.Query)
	require.Equal(t, []bound.ResultColumn{
		{Name: "v", Type: types.Vector, Modifier: 3, Table: docsOID, Number: 3},
		{Name: "again", Type: types.Vector, Modifier: 3, Table: docsOID, Number: 3},
		{Name: "v", Type: types.Vector, Modifier: 2},
		{Name: "?column?", Type: types.Text, Modifier: types.NoModifier},
	}, query.Results)
}

func TestErrorsPointAtTheirCause(t *testing.T) {
	// The bar marks the position.
	for _, marked := range []string{
		"SELECT '환불'; SELECT '환불', |nope FROM docs",
		"SELECT 1 FROM |nope",
		"SELECT id |+ body FROM docs",
		"SELECT 1 FROM docs WHERE |id + 1",
		"SELECT count(*), 1 + |id FROM docs",
		"INSERT INTO docs VALUES (1), (|'x')",
		"SELECT 1::|nope",
	} {
		before, after, _ := strings.Cut(marked, "|")
		_, err := bindSQL(before+after, testEnv())
		require.Error(t, err, marked)
		require.Equal(t, len([]rune(before))+1, sqlerr.From(err).Position, marked)
	}
}

func TestUnsupportedClausesAreRefused(t *testing.T) {
	for _, sql := range []string{
		"SELECT * FROM docs TABLESAMPLE SYSTEM (1)",
		"SELECT body COLLATE \"en_US\" FROM docs",
		"MERGE INTO docs USING docs d ON true WHEN MATCHED THEN DELETE",
		"DELETE FROM docs WHERE CURRENT OF c",
		"DECLARE c SCROLL CURSOR FOR SELECT 1",
		"PREPARE TRANSACTION 'x'",
		"EXPLAIN (FORMAT xml) SELECT 1",
		"WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n SET seen USING path SELECT 1",
	} {
		_, err := bindSQL(sql, testEnv())
		require.True(t, sqlerr.Is(err, sqlerr.FeatureNotSupported), "%s: %v", sql, err)
	}
}

func TestRefusalsNameTheSQLAsItIsWritten(t *testing.T) {
	for sql, name := range map[string]string{
		"CREATE TRIGGER t AFTER INSERT ON docs EXECUTE FUNCTION f()": "CREATE TRIGGER is",
		"SELECT * FROM docs TABLESAMPLE SYSTEM (1)":                  "TABLESAMPLE in FROM is",
		"SELECT body IS JSON FROM docs":                              "IS JSON is",
		"LISTEN a":                                                   "LISTEN is",
	} {
		_, err := bindSQL(sql, testEnv())
		require.ErrorContains(t, err, name+" not supported")
	}
	fields := new(pg.Node).ProtoReflect().Descriptor().Fields()
	for kind := range spellings {
		require.True(t, fields.ByTextName(kind) != nil || fields.ByTextName(kind+"_stmt") != nil, "the parser has no %s", kind)
	}
}

func TestCopyNeverTouchesTheServersFiles(t *testing.T) {
	for _, sql := range []string{"COPY docs FROM 'data.csv'", "COPY (SELECT 1) TO PROGRAM 'cat'"} {
		_, err := bindSQL(sql, testEnv())
		require.True(t, sqlerr.Is(err, sqlerr.InsufficientPrivilege), sql)
	}
}

func TestOversizedStatementsAreRefused(t *testing.T) {
	for sql, code := range map[string]sqlerr.Code{
		"SELECT 1 FROM " + repeated("docs d%d", maxRelations+1):           sqlerr.StatementTooComplex,
		"SELECT " + repeated("%d", maxTargets+1):                          sqlerr.TooManyColumns,
		"SELECT id FROM docs ORDER BY " + repeated("id + %d", maxTargets): sqlerr.TooManyColumns,
		"SELECT concat(" + repeated("%d", maxArguments+1) + ")":           sqlerr.TooManyArguments,
		"SELECT 1 FROM docs GROUP BY " + repeated("ROLLUP (id + %d)", 13): sqlerr.StatementTooComplex,
	} {
		_, err := bindSQL(sql, testEnv())
		require.True(t, sqlerr.Is(err, code), "%.40s: %v", sql, err)
	}
}

func TestSearchBoundAgainKeepsItsTable(t *testing.T) {
	const sql = "SELECT id FROM MATCH(body, 'x')"
	env := testEnv()
	notes := *catalog.Get[*catalog.Table](env.Catalog, docsOID)
	notes.OID, notes.Name = docsOID+1, "notes"
	env.Catalog = env.Catalog.Put(&notes)
	_, err := bindSQL(sql, env)
	require.True(t, sqlerr.Is(err, sqlerr.AmbiguousColumn), err)

	env.Implied = mustBind(t, sql).(*bound.Query).Implied
	again, err := bindSQL(sql, env)
	require.NoError(t, err)
	require.Equal(t, "docs", again.(*bound.Query).Tables[0].Table.Name)
}

func repeated(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func BenchmarkStatements(b *testing.B) {
	for _, statement := range []struct{ name, sql string }{
		{"lookup", "SELECT id, body FROM docs WHERE id = 42"},
		{"hybrid", "SELECT id, score FROM docs, RRF(MATCH(body, '환불'), KNN(v, '[1,0,0]', 20)) WHERE id > 2 LIMIT 10"},
		{"vector", "SELECT id FROM docs ORDER BY v <=> '[" + repeated("0.1234%d", 768) + "]' LIMIT 10"},
		{"values1000", "INSERT INTO docs VALUES " + repeated("(%d, 'text', '[1,2,3]')", 1000)},
		{"values10000", "INSERT INTO docs VALUES " + repeated("(%d, 'text', '[1,2,3]')", 10000)},
		{"in10000", "SELECT 1 FROM docs WHERE id::int8 IN (" + repeated("%d", 10000) + ")"},
	} {
		parsed, err := parser.Parse(statement.sql)
		require.NoError(b, err)
		b.Run(statement.name+"/parse", func(b *testing.B) {
			for b.Loop() {
				_, err = parser.Parse(statement.sql)
			}
			require.NoError(b, err)
		})
		b.Run(statement.name+"/bind", func(b *testing.B) {
			env := testEnv()
			for b.Loop() {
				_, err = Bind(parsed[0], env)
			}
			require.NoError(b, err)
		})
	}
}
