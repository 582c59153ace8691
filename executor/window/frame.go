package window

import (
	"math"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// The sides of a frame, which index the arrays here.
const (
	startSide = iota
	endSide
)

// framer finds each row's frame. It is given a partition's rows in order.
type framer struct {
	*Rows
	bounds  [2]bound.FrameBound
	offsets [2]int64 // signed: negative for PRECEDING

	partition span
	groupEnds []int32
	// RANGE offsets apply to the rows whose key is not NULL. Their bounds only
	// move forward, so each search goes on from the last.
	keyed   span
	reached [2]int32
	pair    *types.Batch // the current and the other key
}

func newFramer(r *Rows) (*framer, error) {
	f := &framer{Rows: r, bounds: [2]bound.FrameBound{r.Node.Start, r.Node.End}}
	for side, name := range [...]string{"starting", "ending"} {
		if r.Offsets[side] == nil {
			continue
		}
		offset, err := expr.Scalar(r.Offsets[side])
		if err != nil {
			return nil, err
		}
		if offset.Null {
			return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "frame %s offset must not be null", name)
		}
		t := f.bounds[side].Offset.Type
		if zero, err := t.Parse(&r.Context.Env, "0"); err != nil || t.Compare(offset, zero) < 0 {
			return nil, sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", name)
		}
		if f.offsets[side] = min(offset.Int, math.MaxInt32); f.bounds[side].Kind == bound.Preceding {
			f.offsets[side] = -f.offsets[side]
		}
		if r.Within[side] != nil {
			f.pair = types.NewBatch([]*types.Type{r.OrderKeys[0].Type, r.OrderKeys[0].Type})
		}
	}
	return f, nil
}

func (f *framer) enter(partition span) {
	f.partition, f.groupEnds = partition, f.groupEnds[:0]
	for rest := partition; rest.len() > 0; {
		rest.start = f.run(f.OrderKeys, rest).end
		f.groupEnds = append(f.groupEnds, rest.start)
	}
	if f.pair == nil {
		return
	}
	f.keyed = partition
	if key := f.OrderKeys[0]; key.IsNull(partition.start) {
		f.keyed.start = f.groupEnds[0]
	} else if key.IsNull(partition.end - 1) {
		f.keyed.end = f.group(int32(len(f.groupEnds) - 1)).start
	}
	f.reached = [2]int32{f.keyed.start, f.keyed.start}
}

// group returns a group of peers, by its number in the partition.
func (f *framer) group(number int32) span {
	return span{f.groupStart(int64(number)), f.groupEnds[number]}
}

func (f *framer) groupStart(number int64) int32 {
	if number <= 0 {
		return f.partition.start
	}
	return f.groupEnds[min(number, int64(len(f.groupEnds)))-1]
}

func (f *framer) place(at *position) error {
	start, err := f.edge(startSide, at)
	if err != nil {
		return err
	}
	end, err := f.edge(endSide, at)
	excluded := at.peers
	switch f.Node.Exclude {
	case bound.ExcludeNothing:
		at.frame = [3]span{{start, end}}
		return err
	case bound.ExcludeCurrentRow:
		excluded = span{at.row, at.row + 1}
	}
	at.frame = [3]span{{start, min(end, excluded.start)}, {}, {max(start, excluded.end), end}}
	if f.Node.Exclude == bound.ExcludeTies {
		at.frame[1] = span{max(start, at.row), min(end, at.row+1)}
	}
	return err
}

// edge returns the frame's first row, or the row after its last.
func (f *framer) edge(side int, at *position) (int32, error) {
	past := f.offsets[side] + int64(side)
	switch {
	case f.bounds[side].Kind == bound.UnboundedPreceding:
		return f.partition.start, nil
	case f.bounds[side].Kind == bound.UnboundedFollowing:
		return f.partition.end, nil
	case f.Node.Mode == bound.RowsFrame:
		return int32(min(max(int64(at.row)+past, int64(f.partition.start)), int64(f.partition.end))), nil
	case f.Node.Mode == bound.GroupsFrame:
		return f.groupStart(int64(at.group) + past), nil
	case f.Within[side] == nil || f.OrderKeys[0].IsNull(at.row):
		return f.groupStart(int64(at.group) + int64(side)), nil
	}
	return f.rangeEdge(side, at.row)
}

// rangeEdge passes the rows that are before the start, or not after the end.
func (f *framer) rangeEdge(side int, row int32) (int32, error) {
	key := f.OrderKeys[0]
	f.pair.Columns[0].SetConstant(key.Get(row))
	for ; f.reached[side] < f.keyed.end; f.reached[side]++ {
		f.pair.Columns[1].SetConstant(key.Get(f.reached[side]))
		within, err := f.Within[side].Eval(f.pair.Columns, types.FirstRows(1))
		if err != nil {
			return 0, err
		}
		if (within.Get(0).Int != 0) == (side == startSide) {
			break
		}
	}
	return f.reached[side], nil
}
