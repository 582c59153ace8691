package function

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"dowse/sql/types"
)

func init() {
	Define("nextval(regclass) int8 stateful", Unary(func(c *Call, oid int64) (int64, error) { return c.Session.NextValue(types.OID(oid)) }))
	Define("currval(regclass) int8 stateful", Unary(func(c *Call, oid int64) (int64, error) { return c.Session.CurrentValue(types.OID(oid)) }))
	Define("lastval() int8 stateful", General(func(c *Call, _ []types.Value) (v types.Value, err error) {
		v.Int, err = c.Session.LastValue()
		return v, err
	}))
	Define("setval(regclass, int8, bool = true) int8 stateful", Ternary(func(c *Call, oid, value, called int64) (int64, error) {
		return value, c.Session.SetValue(types.OID(oid), value, called != 0)
	}))

	defineAs("gen_random_uuid uuid_generate_v4", "() uuid volatile", General(func(c *Call, _ []types.Value) (types.Value, error) {
		id, err := uuid.NewRandom()
		return types.Value{Str: c.keep(append(c.scratch(), id[:]...))}, err
	}))
	Define("random() float8 volatile", func(c *Call, rows []int32) error {
		random := c.random()
		for _, row := range rows {
			c.Out.Floats[row] = random.Float64()
		}
		return nil
	})
	Define("random_normal(mean float8 = 0, stddev float8 = 1) float8 volatile", Binary(func(c *Call, mean, deviation float64) (float64, error) {
		return mean + deviation*c.random().NormFloat64(), nil
	}))
	for _, t := range []*types.Type{types.Int4, types.Int8} {
		Define(forType(t, "random(min T, max T) T volatile"), Binary(randomBetween))
	}
	Define("setseed(float8) void stateful", Unary(func(c *Call, seed float64) (string, error) {
		if isNaN(seed) || math.Abs(seed) > 1 {
			return "", errParameter("setseed parameter %g is out of allowed range [-1,1]", seed)
		}
		*c.random() = *rand.New(rand.NewPCG(math.Float64bits(seed), 0))
		return "", nil
	}))
	Define("pg_sleep(float8) void stateful", Unary(sleep))

	Define("pg_typeof(any) regtype stable nulls", General(func(c *Call, _ []types.Value) (types.Value, error) {
		return types.Value{Int: int64(c.Args[0].Type.OID)}, nil
	}))
	for name, null := range map[string]bool{"num_nulls": true, "num_nonnulls": false} {
		Define(name+"(any...) int4 nulls", General(func(_ *Call, args []types.Value) (count types.Value, _ error) {
			for _, v := range args {
				count.Int += truth(v.Null == null)
			}
			return count, nil
		}))
	}
}

func (c *Context) random() *rand.Rand {
	if c.Random == nil {
		c.Random = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	return c.Random
}

func randomBetween(c *Call, low, high int64) (int64, error) {
	if low > high {
		return 0, errParameter("lower bound must be less than or equal to upper bound")
	}
	if span := uint64(high-low) + 1; span != 0 {
		return low + int64(c.random().Uint64N(span)), nil
	}
	return int64(c.random().Uint64()), nil
}

func sleep(c *Call, seconds float64) (string, error) {
	const century = 100 * 365 * 24 * 3600
	if seconds <= 0 || isNaN(seconds) {
		return "", nil
	}
	select {
	case <-time.After(time.Duration(min(seconds, century) * float64(time.Second))):
		return "", nil
	case <-c.Ctx.Done():
		return "", context.Cause(c.Ctx)
	}
}
