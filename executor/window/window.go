// Package window computes window functions over rows that are already sorted
// by partition and order.
//
// Start with Rows.Compute.
package window

import (
	"context"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// Rows is a window's whole input.
type Rows struct {
	Node                     *bound.Window
	Context                  *function.Context
	Len                      int32
	PartitionKeys, OrderKeys []*types.Column
	// Offsets and Within evaluate those fields of the frame's start and end.
	Offsets, Within [2]expr.Evaluator
}

// Call is a function to compute into Out, which has a slot for each row.
type Call struct {
	Func   *function.Func
	Args   []*types.Column
	Filter *types.Column // may be nil
	Out    *types.Column
}

// span is the rows from start up to end, which is not one of them.
type span struct{ start, end int32 }

func (s span) len() int32 { return max(0, s.end-s.start) }

// position is where the current row stands.
type position struct {
	row       int32
	partition span
	peers     span  // the rows that tie with it
	group     int32 // how many groups of peers come before it
	// frame is its frame, in three parts because of EXCLUDE.
	frame [3]span
}

// Compute fills in every call's results.
func (r *Rows) Compute(calls []Call) error {
	frames, err := newFramer(r)
	if err != nil {
		return err
	}
	functions := make([]valueAt, len(calls))
	for i, call := range calls {
		functions[i] = r.functionFor(call)
	}
	var at position
	for at.row = range r.Len {
		if at.row == at.partition.end {
			at.partition, at.group = r.run(r.PartitionKeys, span{at.row, r.Len}), -1
			frames.enter(at.partition)
		}
		if at.row == at.peers.end {
			at.group++
			at.peers = frames.group(at.group)
		}
		if err := frames.place(&at); err != nil {
			return err
		}
		for i, call := range calls {
			v, err := functions[i](&at)
			if err != nil {
				return err
			}
			call.Out.Set(at.row, v)
		}
		if r.Context.Ctx.Err() != nil {
			return context.Cause(r.Context.Ctx)
		}
	}
	return nil
}

// run returns the first rows of within that all have the same keys.
func (r *Rows) run(keys []*types.Column, within span) span {
	for end := within.start + 1; end < within.end; end++ {
		for _, key := range keys {
			if types.CompareNullsLast(key.Type, key.Get(within.start), key.Get(end)) != 0 {
				return span{within.start, end}
			}
		}
	}
	return within
}
