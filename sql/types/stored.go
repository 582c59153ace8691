package types

import (
	"encoding/json"
	"math"
)

// MarshalJSON stores a type in the catalog as its OID.
func (t *Type) MarshalJSON() ([]byte, error) { return json.Marshal(t.OID) }

// UnmarshalJSON sets only the OID, by which the catalog then finds the type.
func (t *Type) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &t.OID) }

// storedValue survives JSON, which has no NaN and no arbitrary bytes.
type storedValue struct {
	Int       int64  `json:",omitempty"`
	FloatBits uint64 `json:",omitempty"`
	Bytes     []byte `json:",omitempty"`
	Null      bool   `json:",omitempty"`
}

// MarshalJSON stores a value in the catalog.
func (v Value) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedValue{v.Int, math.Float64bits(v.Float), []byte(v.Str), v.Null})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (v *Value) UnmarshalJSON(data []byte) error {
	var s storedValue
	err := json.Unmarshal(data, &s)
	*v = Value{s.Int, math.Float64frombits(s.FloatBits), string(s.Bytes), s.Null}
	return err
}
