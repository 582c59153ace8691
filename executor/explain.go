package executor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// step is a node of the plan that EXPLAIN shows. As an operator, it counts what
// the node's own operator does.
type step struct {
	node     bound.Node
	op       operator
	label    string // set at the root of a subquery or a common table
	children []*step

	rows, loops int64
	elapsed     time.Duration
}

// selfDescribing is an operator that has choices of its own to show. It is asked
// after the execution or, with no ANALYZE, with the Env set but never opened.
type selfDescribing interface {
	describe(printer expr.Printer, analyzed bool) (title string, details []string, err error)
}

func (b *builder) buildStep(node bound.Node) operator {
	parent, s := b.step, &step{node: node}
	b.step, parent.children = s, append(parent.children, s)
	s.op = b.operatorFor(node)
	b.step = parent
	return s
}

// unshown builds what EXPLAIN leaves out, for repeating a part of the plan.
func unshown[T any](b *builder, build func() T) T {
	shown := b.step
	b.step = nil
	defer func() { b.step = shown }()
	return build()
}

// buildLabelled builds a subtree that EXPLAIN shows under a heading.
func (b *builder) buildLabelled(node bound.Node, label func() string) operator {
	op := b.build(node)
	if s, ok := op.(*step); ok {
		s.label = label()
	}
	return op
}

func (b *builder) buildCommon(table bound.CommonTable) operator {
	return b.buildLabelled(table.Query, func() string { return "CTE " + table.Name })
}

func (b *builder) buildSubquery(query bound.Node) operator {
	return b.buildLabelled(query, func() string { return b.subqueryName(query) })
}

func (b *builder) subqueryName(query expr.Query) string {
	if !slices.Contains(b.subqueries, query) {
		b.subqueries = append(b.subqueries, query)
	}
	return fmt.Sprintf("SubPlan %d", slices.Index(b.subqueries, query)+1)
}

func (s *step) open() error {
	defer s.time(time.Now())
	s.loops++
	return s.op.open()
}

func (s *step) next() (*types.Batch, error) {
	defer s.time(time.Now())
	batch, err := s.op.next()
	if batch != nil {
		s.rows += int64(len(batch.Rows))
	}
	return batch, err
}

func (s *step) pace(rows int64) { pace(s.op, rows) }

func (s *step) time(start time.Time) { s.elapsed += time.Since(start) }

// Explain returns the lines of EXPLAIN, and runs the plan if it is to analyze.
func Explain(plan *planner.QueryPlan, options *bound.Explain, env *Env) ([]string, error) {
	b := newBuilder(plan)
	b.step = new(step)
	program, err := b.program()
	if err != nil {
		return nil, err
	}
	program.attach(env)
	defer program.Close()
	if options.Buffers {
		program.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "EXPLAIN shows no BUFFERS: rows are not kept in pages"))
	}
	for _, notice := range plan.Notices {
		program.notify(notice)
	}
	root := b.step.children[0]
	if options.Analyze {
		err := root.open()
		for err == nil && !program.ended {
			_, err = program.Next()
		}
		if err != nil {
			return nil, err
		}
	}
	program.frame.Embeddings.Offline = true
	e := explainer{
		Explain: options, estimator: planner.NewEstimator(plan.Root, env.View),
		printer: plan.Printer(&env.Context.Env, b.subqueryName),
	}
	if options.Costs {
		if err := countPermitted(e.estimator, plan.Query, env); err != nil {
			return nil, err
		}
	}
	if err := e.write(root, "", ""); err != nil {
		return nil, err
	}
	if options.Analyze && options.Timing {
		e.lines = append(e.lines, fmt.Sprintf("Execution Time: %.3f ms", milliseconds(root.elapsed)))
	}
	return e.lines, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

type explainer struct {
	*bound.Explain
	estimator *planner.Estimator
	printer   expr.Printer
	lines     []string
	// hiding is set among the steps that meet rows before a barrier has hidden them.
	hiding bool
}

// write adds a step and those below it, in Postgres's layout.
func (e *explainer) write(s *step, indent, arrow string) (err error) {
	if s.label != "" {
		e.lines = append(e.lines, indent+s.label)
		indent += "  "
	}
	title, details := planner.Describe(s.node, e.printer)
	if op, ok := s.op.(selfDescribing); ok {
		if title, details, err = op.describe(e.printer, e.Analyze); err != nil {
			return err
		}
	}
	if title != "" || len(s.children) != 1 {
		e.lines = append(e.lines, indent+arrow+cmp.Or(title, "Result")+e.figures(s))
		indent, arrow = indent+strings.Repeat(" ", len(arrow)+2), "->  "
		for _, detail := range details {
			e.lines = append(e.lines, indent+detail)
		}
	}
	if _, ok := s.node.(*bound.Barrier); ok && !e.hiding {
		e.hiding = true
		defer func() { e.hiding = false }()
	}
	for _, child := range s.children {
		if err := e.write(child, indent, arrow); err != nil {
			return err
		}
	}
	return nil
}

func (e *explainer) figures(s *step) string {
	if e.hiding {
		return ""
	}
	var text string
	if e.Costs {
		text = fmt.Sprintf("  (rows=%.0f)", math.Round(e.estimator.Rows(s.node)))
	}
	loops := float64(s.loops)
	switch {
	case !e.Analyze:
	case s.loops == 0:
		text += " (never executed)"
	case e.Timing:
		text += fmt.Sprintf(" (actual time=%.3f rows=%.0f loops=%d)", milliseconds(s.elapsed)/loops, float64(s.rows)/loops, s.loops)
	default:
		text += fmt.Sprintf(" (actual rows=%.0f loops=%d)", float64(s.rows)/loops, s.loops)
	}
	return text
}
