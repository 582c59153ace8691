// Package gin says which terms a gin index holds for a value, and which of them
// a condition needs. The postings and their life are those of a bm25 index.
//
// A Formula never misses a row that meets its condition. If it is exact it finds
// no others either, and the rows need no second look.
//
// Start with Class, then formula.go.
package gin

import (
	"crypto/sha256"
	"encoding/binary"

	"dowse/sql/types"
	"dowse/sql/types/document"
	"dowse/sql/types/tsearch"
)

// Class is an operator class. Its terms are a stored format:
//
//	tsvector_ops    each lexeme
//	array_ops       the sort key of each element that is not NULL
//	jsonb_path_ops  for each scalar, its path, '=' and its sort key
//	jsonb_ops       those, and '?' with each string that the operator ? finds
//
// A path has '[' for each array on the way, and for each key '.', a uvarint
// length and its bytes. A long one is replaced by '#' and its SHA-256.
type Class string

// The classes.
const (
	Lexemes   Class = "tsvector_ops"
	Elements  Class = "array_ops"
	JSON      Class = "jsonb_ops"
	JSONPaths Class = "jsonb_path_ops"
)

// Classes lists them, each type's default first.
var Classes = []Class{Lexemes, Elements, JSON, JSONPaths}

// Accepts reports whether the class indexes a type.
func (c Class) Accepts(t *types.Type) bool {
	switch c {
	case Lexemes:
		return t == types.TSVector
	case Elements:
		return t.Elem != nil && t.Elem.AppendKey != nil
	}
	return t == types.JSONB
}

// ClassOf returns the named class, or with no name the type's default, or "".
func ClassOf(name string, t *types.Type) Class {
	for _, c := range Classes {
		if string(c) == name || name == "" && c.Accepts(t) {
			return c
		}
	}
	return ""
}

// EachTerm visits the terms of a value, which is not NULL. It builds them in buffer.
func (c Class) EachTerm(t *types.Type, value string, buffer []byte, visit func(term []byte)) {
	switch c {
	case Lexemes:
		for entry := range tsearch.Vector(value).All() {
			visit(types.View(entry.Lexeme))
		}
	case Elements:
		for element := range types.Array(value).All() {
			if !element.Null {
				visit(t.Elem.AppendKey(buffer[:0], element))
			}
		}
	case JSON:
		eachString(document.Binary(value), func(s string) { visit(appendStringTerm(buffer[:0], s)) })
		fallthrough
	case JSONPaths:
		eachScalar(document.Binary(value), buffer[:0], visit)
	}
}

func appendStringTerm(dst []byte, s string) []byte { return append(append(dst, '?'), s...) }

// eachString visits an object's keys, an array's strings, or a string itself.
func eachString(value document.Binary, visit func(string)) {
	if value.Kind() == document.StringKind {
		text, _ := value.Unquoted() // which cannot fail for a jsonb
		visit(text)
	} else if !value.Kind().IsScalar() {
		for key, member := range value.Members() {
			if value.Kind() == document.ObjectKind {
				visit(key)
			} else if member.Kind().IsScalar() {
				eachString(member, visit)
			}
		}
	}
}

const maxPathBytes = 128

// eachScalar visits the terms of the scalars in a value. It reports whether a
// document that has them all must contain the value. That is not so with an empty
// container, which has no term, or one in an array, whose terms other elements may share.
func eachScalar(value document.Binary, path []byte, visit func(term []byte)) (exact bool) {
	if len(path) > maxPathBytes {
		sum := sha256.Sum256(path)
		path = append([]byte{'#'}, sum[:]...)
	}
	if value.Kind().IsScalar() {
		visit(value.AppendKey(append(path, '=')))
		return true
	}
	exact = value.Len() > 0
	for key, member := range value.Members() {
		var below []byte
		if value.Kind() == document.ObjectKind {
			below = append(binary.AppendUvarint(append(path, '.'), uint64(len(key))), key...)
		} else {
			below, exact = append(path, '['), exact && member.Kind().IsScalar()
		}
		exact = eachScalar(member, below, visit) && exact
	}
	return exact
}
