package catalog

import (
	"encoding/json"
	"fmt"
	"reflect"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// An object is stored as JSON: {"Format": 1, "Kind": "Table", "Object": {...}}.
// The object's keys are its Go fields' names, so renaming one changes the
// format. A type is its OID; an expression is described in expr/stored.go.
const format = 1

type stored struct {
	Format int
	Kind   string
	Object json.RawMessage
}

var kinds = map[string]func() Object{
	"Role":     func() Object { return new(Role) },
	"Database": func() Object { return new(Database) },
	"Schema":   func() Object { return new(Schema) },
	"Table":    func() Object { return new(Table) },
	"Index":    func() Object { return new(Index) },
	"View":     func() Object { return new(View) },
	"Sequence": func() Object { return new(Sequence) },
	"Enum":     func() Object { return new(Enum) },
}

// Encode returns an object's stored form.
func Encode(object Object) ([]byte, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	return json.Marshal(stored{Format: format, Kind: reflect.TypeOf(object).Elem().Name(), Object: data})
}

// Decode returns the catalog that holds the encoded objects.
func Decode(encoded [][]byte) (*Catalog, error) {
	c := New()
	var users []Object // these wait until every type is known
	for _, data := range encoded {
		object, err := decodeObject(data)
		if err != nil {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "cannot read the catalog: %v", err)
		}
		if enum, ok := object.(*Enum); ok {
			c.set(enum.OID, enum.Typed())
		} else {
			users = append(users, object)
		}
	}
	for _, object := range users {
		var missing types.OID
		object = mapParts(object, func(t *types.Type) *types.Type {
			if known := c.Type(t.OID); known != nil {
				return known
			}
			missing = t.OID
			return t
		}, nil)
		if missing != 0 {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "%q uses the unknown type %d", object.Head().Name, missing)
		}
		c.set(object.Head().OID, object)
	}
	return c, nil
}

func decodeObject(data []byte) (Object, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	if s.Format != format || kinds[s.Kind] == nil {
		return nil, fmt.Errorf("a %s in format %d needs a newer release", s.Kind, s.Format)
	}
	object := kinds[s.Kind]()
	return object, json.Unmarshal(s.Object, object)
}
