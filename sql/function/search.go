package function

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"dowse/lexical/analysis"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() {
	defineList("tokenize(text text, analyzer text = auto) (term text, position int4, start_offset int4, end_offset int4)", tokenize)
}

var tokenBuffers = sync.Pool{New: func() any { return new(analysis.Tokens) }}

// maxAnalyzedBytes bounds a text whose tokens, many times its size, no budget counts.
const maxAnalyzedBytes = 16 << 20

// analyzerFor returns the named analyzer, unless the text is too long for any.
func analyzerFor(text, name string) (*analysis.Analyzer, error) {
	if len(text) > maxAnalyzedBytes {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a text of %d bytes is too long to analyze: the limit is %d MB", len(text), maxAnalyzedBytes>>20)
	}
	analyzer, err := analysis.New(strings.ToLower(cmp.Or(name, analysis.Default)), analysis.Options{})
	if err != nil {
		return nil, errParameter("analyzer cannot be %q", name).WithHint("Use one of %s.", strings.Join(analysis.Names(), ", "))
	}
	return analyzer, nil
}

// tokenize counts offsets in characters, as substr does, but from 0.
func tokenize(_ *Call, args []types.Value) (values []types.Value, err error) {
	analyzer, err := analyzerFor(args[0].Str, args[1].Str)
	if err != nil {
		return nil, err
	}
	tokens := tokenBuffers.Get().(*analysis.Tokens)
	defer tokenBuffers.Put(tokens)
	analyzer.Analyze(tokens, args[0].Str, analysis.Document|analysis.Offsets)
	var starts []int32
	for at := range args[0].Str {
		starts = append(starts, int32(at))
	}
	characters := func(offset int32) types.Value {
		n, _ := slices.BinarySearch(starts, offset)
		return types.Value{Int: int64(n)}
	}
	for _, token := range tokens.Terms {
		values = append(values, types.Value{Str: string(tokens.Term(&token))}, types.Value{Int: int64(token.Position)},
			characters(token.Start), characters(token.End))
	}
	return values, nil
}
