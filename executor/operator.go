package executor

import "dowse/sql/types"

// operator produces one node's rows, with the node's columns in order.
type operator interface {
	// open starts from the first row. It is called again for each execution, and
	// for each outer row of a correlated subquery, perhaps before the last ended.
	open() error
	// next returns a batch of at least one row, or nil at the end, after which
	// only open is called.
	next() (*types.Batch, error)
}

// drain opens an operator and gives each of its batches to consume.
func drain(op operator, consume func(*types.Batch) error) error {
	if err := op.open(); err != nil {
		return err
	}
	for {
		batch, err := op.next()
		if batch == nil || err != nil {
			return err
		}
		if err := consume(batch); err != nil {
			return err
		}
	}
}

// narrow returns the next batch of input that has rows left after keep, in out.
func narrow(input operator, out *types.Batch, keep func(*types.Batch) ([]int32, error)) (*types.Batch, error) {
	for {
		batch, err := input.next()
		if batch == nil || err != nil {
			return nil, err
		}
		if out.Rows, err = keep(batch); err != nil {
			return nil, err
		}
		if len(out.Rows) > 0 {
			out.Columns = batch.Columns
			return out, nil
		}
	}
}

// paced is an operator whose work is costly, or cannot be taken back as locking
// rows cannot, and so should not run ahead of a LIMIT.
type paced interface {
	// pace promises that no more than the given number of rows will be wanted.
	pace(rows int64)
}

func pace(op operator, rows int64) {
	if op, ok := op.(paced); ok {
		op.pace(rows)
	}
}

// rowCursor steps through an operator's rows one at a time.
type rowCursor struct {
	input operator
	batch *types.Batch
	ahead []int32 // the batch's rows after the current one
	row   int32
	ended bool
}

func (c *rowCursor) open() error {
	c.batch, c.ahead, c.ended = nil, nil, false
	return c.input.open()
}

// nextBatch moves to before the first row of the next batch, if there is one.
func (c *rowCursor) nextBatch() (ok bool, err error) {
	if !c.ended {
		c.batch, err = c.input.next()
	}
	if c.ended = c.batch == nil || err != nil; !c.ended {
		c.ahead = c.batch.Rows
	}
	return !c.ended, err
}

// nextRow moves to the batch's next row, if there is one.
func (c *rowCursor) nextRow() bool {
	if len(c.ahead) == 0 {
		return false
	}
	c.row, c.ahead = c.ahead[0], c.ahead[1:]
	return true
}
