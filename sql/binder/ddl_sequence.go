package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (d *definer) createSequence(n *pg.CreateSeqStmt) {
	d.Command = "CREATE SEQUENCE"
	d.add(&bound.CreateSequence{NewName: d.newRelationName(n.Sequence, n.IfNotExists), Options: d.sequenceOptions(n.Options, false)})
}

func (d *definer) alterSequence(n *pg.AlterSeqStmt) {
	d.Command = "ALTER SEQUENCE"
	if object := d.existing(n.Sequence, n.MissingOk); object != nil {
		d.add(&bound.AlterSequence{Sequence: as[*catalog.Sequence](d.binder, object), Options: d.sequenceOptions(n.Options, false)})
	}
}

// sequenceOptions binds the options of a sequence, or of an identity column's.
func (b *binder) sequenceOptions(nodes []*pg.Node, identity bool) (o bound.SequenceOptions) {
	numbers := map[string]*bound.SequenceNumber{
		"start": &o.Start, "increment": &o.Increment, "minvalue": &o.Min, "maxvalue": &o.Max, "cache": &o.Cache, "restart": &o.Restart,
	}
	for _, n := range b.distinctOptions(nodes) {
		switch {
		case identity && (n.Defname == "as" || n.Defname == "owned_by"):
			panic(b.errRedundantOption(n))
		case numbers[n.Defname] != nil:
			*numbers[n.Defname] = b.sequenceNumber(n)
		case n.Defname == "as":
			o.Type, _ = b.typeName(n.Arg.GetTypeName())
		case n.Defname == "cycle":
			o.Cycle = &n.Arg.GetBoolean().Boolval
		case n.Defname == "owned_by":
			o.OwnedBy = b.sequenceOwner(identifiers(n.Arg.GetList().Items))
		case n.Defname == "sequence_name" && identity:
			_, o.Name = b.splitName(identifiers(n.Arg.GetList().Items), n.Location)
		default:
			panic(b.unsupported(n.Location, `sequence option "%s"`, n.Defname))
		}
	}
	return o
}

func (b *binder) sequenceNumber(n *pg.DefElem) bound.SequenceNumber {
	if n.Arg == nil {
		return bound.SequenceNumber{Named: true}
	}
	return bound.SequenceNumber{Named: true, Value: &b.parse(types.Int8, b.textOption(n), nowhere).Value.Int}
}

func (b *binder) sequenceOwner(name []string) *bound.SequenceOwner {
	if len(name) == 1 {
		if name[0] != "none" {
			panic(b.errorAt(nowhere, sqlerr.SyntaxError, "invalid OWNED BY option").hint("Specify OWNED BY table.column or OWNED BY NONE."))
		}
		return &bound.SequenceOwner{}
	}
	relation, columnName := b.member(name)
	table := as[*catalog.Table](b, relation)
	return &bound.SequenceOwner{Table: table, Column: b.columnNamed(table, columnName, nowhere).Number}
}
