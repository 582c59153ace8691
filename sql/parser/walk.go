package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Walk visits each part of a tree after those inside it, so that what a visit
// puts in is not visited.
func Walk(tree *pg.Node, visit func(proto.Message)) error {
	return protorange.Options{}.Range(tree.ProtoReflect(), nil, func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			visit(message.Interface())
		}
		return nil
	})
}

// Leftmost returns the first query of a set operation, which names its columns and
// holds its INTO, and any other query itself.
func Leftmost(query *pg.SelectStmt) *pg.SelectStmt {
	for query.GetLarg() != nil {
		query = query.Larg
	}
	return query
}
