package planner_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"dowse/executor"
	"dowse/executor/ddl"
	"dowse/memory"
	"dowse/planner"
	"dowse/sql/binder"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/types"
	"dowse/txn"
)

// TestPasses shows what each pass makes of a query. A "run" record sets tables
// up, and "plan" gives the tree after each pass that changed it. The flag
// -rewrite writes the trees anew.
func TestPasses(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		f := newFixture(t)
		datadriven.RunTest(t, path, func(t *testing.T, record *datadriven.TestData) string {
			statements, err := parser.Parse(record.Input)
			require.NoError(t, err)
			var out strings.Builder
			for _, parsed := range statements {
				f.env.View = f.env.Tx.View()
				f.names.Catalog = f.env.View.Catalog()
				statement, err := binder.Bind(parsed, f.names)
				require.NoError(t, err)
				if record.Cmd == "plan" {
					f.showPasses(t, &out, statement.(*bound.Query))
				} else {
					f.run(t, statement)
				}
				f.env.View.Release()
			}
			return out.String()
		})
	})
}

type fixture struct {
	env   executor.Env
	names binder.Env
}

// ownerSession answers the one question that creating a table asks.
type ownerSession struct{ function.Session }

func (ownerSession) Setting(string) (string, bool) { return "owner", true }

func newFixture(t *testing.T) *fixture {
	budget := memory.NewBudget(1 << 30)
	db, err := txn.Open(txn.Options{Budget: budget})
	require.NoError(t, err)
	tx := db.Begin(txn.ReadCommitted)
	t.Cleanup(func() {
		tx.Rollback()
		require.NoError(t, db.Close())
	})
	database := &catalog.Database{Header: catalog.Header{OID: tx.NewOID(), Name: "test"}}
	schema := &catalog.Schema{Header: catalog.Header{OID: tx.NewOID(), Parent: database.OID, Name: "public"}}
	tx.Put(&catalog.Role{Header: catalog.Header{OID: tx.NewOID(), Name: "owner"}})
	tx.Put(database)
	tx.Put(schema)
	context := &function.Context{Ctx: t.Context(), Env: types.Env{Location: time.UTC}, Session: ownerSession{}}
	return &fixture{
		env:   executor.Env{Context: context, Tx: tx, Budget: budget},
		names: binder.Env{Database: database.OID, SearchPath: []types.OID{schema.OID}, Types: &context.Env, InferParams: true},
	}
}

func (f *fixture) run(t *testing.T, statement bound.Statement) {
	query, ok := statement.(*bound.Query)
	if !ok {
		_, err := ddl.Run(&f.env, statement)
		require.NoError(t, err)
		return
	}
	plan, err := planner.Plan(query, f.env.View)
	require.NoError(t, err)
	_, err = executor.Explain(plan, &bound.Explain{Analyze: true}, &f.env)
	require.NoError(t, err)
}

func (f *fixture) showPasses(t *testing.T, out *strings.Builder, query *bound.Query) {
	var last string
	show := func(heading string, plan *planner.QueryPlan) {
		var tree strings.Builder
		printer := plan.Printer(&f.env.Context.Env, func(expr.Query) string { return "subquery" })
		if writeTree(&tree, plan.Root, printer, "  "); tree.String() != last {
			last = tree.String()
			out.WriteString(heading + "\n" + last)
		}
	}
	show("as bound", &planner.QueryPlan{Query: query, Root: query.Root})
	_, err := planner.PlanObserved(query, f.env.View, show)
	require.NoError(t, err)
}

func writeTree(out *strings.Builder, node bound.Node, printer expr.Printer, indent string) {
	title, details := planner.Describe(node, printer)
	inputs, _ := bound.Parts(node)
	if title == "" {
		title = "Project"
	}
	if len(inputs) == 0 {
		details = append(details, fmt.Sprint("columns: ", len(node.Columns())))
	}
	out.WriteString(indent + strings.Join(append([]string{title}, details...), "; ") + "\n")
	for _, input := range inputs {
		writeTree(out, input, printer, indent+"  ")
	}
}
