package binder

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// distinctOptions returns a statement's options, of which none may be repeated.
func (b *binder) distinctOptions(list []*pg.Node) (options []*pg.DefElem) {
	for _, node := range list {
		option := node.GetDefElem()
		if slices.ContainsFunc(options, func(o *pg.DefElem) bool { return o.Defname == option.Defname }) {
			panic(b.errRedundantOption(option))
		}
		options = append(options, option)
	}
	return options
}

func (b *binder) errRedundantOption(option *pg.DefElem) failure {
	return b.errorAt(option.Location, sqlerr.SyntaxError, "conflicting or redundant options")
}

// textOption returns the value of an option in parentheses, as it was written.
func (b *binder) textOption(option *pg.DefElem) string {
	switch v := option.Arg.GetNode().(type) {
	case *pg.Node_String_:
		return v.String_.Sval
	case *pg.Node_Integer:
		return strconv.Itoa(int(v.Integer.Ival))
	case *pg.Node_Float:
		return v.Float.Fval
	case *pg.Node_Boolean:
		return strconv.FormatBool(v.Boolean.Boolval)
	}
	panic(b.errorAt(nowhere, sqlerr.SyntaxError, "%s requires a parameter", option.Defname))
}

func (b *binder) booleanOption(option *pg.DefElem) bool {
	if option.Arg == nil {
		return true
	}
	i := slices.Index([]string{"true", "on", "1", "false", "off", "0"}, strings.ToLower(b.textOption(option)))
	if i < 0 {
		panic(b.errorAt(nowhere, sqlerr.SyntaxError, "%s requires a Boolean value", option.Defname))
	}
	return i < 3
}

// optionList returns the options of WITH (...) or SET (...).
func (b *binder) optionList(nodes []*pg.Node) []catalog.Option {
	var options []catalog.Option
	for _, node := range nodes {
		n := node.GetDefElem()
		option := catalog.Option{Name: dotted(n.Defnamespace, n.Defname), Value: "true"}
		if name := n.Arg.GetTypeName(); name != nil {
			option.Value = strings.Join(identifiers(name.Names), ".")
		} else if n.Arg != nil {
			option.Value = b.textOption(n)
		}
		if slices.ContainsFunc(options, func(o catalog.Option) bool { return o.Name == option.Name }) {
			panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, `parameter "%s" specified more than once`, option.Name))
		}
		options = append(options, option)
	}
	return options
}
