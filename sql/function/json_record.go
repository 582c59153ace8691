package function

import (
	"dowse/sql/sqlerr"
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
		return arrayFromJSON(c, part, t.Elem)
	}
	text, err := part.Unquoted()
	if err != nil {
		return types.Null, err
	}
	return t.Parse(c.env(), text)
}

// arrayFromJSON gives an array as many dimensions as its first element is deep.
func arrayFromJSON[J jsonValue[J]](c *Call, array J, elem *types.Type) (types.Value, error) {
	var dimensions []types.Dimension
	parts := []J{array}
	for len(parts) > 0 && parts[0].Kind() == document.ArrayKind && len(dimensions) <= types.MaxArrayDimensions {
		length, inner := parts[0].Len(), []J(nil)
		for _, part := range parts {
			if part.Kind() != document.ArrayKind || part.Len() != length {
				return types.Null, sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON array").
					WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
			}
			for _, member := range part.Members() {
				inner = append(inner, member)
			}
		}
		dimensions, parts = append(dimensions, types.Dimension{Length: int32(length), Lower: 1}), inner
	}
	b := types.NewArrayBuilder(elem)
	for _, part := range parts {
		element, err := fromJSON(c, part, elem)
		if err != nil {
			return types.Null, err
		}
		b.Append(element)
	}
	return buildArray(&b, dimensions...)
}
