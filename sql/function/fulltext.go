package function

import (
	"slices"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/document"
	"dowse/sql/types/tsearch"
)

type tsvector = tsearch.Vector

func init() {
	defineComparisons(types.TSVector, types.TSVector)
	defineComparisons(types.TSQuery, types.TSQuery)
	Define("get_current_ts_config() regconfig stable", General(func(c *Call, _ []types.Value) (types.Value, error) {
		return types.RegConfig.Parse(nil, c.defaultConfigName())
	}))
	defineConfigured("to_tsvector", "text) tsvector", func(_ *Call, config *tsearch.Config, args []types.Value) (types.Value, error) {
		return vectorValue(config.Vector(args[0].Str))
	})
	defineConfigured("to_tsvector", "jsonb) tsvector", func(_ *Call, config *tsearch.Config, args []types.Value) (types.Value, error) {
		return vectorValue(config.Vector(appendStrings(nil, jsonb(args[0].Str))...))
	})
	for name, parse := range map[string]func(*tsearch.Config, string) (*tsearch.Query, error){
		"to_tsquery": (*tsearch.Config).Query, "plainto_tsquery": (*tsearch.Config).PlainQuery,
		"phraseto_tsquery": (*tsearch.Config).PhraseQuery, "websearch_to_tsquery": (*tsearch.Config).WebQuery,
	} {
		defineConfigured(name, "text) tsquery", func(c *Call, config *tsearch.Config, args []types.Value) (types.Value, error) {
			type input struct {
				config *tsearch.Config
				text   string
			}
			return remember(c, input{config, args[0].Str}, func() (types.Value, error) { return types.QueryValue(parse(config, args[0].Str)) })
		})
	}
	defineConfigured("ts_headline", "text, tsquery) text", headline)
	defineConfigured("ts_headline", "text, tsquery, text) text", headline)
	defineMatching()
	defineVectorEditing()
	defineQueryEditing()
}

func (c *Call) defaultConfigName() string {
	if c.Context != nil && c.Session != nil {
		if name, ok := c.Session.Setting("default_text_search_config"); ok {
			return name
		}
	}
	return "english"
}

// defineConfigured defines a function whose first argument, a configuration, may be left out.
func defineConfigured(name, rest string, f func(c *Call, config *tsearch.Config, args []types.Value) (types.Value, error)) {
	Define(name+"(regconfig, "+rest, General(func(c *Call, args []types.Value) (types.Value, error) {
		config, err := tsearch.ConfigOf(uint32(args[0].Int))
		if err != nil {
			return types.Null, err
		}
		return f(c, config, args[1:])
	}))
	Define(name+"("+rest+" stable", func(c *Call, rows []int32) error {
		config, err := tsearch.ConfigNamed(c.defaultConfigName())
		if err != nil {
			return err
		}
		return General(func(c *Call, args []types.Value) (types.Value, error) { return f(c, config, args) })(c, rows)
	})
}

func vectorValue(v tsvector, err error) (types.Value, error) { return types.Value{Str: string(v)}, err }

func appendStrings(dst []string, value jsonb) []string {
	if value.Kind() == document.StringKind {
		text, _ := value.Unquoted() // which cannot fail for a jsonb
		return append(dst, text)
	} else if !value.Kind().IsScalar() {
		for _, member := range value.List() {
			dst = appendStrings(dst, member.Value)
		}
	}
	return dst
}

func headline(c *Call, config *tsearch.Config, args []types.Value) (v types.Value, err error) {
	q, err := tsearch.DecodeQuery(args[1].Str)
	if err != nil {
		return v, err
	}
	var text string
	if len(args) > 2 {
		text = args[2].Str
	}
	options, err := remember(c, text, func() (tsearch.HeadlineOptions, error) { return tsearch.ParseHeadlineOptions(text) })
	if err == nil {
		err = checkSize(int64(len(args[0].Str)/2) * int64(options.Growth()))
	}
	if err == nil {
		v.Str = config.Headline(args[0].Str, q, options)
	}
	return v, err
}

// preparedQuery is a tsquery that is ready for many rows.
type preparedQuery struct {
	query *tsearch.Query
	*tsearch.Ranker
}

func (c *Call) prepareQuery(stored string) (preparedQuery, error) {
	return remember(c, stored, func() (preparedQuery, error) {
		q, err := tsearch.DecodeQuery(stored)
		return preparedQuery{q, tsearch.NewRanker(q)}, err
	})
}

func matchVector(c *Call, vector, query string) (int64, error) {
	q, err := c.prepareQuery(query)
	return truth(err == nil && q.Matches(tsvector(vector), q.query)), err
}

func matchText(c *Call, text, query string) (int64, error) {
	config, err := tsearch.ConfigNamed(c.defaultConfigName())
	if err != nil {
		return 0, err
	}
	vector, err := config.Vector(text)
	if err == nil && c.Args[1].Type != types.TSQuery {
		var v types.Value
		v, err = types.QueryValue(config.PlainQuery(query))
		query = v.Str
	}
	if err != nil {
		return 0, err
	}
	return matchVector(c, string(vector), query)
}

func defineMatching() {
	defineAs("@@ ts_match_vq", "(tsvector, tsquery) bool", Binary(matchVector))
	defineAs("@@ ts_match_qv", "(tsquery, tsvector) bool", swapped(Binary(matchVector)))
	Define("@@(text, tsquery) bool stable", Binary(matchText))
	Define("@@(text, text) bool stable", Binary(matchText))
	for _, arguments := range []string{"(tsvector, tsquery", "(float4[], tsvector, tsquery"} {
		for _, rest := range []string{") float4", ", int4) float4"} {
			Define("ts_rank"+arguments+rest, rankBy((*tsearch.Ranker).Rank))
			Define("ts_rank_cd"+arguments+rest, rankBy((*tsearch.Ranker).CoverDensity))
		}
	}
}

func rankBy(rank func(*tsearch.Ranker, tsvector, tsearch.Weights, int) float32) Kernel {
	return General(func(c *Call, args []types.Value) (v types.Value, err error) {
		weights, normalization := tsearch.DefaultWeights, 0
		if c.Args[0].Type.Elem != nil {
			if weights, err = rankWeights(types.Array(args[0].Str)); err != nil {
				return v, err
			}
			args = args[1:]
		}
		if len(args) > 2 {
			normalization = int(args[2].Int)
		}
		q, err := c.prepareQuery(args[1].Str)
		if err == nil {
			v.Float = float64(rank(q.Ranker, tsvector(args[0].Str), weights, normalization))
		}
		return v, err
	})
}

// rankWeights keeps the default for a negative weight.
func rankWeights(given types.Array) (tsearch.Weights, error) {
	weights := tsearch.DefaultWeights
	if given.Rank() != 1 {
		return weights, sqlerr.New(sqlerr.ArraySubscriptError, "array of weight must be one-dimensional")
	} else if given.Len() < len(weights) {
		return weights, sqlerr.New(sqlerr.ArraySubscriptError, "array of weight is too short")
	}
	for i := range weights {
		switch w := given.At(i); {
		case w.Null:
			return weights, sqlerr.New(sqlerr.NullValueNotAllowed, "array of weight must not contain nulls")
		case w.Float > 1:
			return weights, errParameter("weight out of range")
		case w.Float >= 0:
			weights[i] = float32(w.Float)
		}
	}
	return weights, nil
}

func weightNamed(letter types.Value) (tsearch.Weight, error) {
	w, ok := tsearch.WeightOf(byte(letter.Int))
	if !ok {
		return 0, errParameter(`unrecognized weight: "%c"`, rune(letter.Int)).WithHint("Use one of A, B, C, D.")
	}
	return w, nil
}

func isAmong(lexeme string, array types.Value) bool {
	for v := range types.Array(array.Str).All() {
		if !v.Null && v.Str == lexeme {
			return true
		}
	}
	return false
}

func defineVectorEditing() {
	edit := func(declaration string, f func(v tsvector, args []types.Value) (tsvector, error)) {
		Define(declaration, General(func(_ *Call, args []types.Value) (types.Value, error) {
			return vectorValue(f(tsvector(args[0].Str), args[1:]))
		}))
	}
	setWeight := func(v tsvector, args []types.Value) (tsvector, error) {
		w, err := weightNamed(args[0])
		if err != nil {
			return "", err
		}
		return v.SetWeight(w, func(lexeme string) bool { return len(args) == 1 || isAmong(lexeme, args[1]) })
	}
	edit("setweight(tsvector, char) tsvector", setWeight)
	edit("setweight(tsvector, char, text[]) tsvector", setWeight)
	edit("||(tsvector, tsvector) tsvector", func(v tsvector, args []types.Value) (tsvector, error) { return v.Concat(tsvector(args[0].Str)) })
	edit("strip(tsvector) tsvector", func(v tsvector, _ []types.Value) (tsvector, error) { return v.Strip() })
	edit("ts_delete(tsvector, text) tsvector", func(v tsvector, args []types.Value) (tsvector, error) {
		return v.Filter(func(lexeme string, _ tsearch.Position) bool { return lexeme != args[0].Str })
	})
	edit("ts_delete(tsvector, text[]) tsvector", func(v tsvector, args []types.Value) (tsvector, error) {
		return v.Filter(func(lexeme string, _ tsearch.Position) bool { return !isAmong(lexeme, args[0]) })
	})
	edit("ts_filter(tsvector, char[]) tsvector", func(v tsvector, args []types.Value) (_ tsvector, err error) {
		var wanted []tsearch.Weight
		for letter := range types.Array(args[0].Str).All() {
			w, err := weightNamed(letter)
			if err != nil {
				return "", err
			}
			wanted = append(wanted, w)
		}
		return v.Filter(func(_ string, p tsearch.Position) bool { return p != 0 && slices.Contains(wanted, p.Weight()) })
	})
	Define("length(tsvector) int4", pure1(func(v string) int64 { return int64(tsvector(v).Len()) }))
	Define("tsvector_to_array(tsvector) text[]", listAsArray(func(_ *Call, args []types.Value) (lexemes []types.Value, _ error) {
		for e := range tsvector(args[0].Str).All() {
			lexemes = append(lexemes, types.Value{Str: e.Lexeme})
		}
		return lexemes, nil
	}))
	Define("array_to_tsvector(text[]) tsvector", General(func(_ *Call, args []types.Value) (types.Value, error) {
		var lexemes []string
		for v := range types.Array(args[0].Str).All() {
			if v.Null || v.Str == "" {
				return types.Null, errParameter("lexeme array may not contain nulls or empty strings")
			}
			lexemes = append(lexemes, v.Str)
		}
		return vectorValue(tsearch.VectorOf(lexemes))
	}))
	defineList("unnest(tsvector) (lexeme text, positions int2[], weights text[])", unnestVector)
}

func unnestVector(_ *Call, args []types.Value) (values []types.Value, _ error) {
	for e := range tsvector(args[0].Str).All() {
		values = append(values, types.Value{Str: e.Lexeme}, types.Null, types.Null)
		var places, weights []types.Value
		for i := range e.Len() {
			places = append(places, types.Value{Int: int64(e.At(i).Place())})
			weights = append(weights, types.Value{Str: string(rune(e.At(i).Weight().Letter()))})
		}
		if n := len(values); places != nil {
			values[n-2], values[n-1] = types.NewArray(types.Int2, places), types.NewArray(types.Text, weights)
		}
	}
	return values, nil
}

func defineQueryEditing() {
	join := func(op tsearch.Operator, distance int) Kernel {
		return General(func(_ *Call, args []types.Value) (_ types.Value, err error) {
			var sides [2]*tsearch.Query
			for i, arg := range args[:min(len(args), 2)] {
				if sides[i], err = tsearch.DecodeQuery(arg.Str); err != nil {
					return types.Null, err
				}
			}
			switch len(args) {
			case 1:
				return types.QueryValue(tsearch.Join(op, nil, sides[0], 0))
			case 2:
				return types.QueryValue(tsearch.Join(op, sides[0], sides[1], distance))
			}
			return types.QueryValue(tsearch.Join(op, sides[0], sides[1], int(args[2].Int)))
		})
	}
	defineAs("!! tsquery_not", "(tsquery) tsquery", join(tsearch.Not, 0))
	defineAs("&& tsquery_and", "(tsquery, tsquery) tsquery", join(tsearch.And, 0))
	defineAs("|| tsquery_or", "(tsquery, tsquery) tsquery", join(tsearch.Or, 0))
	defineAs("<-> tsquery_phrase", "(tsquery, tsquery) tsquery", join(tsearch.Phrase, 1))
	Define("tsquery_phrase(tsquery, tsquery, int4) tsquery", join(tsearch.Phrase, 0))
	Define("numnode(tsquery) int4", try1(func(stored string) (int64, error) {
		q, err := tsearch.DecodeQuery(stored)
		return int64(q.Size()), err
	}))
}
