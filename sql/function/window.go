package function

// The executor computes these itself, so they are only declared.
func init() {
	for _, declaration := range []string{
		"row_number() int8", "rank() int8", "dense_rank() int8", "percent_rank() float8", "cume_dist() float8",
		"ntile(int4) int4", "first_value(anyelement) anyelement", "last_value(anyelement) anyelement",
		"nth_value(anyelement, int4) anyelement",
		"lag(anyelement) anyelement", "lag(anyelement, int4) anyelement", "lag(anycompatible, int4, anycompatible) anycompatible",
		"lead(anyelement) anyelement", "lead(anyelement, int4) anyelement", "lead(anycompatible, int4, anycompatible) anycompatible",
	} {
		Declare(declaration + " nulls").Window = true
	}
}
