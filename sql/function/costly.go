package function

import (
	"context"
	"slices"
	"strings"
	"time"

	"dowse/memory"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

const (
	// largeValue is the size from which an argument is weighed, and has a turn of its own.
	largeValue = 64 << 10
	// quickRows take little time whatever the function, if their values are not large.
	quickRows = 16
	// longTurn is how long a turn may take before the next ones are shorter.
	longTurn = 5 * time.Millisecond
)

// RunInTurns runs a function of values that vary in size, and so in cost, on a few
// rows at a time. Between turns it notices a cancellation, and charges the results
// to an account, if there is one.
func (c *Call) RunInTurns(f *Func, rows []int32, results *memory.Account) error {
	defer c.work.Clear()
	step, grows := quickRows, c.Out.Type.Size < 0
	if grows {
		step = 1
	}
	for {
		turn := rows
		if !f.CallsModel {
			turn = c.beforeLarge(rows[:min(step, len(rows))], grows)
		}
		var started time.Time
		if rows = rows[len(turn):]; len(rows) > 0 && step >= quickRows {
			started = time.Now()
		}
		if err := c.runTurn(f, turn, results); err != nil || len(rows) == 0 {
			return err
		}
		if ctx := c.ctx(); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !started.IsZero() && time.Since(started) > longTurn {
			step /= 4
		} else {
			step = min(4*step, types.BatchSize)
		}
	}
}

// beforeLarge returns the rows before the first that has a large value, or that
// one alone. Unless all is set, it goes by the first row.
func (c *Call) beforeLarge(rows []int32, all bool) []int32 {
	for _, arg := range c.Args {
		if len(arg.Strings) == 0 || arg.IsConstant() {
			continue
		}
		for i, row := range rows {
			if len(arg.Strings[row]) >= largeValue {
				rows = rows[:max(i, 1)]
				break
			}
			if !all {
				break
			}
		}
	}
	return rows
}

func (c *Call) runTurn(f *Func, rows []int32, results *memory.Account) error {
	for _, arg := range c.Args {
		if len(arg.Strings) > 0 {
			if err := c.weigh(f, arg.Type, arg.Strings[arg.Slot(rows[0])], c.Out.Type); err != nil {
				return err
			}
		}
	}
	err := f.Kernel(c, rows)
	if c.work.Clear(); err != nil || results == nil {
		return err
	}
	return results.Grow(c.Out.Bytes(rows))
}

// analyzing names the functions that make a token of each word of a text.
var analyzing = []string{"to_tsvector", "ts_headline", "highlight", "tokenize"}

// weigh charges for about the most memory that a function takes to work on an
// argument, if that is large.
func (c *Call) weigh(f *Func, t *types.Type, value string, result *types.Type) error {
	size := int64(len(value))
	switch {
	case size < largeValue:
		return nil
	case size > maxAnalyzedBytes && (f.Name == "highlight" || f.Name == "tokenize"):
		return nil // they refuse it
	case slices.Contains(analyzing, f.Name):
		size *= 64
	case t == types.JSON:
		size = types.JSONB.ParsingBytes(value)
	case f.Kernel == nil, strings.HasPrefix(f.Name, "regexp_") && f.Name != "regexp_like", f.Name == "string_to_array":
		// A list of all the pieces, which have a limit.
		size = 2*size + min(32*size, 512<<20)
	case f.Syntax == CastSyntax && t.Category == types.StringCategory:
		size = result.ParsingBytes(value)
	case result.Size < 0:
		size *= 2
	default:
		return nil
	}
	return c.charge(size)
}

// makeRoom refuses a result that would be too large, or past the memory budget,
// before it is built.
func (c *Call) makeRoom(size int64) error {
	if err := checkSize(size); err != nil {
		return err
	}
	return c.charge(max(size, 0))
}

func (c *Call) charge(bytes int64) error {
	if c.Context == nil || c.Budget == nil {
		return nil
	}
	c.work.Budget = c.Budget
	return c.work.Grow(bytes)
}

// ctx returns what ends with the statement, if the call has one.
func (c *Call) ctx() context.Context {
	if c.Context == nil || c.Ctx == nil {
		return context.Background()
	}
	return c.Ctx
}

func totalSize(values []types.Value) (size int64) {
	for _, v := range values {
		size += int64(len(v.Str))
	}
	return size
}

// checkSize refuses a result that would be too large, before it is built.
func checkSize(size int64) error {
	if size > types.MaxValueSize {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "requested length too large")
	}
	return nil
}
