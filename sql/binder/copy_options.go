package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// copyOptionRules says where each option of COPY applies.
var copyOptionRules = map[string]struct{ csvOnly, notBinary, fromOnly, toOnly bool }{
	"format": {}, "encoding": {}, "header": {}, "log_verbosity": {},
	"freeze":         {fromOnly: true},
	"on_error":       {fromOnly: true},
	"delimiter":      {notBinary: true},
	"null":           {notBinary: true},
	"default":        {notBinary: true, fromOnly: true},
	"quote":          {csvOnly: true},
	"escape":         {csvOnly: true},
	"force_quote":    {csvOnly: true, toOnly: true},
	"force_not_null": {csvOnly: true, fromOnly: true},
	"force_null":     {csvOnly: true, fromOnly: true},
}

// copyOptions checks COPY's options, for the columns with the given names.
func (b *binder) copyOptions(n *pg.CopyStmt, columns []string) bound.CopyOptions {
	given := map[string]*pg.DefElem{}
	for _, option := range b.distinctOptions(n.Options) {
		if _, ok := copyOptionRules[option.Defname]; !ok {
			panic(b.errorAt(option.Location, sqlerr.SyntaxError, "option %q not recognized", option.Defname))
		}
		given[option.Defname] = option
	}
	o := bound.CopyOptions{Delimiter: '\t', Null: `\N`, Quote: '"'}
	o.Format = bound.CopyFormat(b.choiceOption(given["format"], "text", "csv", "binary"))
	if o.Format == bound.CSVFormat {
		o.Delimiter, o.Null = ',', ""
	}
	for _, node := range n.Options {
		b.checkCopyOption(node.GetDefElem(), o.Format, n.IsFrom)
	}
	o.Delimiter, o.Quote = b.byteOption(given["delimiter"], o.Delimiter), b.byteOption(given["quote"], o.Quote)
	o.Escape = b.byteOption(given["escape"], o.Quote)
	if option := given["null"]; option != nil {
		o.Null = b.textOption(option)
	}
	if option := given["header"]; option != nil {
		o.MatchHeader = strings.EqualFold(option.Arg.GetString_().GetSval(), "match")
		o.Header = o.MatchHeader || b.booleanOption(option)
	}
	o.SkipErrors = b.choiceOption(given["on_error"], "stop", "ignore") == 1
	o.Verbose = b.choiceOption(given["log_verbosity"], "default", "verbose") == 1
	o.ForceQuote = b.columnsOption(given["force_quote"], columns)
	o.ForceNotNull = b.columnsOption(given["force_not_null"], columns)
	o.ForceNull = b.columnsOption(given["force_null"], columns)
	b.checkCopyOptions(o, n.IsFrom)
	return o
}

func (b *binder) checkCopyOption(option *pg.DefElem, format bound.CopyFormat, isFrom bool) {
	name := strings.ToUpper(option.Defname)
	switch rules := copyOptionRules[option.Defname]; {
	case rules.notBinary && format == bound.BinaryFormat:
		panic(b.errorAt(nowhere, sqlerr.SyntaxError, "cannot specify %s in BINARY mode", name))
	case rules.csvOnly && format != bound.CSVFormat:
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "COPY %s requires CSV mode", name))
	case rules.fromOnly && !isFrom:
		panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, "COPY %s cannot be used with COPY TO", name))
	case rules.toOnly && isFrom:
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "COPY %s cannot be used with COPY FROM", name))
	case name == "DEFAULT":
		panic(b.unsupported(option.Location, "COPY option DEFAULT"))
	case name == "FREEZE":
		// Rows never need freezing, so either value asks for what they get.
		b.booleanOption(option)
	case name == "ENCODING":
		if encoding := b.textOption(option); types.EncodingName(encoding) != "UTF8" {
			panic(b.unsupported(option.Location, "COPY encoding %q", encoding).hint("Convert the file to UTF-8."))
		}
	}
}

// checkCopyOptions refuses options under which the data could not be read back.
func (b *binder) checkCopyOptions(o bound.CopyOptions, isFrom bool) {
	isCSV, isBinary := o.Format == bound.CSVFormat, o.Format == bound.BinaryFormat
	code, message := sqlerr.InvalidParameterValue, ""
	switch {
	case o.Delimiter == '\r' || o.Delimiter == '\n':
		message = "COPY delimiter cannot be newline or carriage return"
	case strings.ContainsAny(o.Null, "\r\n"):
		message = "COPY null representation cannot use newline or carriage return"
	case !isCSV && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, o.Delimiter) >= 0:
		message = `COPY delimiter cannot be "` + string(o.Delimiter) + `"`
	case isCSV && o.Delimiter == o.Quote:
		message = "COPY delimiter and quote must be different"
	case strings.IndexByte(o.Null, o.Delimiter) >= 0:
		message = "COPY delimiter character must not appear in the NULL specification"
	case isCSV && strings.IndexByte(o.Null, o.Quote) >= 0:
		message = "CSV quote character must not appear in the NULL specification"
	case isBinary && o.Header:
		code, message = sqlerr.FeatureNotSupported, "cannot specify HEADER in BINARY mode"
	case o.MatchHeader && !isFrom:
		code, message = sqlerr.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`
	case isBinary && o.SkipErrors:
		code, message = sqlerr.SyntaxError, "only ON_ERROR STOP is allowed in BINARY mode"
	default:
		return
	}
	panic(b.errorAt(nowhere, code, "%s", message))
}

// choiceOption returns which of the choices an option is; the first if it is nil.
func (b *binder) choiceOption(option *pg.DefElem, choices ...string) int {
	if option == nil {
		return 0
	}
	value := b.textOption(option)
	i := slices.Index(choices, strings.ToLower(value))
	if i < 0 {
		panic(b.errorAt(option.Location, sqlerr.InvalidParameterValue, "COPY %s %q not recognized", option.Defname, value))
	}
	return i
}

func (b *binder) byteOption(option *pg.DefElem, fallback byte) byte {
	if option == nil {
		return fallback
	}
	value := b.textOption(option)
	if len(value) != 1 {
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "COPY %s must be a single one-byte character", option.Defname))
	}
	return value[0]
}

// columnsOption returns, for each column, whether an option lists it.
func (b *binder) columnsOption(option *pg.DefElem, columns []string) []bool {
	listed := slices.Repeat([]bool{option.GetArg().GetAStar() != nil}, len(columns))
	if option == nil || option.Arg.GetAStar() != nil {
		return listed
	}
	if option.Arg.GetList() == nil {
		panic(b.errorAt(option.Location, sqlerr.InvalidParameterValue, "argument to option %q must be a list of column names", option.Defname))
	}
	for _, name := range identifiers(option.Arg.GetList().Items) {
		i := slices.Index(columns, name)
		if i < 0 {
			panic(b.errorAt(nowhere, sqlerr.InvalidColumnReference, "%s column %q not referenced by COPY", strings.ToUpper(option.Defname), name))
		}
		listed[i] = true
	}
	return listed
}
