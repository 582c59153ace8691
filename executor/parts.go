package executor

import (
	"dowse/sql/expr"
	"dowse/sql/types"
)

// parts runs an operator that reads all of its input, such as a sort, on one part
// after another of an input that is in the order of some keys. Rows with equal keys
// are in one part, so a LIMIT above need not wait for the whole input.
type parts struct {
	feed     *partFeed
	consumer operator
}

// inParts returns what consume makes of the input, taken in parts if there are keys.
func (b *builder) inParts(input operator, keys []*expr.Expr, columns []expr.Output, consume func(operator) operator) operator {
	if len(keys) == 0 {
		return consume(input)
	}
	feed := &partFeed{source: rowCursor{input: input}, keys: b.exprList(keys, columns)}
	return &parts{feed, consume(feed)}
}

func (p *parts) open() error {
	if err := p.feed.source.open(); err != nil {
		return err
	}
	return p.consumer.open()
}

// It takes a row beyond those wanted to see that a part has ended.
func (p *parts) pace(rows int64) { pace(p.feed.source.input, max(rows, rows+1)) }

func (p *parts) next() (*types.Batch, error) {
	for {
		batch, err := p.consumer.next()
		if batch != nil || err != nil || p.feed.source.ended {
			return batch, err
		}
		if err := p.consumer.open(); err != nil {
			return nil, err
		}
	}
}

// partFeed gives the rows of one part. Opening it starts the next.
type partFeed struct {
	source rowCursor
	keys   exprList
	last   []types.Value // the keys of the part's last row so far
	ended  bool
	out    types.Batch
}

func (f *partFeed) open() error {
	f.last, f.ended = f.last[:0], false
	return nil
}

// next ends the part where the keys last change in a batch.
func (f *partFeed) next() (*types.Batch, error) {
	if f.ended {
		return nil, nil
	}
	if len(f.source.ahead) == 0 {
		if ok, err := f.source.nextBatch(); !ok {
			return nil, err
		}
		if _, err := f.keys.eval(f.source.batch.Columns, f.source.ahead); err != nil {
			return nil, err
		}
	}
	keys, rows := f.keys.columns, f.source.ahead
	n := len(rows) - 1
	changed := len(f.last) > 0 && !holdsValues(keys, rows[n], f.last)
	f.last = f.last[:0]
	for _, key := range keys {
		f.last = append(f.last, key.Get(rows[n]))
	}
	for n > 0 && holdsValues(keys, rows[n-1], f.last) {
		n--
	}
	if f.ended = n > 0 || changed; !f.ended {
		n = len(rows)
	} else if n == 0 {
		return nil, nil
	}
	f.out, f.source.ahead = types.Batch{Columns: f.source.batch.Columns, Rows: rows[:n]}, rows[n:]
	return &f.out, nil
}
