package function

import (
	"iter"
	"strconv"
	"strings"

	"dowse/sql/types"
	"dowse/sql/types/document"
)

// jsonValue is what json and jsonb have in common.
type jsonValue[J any] interface {
	~string
	Kind() document.Kind
	Len() int
	At(i int) J
	Get(key string) J
	Members() iter.Seq2[string, J]
	Unquoted() (string, error)
}

func init() {
	defineJSONReaders[document.Text](types.JSON)
	defineJSONReaders[document.Binary](types.JSONB)
	defineCast(types.JSON, types.JSONB, Assignment, General(convertViaText))
	defineCast(types.JSONB, types.JSON, Assignment, General(convertViaText))
}

// defineJSONReaders declares the functions that take a document apart. Each
// gives its parts as JSON, or in a second form as text.
func defineJSONReaders[J jsonValue[J]](t *types.Type) {
	for _, form := range []struct {
		arrow, suffix, result string
		convert               func(part J) (string, error)
	}{
		{">", "", t.Name, func(part J) (string, error) { return string(part), nullUnless(part != "") }},
		{">>", "_text", "text", func(part J) (string, error) {
			if part == "" || part.Kind() == document.NullKind {
				return "", ErrNull
			}
			return part.Unquoted()
		}},
	} {
		convert, result := form.convert, form.result
		Define("-"+form.arrow+forType(t, "(T, text) ")+result, Binary(func(_ *Call, s, key string) (string, error) { return convert(J(s).Get(key)) }))
		Define("-"+form.arrow+forType(t, "(T, int4) ")+result, Binary(func(_ *Call, s string, i int64) (string, error) {
			if t == types.JSONB && J(s).Kind().IsScalar() && (i == 0 || i == -1) { // Postgres holds a scalar as an array of one
				return convert(J(s))
			}
			return convert(J(s).At(int(i)))
		}))
		Define("#"+form.arrow+forType(t, "(T, text[]) ")+result, try2(func(s, path string) (string, error) {
			part := J(s)
			for step := range types.Array(path).All() {
				part = child(part, step)
			}
			return convert(part)
		}))
		Define(forType(t, "T_extract_path"+form.suffix+"(T, text...) ")+result, General(func(_ *Call, args []types.Value) (v types.Value, err error) {
			part := J(args[0].Str)
			for _, step := range args[1:] {
				part = child(part, step)
			}
			v.Str, err = convert(part)
			return v, err
		}))
		defineList(forType(t, "T_each"+form.suffix+"(T) (key text, value ")+result+")", listMembers(document.ObjectKind, true, convert))
		defineList(forType(t, "T_array_elements"+form.suffix+"(T) (value ")+result+")", listMembers(document.ArrayKind, false, convert))
	}
	defineList(forType(t, "T_object_keys(T) text"), listMembers[J](document.ObjectKind, true, nil))
	Define(forType(t, "T_typeof(T) text"), pure1(func(s string) string { return J(s).Kind().String() }))
	Define(forType(t, "T_array_length(T) int4"), try1(func(s string) (int64, error) {
		switch kind := J(s).Kind(); {
		case kind.IsScalar():
			return 0, errParameter("cannot get array length of a scalar")
		case kind == document.ObjectKind:
			return 0, errParameter("cannot get array length of a non-array")
		}
		return int64(J(s).Len()), nil
	}))
}

// pathIndex reads a step of a path as an array's index.
func pathIndex(step string) (int, bool) {
	index, err := strconv.ParseInt(strings.TrimLeft(step, " "), 10, 32)
	return int(index), err == nil
}

func child[J jsonValue[J]](parent J, step types.Value) J {
	switch {
	case parent == "" || step.Null:
		return ""
	case parent.Kind() != document.ArrayKind:
		return parent.Get(step.Str)
	}
	if index, ok := pathIndex(step.Str); ok {
		return parent.At(index)
	}
	return ""
}

// listMembers lists a container's keys, its converted values, or both in turn.
func listMembers[J jsonValue[J]](want document.Kind, keys bool, convert func(J) (string, error)) list {
	return func(_ *Call, args []types.Value) (values []types.Value, _ error) {
		container := J(args[0].Str)
		if kind := container.Kind(); kind != want {
			found := "a scalar"
			if !kind.IsScalar() {
				found = "an " + kind.String()
			}
			if keys {
				return nil, errParameter("cannot deconstruct %s as an object", found)
			}
			return nil, errParameter("cannot extract elements from %s", found)
		}
		for key, member := range container.Members() {
			if keys {
				values = append(values, types.Value{Str: key})
			}
			if convert != nil {
				s, err := convert(member)
				if err != nil && !isNullResult(err) {
					return nil, err
				}
				values = append(values, types.Value{Str: s, Null: err != nil})
			}
		}
		return values, nil
	}
}
