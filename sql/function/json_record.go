package function

import (
	"dowse/sql/types"
	"dowse/sql/types/document"
)

// JSONMember and JSONBMember read an object's member as the call's type. They
// give the columns of json_to_record and its kin.
var (
	JSONMember  = Define("json_member(json, text) any", General(readMember[document.Text]))
	JSONBMember = Define("jsonb_member(jsonb, text) any", General(readMember[document.Binary]))
)

func init() { JSONMember.Volatility, JSONBMember.Volatility = Stable, Stable }

func readMember[J jsonValue[J]](c *Call, args []types.Value) (types.Value, error) {
	object := J(args[0].Str)
	if object.Kind() != document.ObjectKind {
		return types.Null, errParameter("cannot read a record from a JSON %s", object.Kind())
	}
	return fromJSON(c, object.Get(args[1].Str), c.Out.Type)
}

func fromJSON[J jsonValue[J]](c *Call, part J, t *types.Type) (types.Value, error) {
	switch {
	case part == "" || part.Kind() == document.NullKind:
		return types.Null, nil
	case t == types.JSON || t == types.JSONB:
		return t.Parse(c.env(), c.text(0, types.Value{Str: string(part)}))
	case t.Elem != nil && part.Kind() == document.ArrayKind:
		var elements []types.Value
		for _, member := range part.Members() {
			element, err := fromJSON(c, member, t.Elem)
			if err != nil {
				return types.Null, err
			}
			elements = append(elements, element)
		}
		return types.NewArray(t.Elem, elements), nil
	}
	text, err := part.Unquoted()
	if err != nil {
		return types.Null, err
	}
	return t.Parse(c.env(), text)
}
