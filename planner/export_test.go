package planner

import (
	"context"

	"dowse/sql/bound"
	"dowse/sql/function"
	"dowse/txn"
)

// PlanObserved lets the tests, which need packages that import this one, see each pass.
func PlanObserved(query *bound.Query, view *txn.View, observe func(string, *QueryPlan)) (*QueryPlan, error) {
	return plan(&function.Context{Ctx: context.Background()}, query, view, observe)
}
