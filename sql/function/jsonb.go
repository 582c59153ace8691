package function

import (
	"slices"
	"strconv"

	"dowse/internal/pace"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/sql/types/document"
)

type jsonb = document.Binary

func init() {
	contains := Binary(func(c *Call, a, b string) (int64, error) {
		work := pace.Counter{Ctx: c.ctx()}
		contained := jsonb(a).Contains(&work, jsonb(b))
		return truth(contained), work.Err
	})
	defineAs("@> jsonb_contains", "(jsonb, jsonb) bool", contains)
	defineAs("<@ jsonb_contained", "(jsonb, jsonb) bool", swapped(contains))
	defineAs("? jsonb_exists", "(jsonb, text) bool", test2(func(s, key string) bool { return jsonb(s).Has(key) }))
	defineAs("?| jsonb_exists_any", "(jsonb, text[]) bool", hasKeys(false))
	defineAs("?& jsonb_exists_all", "(jsonb, text[]) bool", hasKeys(true))
	Define("jsonb_pretty(jsonb) text", try1(func(s string) (string, error) { return jsonb(s).Pretty() }))
	Define("jsonb_subscript(jsonb, text) jsonb", try2(func(s, step string) (string, error) {
		part := child(jsonb(s), types.Value{Str: step})
		return string(part), nullUnless(part != "")
	}))

	defineAs("|| jsonb_concat", "(jsonb, jsonb) jsonb", try2(concatenateJSON))
	Define("-(jsonb, text) jsonb", try2(func(s, key string) (string, error) { return deleteKeys(jsonb(s), types.Value{Str: key}) }))
	Define("-(jsonb, text[]) jsonb", try2(func(s, keys string) (string, error) { return deleteKeys(jsonb(s), types.Array(keys).Values()...) }))
	Define("-(jsonb, int4) jsonb", try2(deleteElement))
	Define("#-(jsonb, text[]) jsonb", try2(func(s, path string) (string, error) { return edit{}.apply(s, types.Array(path).Values()) }))
	Define("jsonb_set(jsonb_in jsonb, path text[], replacement jsonb, create_if_missing bool = true) jsonb",
		General(func(_ *Call, args []types.Value) (v types.Value, err error) {
			v.Str, err = edit{value: jsonb(args[2].Str), create: args[3].Int != 0}.apply(args[0].Str, types.Array(args[1].Str).Values())
			return v, err
		}))
	Define("jsonb_insert(jsonb_in jsonb, path text[], replacement jsonb, insert_after bool = false) jsonb",
		General(func(_ *Call, args []types.Value) (v types.Value, err error) {
			change := edit{value: jsonb(args[2].Str), create: true, insert: true, after: args[3].Int != 0}
			v.Str, err = change.apply(args[0].Str, types.Array(args[1].Str).Values())
			return v, err
		}))
	Define("jsonb_assign(jsonb, jsonb, text...) jsonb nulls", General(assignJSON))

	for _, t := range []*types.Type{types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric} {
		defineCast(types.JSONB, t, Explicit, General(jsonToScalar))
	}
}

func hasKeys(every bool) Kernel {
	return Binary(func(c *Call, s, keys string) (int64, error) {
		work := pace.Counter{Ctx: c.ctx()}
		for key := range types.Array(keys).All() {
			if work.Stop(len(s)/16) || !key.Null && jsonb(s).Has(key.Str) != every {
				return truth(!every), work.Err
			}
		}
		return truth(every), nil
	})
}

func jsonToScalar(c *Call, args []types.Value) (v types.Value, err error) {
	value, t := jsonb(args[0].Str), c.Out.Type
	switch kind := value.Kind(); {
	case kind == document.BoolKind && t == types.Bool:
		v = types.BoolValue(value == document.True)
	case kind == document.NumberKind && t == types.Bool:
		err = errParameter("cannot cast jsonb numeric to type boolean")
	case kind != document.NumberKind:
		err = errParameter("cannot cast jsonb %s to type %s", kind, t.Display)
	case t.Layout == types.IntLayout:
		v.Int, err = numericToInt(t, value.Number())
	case t.Layout == types.FloatLayout:
		v.Float, err = numericToFloat(t, value.Number())
	default:
		v.Str, err = c.number(value.Number(), nil)
	}
	return v, err
}

func concatenateJSON(a, b string) (string, error) {
	if err := checkSize(int64(len(a) + len(b))); err != nil {
		return "", err
	}
	kind := document.ArrayKind
	if jsonb(a).Kind() == document.ObjectKind && jsonb(b).Kind() == document.ObjectKind {
		kind = document.ObjectKind
	}
	var members []document.Member
	for _, value := range []jsonb{jsonb(a), jsonb(b)} {
		if value.Kind() == kind {
			members = append(members, value.List()...)
		} else {
			members = append(members, document.Member{Value: value})
		}
	}
	return string(document.Container(kind, members)), nil
}

func deleteKeys(container jsonb, keys ...types.Value) (string, error) {
	if container.Kind().IsScalar() {
		return "", errParameter("cannot delete from scalar")
	}
	doomed := make(map[types.Value]bool, len(keys))
	for _, key := range keys {
		doomed[key] = true
	}
	return string(document.Container(container.Kind(), slices.DeleteFunc(container.List(), func(m document.Member) bool {
		if container.Kind() == document.ArrayKind {
			m.Key, _ = m.Value.Unquoted() // which cannot fail for a jsonb
		}
		return (container.Kind() == document.ObjectKind || m.Value.Kind() == document.StringKind) && doomed[types.Value{Str: m.Key}]
	}))), nil
}

func deleteElement(s string, index int64) (string, error) {
	switch kind := jsonb(s).Kind(); {
	case kind.IsScalar():
		return "", errParameter("cannot delete from scalar")
	case kind == document.ObjectKind:
		return "", errParameter("cannot delete from object using integer index")
	}
	return edit{}.apply(s, []types.Value{{Str: strconv.FormatInt(index, 10)}})
}

// edit changes the value at the end of a path.
type edit struct {
	value         jsonb // none deletes
	create        bool  // add the last step if it is missing
	insert, after bool  // keep the element that is there
	fill          bool  // add every missing step, padding arrays with nulls
}

func (e edit) apply(s string, path []types.Value) (string, error) {
	switch {
	case jsonb(s).Kind().IsScalar() && e.value == "":
		return "", errParameter("cannot delete path in scalar")
	case jsonb(s).Kind().IsScalar() && !e.fill:
		return "", errParameter("cannot set path in scalar")
	case len(path) > document.MaxDepth:
		return "", document.ErrTooDeep()
	case len(path) == 0:
		return s, nil
	}
	if err := checkSize(int64(len(s)+len(e.value)) + totalSize(path)); err != nil {
		return "", err
	}
	result, err := e.at(jsonb(s), path, 0)
	return string(result), err
}

func (e edit) at(container jsonb, path []types.Value, level int) (jsonb, error) {
	step, last := path[level], level == len(path)-1
	if step.Null {
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	} else if container == "" {
		container = emptyFor(step.Str)
	} else if container.Kind().IsScalar() && e.fill {
		return "", errParameter("cannot replace existing key").WithDetail("The path assumes key is a composite object, but it is a scalar value.")
	} else if container.Kind().IsScalar() {
		return container, nil
	}
	members, index, found, err := e.locate(container, step.Str, level)
	switch {
	case err != nil:
		return "", err
	case !found && !e.fill && (!last || !e.create):
		return container, nil
	case found && last && e.insert && container.Kind() == document.ObjectKind:
		return "", errParameter("cannot replace existing key").WithHint("Try using the function jsonb_set to replace key value.")
	case !found || last && e.insert:
		index += int(truth(found && e.after))
		members = slices.Insert(members, index, document.Member{Key: step.Str})
	}
	if !last {
		members[index].Value, err = e.at(members[index].Value, path, level+1)
	} else if members[index].Value = e.value; e.value == "" {
		members = slices.Delete(members, index, index+1)
	}
	return document.Container(container.Kind(), members), err
}

// locate returns a container's members, and where a step is or would be among them.
func (e edit) locate(container jsonb, step string, level int) (members []document.Member, index int, found bool, err error) {
	const maxPadding = 1 << 20
	members = container.List()
	if container.Kind() == document.ObjectKind {
		index = slices.IndexFunc(members, func(m document.Member) bool { return m.Key == step })
		return members, max(index, 0), index >= 0, nil
	}
	index, ok := pathIndex(step)
	if !ok {
		err = sqlerr.New(sqlerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step)
	} else if index < 0 {
		index += len(members)
	}
	found = index >= 0 && index < len(members)
	if e.fill && (index < 0 || index-len(members) > maxPadding) {
		return nil, 0, false, errParameter("path element at position %d is out of range: %s", level+1, step)
	}
	for e.fill && len(members) < index {
		members = append(members, document.Member{Value: document.Null})
	}
	return members, min(max(index, 0), len(members)), found, err
}

// emptyFor returns the container that a step of a path suggests.
func emptyFor(step string) jsonb {
	if _, isIndex := pathIndex(step); isIndex {
		return document.Container(document.ArrayKind, nil)
	}
	return document.Container(document.ObjectKind, nil)
}

// assignJSON is SET target[step]... = value.
func assignJSON(_ *Call, args []types.Value) (v types.Value, err error) {
	target, value, path := jsonb(args[0].Str), jsonb(args[1].Str), args[2:]
	if slices.ContainsFunc(path, func(step types.Value) bool { return step.Null }) {
		return v, sqlerr.New(sqlerr.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
	}
	if args[0].Null {
		target = emptyFor(path[0].Str)
	}
	if args[1].Null {
		value = document.Null
	}
	v.Str, err = edit{value: value, fill: true}.apply(string(target), path)
	return v, err
}
