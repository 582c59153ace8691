package function

import (
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/document"
	"dowse/sql/types/jsonpath"
)

func init() {
	const arguments = "(target jsonb, path jsonpath, vars jsonb = {}, silent bool = false)"
	Define("jsonb_path_exists"+arguments+" bool", General(pathExists))
	Define("@?(jsonb, jsonpath) bool", General(pathExists))
	Define("jsonb_path_match"+arguments+" bool", General(pathMatches))
	Define("@@(jsonb, jsonpath) bool", General(pathMatches))
	defineList("jsonb_path_query"+arguments+" jsonb", func(c *Call, args []types.Value) (values []types.Value, err error) {
		items, _, err := c.queryPath(args)
		for _, item := range items {
			values = append(values, types.Value{Str: string(item)})
		}
		return values, err
	})
	Define("jsonb_path_query_array"+arguments+" jsonb", General(func(c *Call, args []types.Value) (types.Value, error) {
		items, _, err := c.queryPath(args)
		members, size := make([]document.Member, len(items)), 0
		for i, item := range items {
			members[i].Value, size = item, size+len(item)
		}
		if err := checkSize(int64(size)); err != nil {
			return types.Null, err
		}
		return types.Value{Str: string(document.Container(document.ArrayKind, members))}, err
	}))
	Define("jsonb_path_query_first"+arguments+" jsonb", General(func(c *Call, args []types.Value) (types.Value, error) {
		items, _, err := c.queryPath(args)
		if len(items) == 0 {
			return types.Null, err
		}
		return types.Value{Str: string(items[0])}, err
	}))
}

var noVariables = document.Container(document.ObjectKind, nil)

// isSilent is true for the operators, which have no argument to say so.
func isSilent(args []types.Value) bool { return len(args) < 4 || args[3].Int != 0 }

// queryPath also reports whether it silenced an error.
func (c *Call) queryPath(args []types.Value) (items []jsonb, silenced bool, err error) {
	path, err := remember(c, args[1].Str, func() (*jsonpath.Path, error) { return jsonpath.Parse(args[1].Str) })
	if err != nil {
		return nil, false, err
	}
	variables := noVariables
	if len(args) > 2 {
		variables = jsonb(args[2].Str)
	}
	if items, err = path.Query(c.ctx(), jsonb(args[0].Str), variables); isSilent(args) && jsonpath.IsSuppressible(err) {
		return items, true, nil
	}
	return items, false, err
}

func pathExists(c *Call, args []types.Value) (types.Value, error) {
	items, silenced, err := c.queryPath(args)
	if silenced {
		return types.Null, nil
	}
	return types.BoolValue(len(items) > 0), err
}

func pathMatches(c *Call, args []types.Value) (types.Value, error) {
	items, _, err := c.queryPath(args)
	switch {
	case err != nil:
		return types.Null, err
	case len(items) == 1 && items[0].Kind() == document.BoolKind:
		return types.BoolValue(items[0] == document.True), nil
	case isSilent(args) || len(items) == 1 && items[0] == document.Null:
		return types.Null, nil
	}
	return types.Null, sqlerr.New(sqlerr.SingletonSQLJSONItemRequired, "single boolean result is expected")
}
