package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Walk visits each part of a tree after those inside it, so that what a visit
// puts in is not visited.
func Walk(tree *pg.Node, visit func(proto.Message)) {
	walk(tree.ProtoReflect(), func(message protoreflect.Message) bool {
		visit(message.Interface())
		return true
	})
}

// walk goes on for as long as visit returns true.
func walk(message protoreflect.Message, visit func(protoreflect.Message) bool) (finished bool) {
	finished = true
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field.Message() != nil && field.IsList() {
			for i := 0; i < value.List().Len() && finished; i++ {
				finished = walk(value.List().Get(i).Message(), visit)
			}
		} else if field.Message() != nil {
			finished = walk(value.Message(), visit)
		}
		return finished
	})
	return finished && visit(message)
}

// Leftmost returns the first query of a set operation, which names its columns and
// holds its INTO, and any other query itself.
func Leftmost(query *pg.SelectStmt) *pg.SelectStmt {
	for query.GetLarg() != nil {
		query = query.Larg
	}
	return query
}
