package syscat

import (
	"strconv"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/types"
)

// The OIDs of the system tables that rows name as the class of an object.
const (
	typeClass       types.OID = 1247
	relationClass   types.OID = 1259
	roleClass       types.OID = 1260
	databaseClass   types.OID = 1262
	defaultClass    types.OID = 2604
	constraintClass types.OID = 2606
	schemaClass     types.OID = 2615
	ruleClass       types.OID = 2618
	extensionClass  types.OID = 3079
)

func init() {
	fromEach(table(relationClass, "pg_class", `oid oid, relname name, relnamespace oid, reltype oid = 0, reloftype oid = 0,
		relowner oid, relam oid, relfilenode oid, reltablespace oid = 0, relpages int4 = 0, reltuples float4,
		relallvisible int4 = 0, reltoastrelid oid = 0, relhasindex bool, relisshared bool = f, relpersistence char,
		relkind char, relnatts int2, relchecks int2, relhasrules bool, relhastriggers bool, relhassubclass bool = f,
		relrowsecurity bool, relforcerowsecurity bool, relispopulated bool = t, relreplident char,
		relispartition bool = f, relrewrite oid = 0, relfrozenxid xid = 0, relminmxid xid = 0, relacl text[],
		reloptions text[], relpartbound text = null`), addClass, "oid")

	fromEach(table(1249, "pg_attribute", `attrelid oid, attname name, atttypid oid, attstattarget int4 = -1, attlen int2,
		attnum int2, attndims int4, attcacheoff int4 = -1, atttypmod int4, attbyval bool, attalign char, attstorage char,
		attcompression char =, attnotnull bool, atthasdef bool, atthasmissing bool = f, attidentity char, attgenerated char,
		attisdropped bool, attislocal bool = t, attinhcount int4 = 0, attcollation oid, attacl text[],
		attoptions text[], attfdwoptions text[] = null, attmissingval text[] = null`), addAttributes, "attrelid")

	fromEach(table(defaultClass, "pg_attrdef", `oid oid, adrelid oid, adnum int2, adbin text`), func(r *rows, t *catalog.Table) {
		for i := range t.Columns {
			if c := &t.Columns[i]; defaultOf(c) != nil {
				r.add(memberOID(t.OID, c.Number), t.OID, c.Number, exprRef{defaultRef, t.OID, int(c.Number)}.String())
			}
		}
	}, "adrelid")

	fromEach(table(2224, "pg_sequence", `seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8,
		seqcache int8, seqcycle bool`), func(r *rows, s *catalog.Sequence) {
		r.add(s.OID, s.Type.OID, s.Start, s.Increment, s.Max, s.Min, s.Cache, s.Cycle)
	}, "seqrelid")

	fromEach(table(ruleClass, "pg_rewrite", `oid oid, rulename name = _RETURN, ev_class oid, ev_type char = 1, ev_enabled char = O,
		is_instead bool = t, ev_qual text = <>, ev_action text = <>`), func(r *rows, v *catalog.View) {
		r.add(v.OID, v.OID)
	}, "oid", "ev_class")

	fromEach(table(schemaClass, "pg_namespace", `oid oid, nspname name, nspowner oid, nspacl text[]`), func(r *rows, s *catalog.Schema) {
		r.add(s.OID, s.Name, r.ownerOf(s), r.spell(s.ACL))
	}, "oid")
}

// kindOf returns a relation's relkind, or 0 for another object.
func kindOf(object catalog.Object) byte {
	switch o := object.(type) {
	case *catalog.Table:
		return 'r'
	case *catalog.Index:
		return 'i'
	case *catalog.Sequence:
		return 'S'
	case *catalog.View:
		return 'v'
	case *Relation:
		return either[byte](o.OID < firstViewOID, 'r', 'v')
	}
	return 0
}

func addClass(r *rows, object catalog.Object) {
	h, kind := object.Head(), kindOf(object)
	if kind == 0 {
		return
	}
	var (
		method               types.OID
		storage              catalog.StorageID
		options              []catalog.Option
		checks               int
		indexed, hasTriggers bool
		secured, forced      bool
		count                = -1.0
	)
	switch o := object.(type) {
	case *catalog.Table:
		method, storage, options, checks = methodOID(heapMethod), o.Storage, o.Options, len(o.Checks)
		indexed, hasTriggers, secured, forced = len(r.catalog.Indexes(o.OID)) > 0, r.inForeignKey(o), o.RowSecurity, o.ForceRowSecurity
		if r.mayCount(o) {
			count = float64(r.session.RowCount(o))
		}
	case *catalog.View:
		options = o.Options
	case *catalog.Index:
		method, storage, options = methodOID(o.Method), o.Storage, o.Options
	case *catalog.Sequence:
		storage, count = o.Storage, 1
	}
	var settings []string
	for _, option := range options {
		settings = append(settings, option.Name+"="+option.Value)
	}
	r.add(h.OID, h.Name, h.Parent, r.ownerOf(object), method, storage, count, indexed, either(r.isTemporary(object), 't', 'p'),
		kind, len(r.columnsOf(object)), checks, kind == 'v', hasTriggers, secured, forced, either(kind == 'r', 'd', 'n'), r.spell(h.ACL), settings)
}

func (e *env) isTemporary(object catalog.Object) bool {
	return object.Head().Parent >= types.FirstUserOID && e.catalog.IsTemporary(object)
}

// inForeignKey reports whether a table is at either end of a foreign key. Postgres
// enforces those by triggers, so clients look for them only in tables with triggers.
func (e *env) inForeignKey(t *catalog.Table) bool {
	return len(t.ForeignKeys) > 0 || len(e.catalog.Referrers(t.OID)) > 0
}

var identityLetters = [...]byte{catalog.IdentityByDefault: 'd', catalog.IdentityAlways: 'a'}

func addAttributes(r *rows, object catalog.Object) {
	columns := r.columnsOf(object)
	for i := range columns {
		c := &columns[i]
		name, t := c.Name, c.Type
		if c.Dropped {
			name = "........pg.dropped." + strconv.Itoa(int(c.Number)) + "........"
		}
		r.add(object.Head().OID, name, either(c.Dropped, 0, t.OID), t.Size, c.Number, either(t.Elem != nil, 1, 0), c.Modifier,
			isByValue(t), alignmentOf(t), storageOf(t), c.NotNull, defaultOf(c) != nil, identityLetters[c.Identity],
			either(c.Generated != nil, 's', 0), c.Dropped, collationOf(t), r.spell(c.ACL), columnOptions(columns, c))
	}
}

// columnOptions quotes the values, since pg_dump copies them into SQL as they are.
func columnOptions(columns []catalog.Column, c *catalog.Column) []string {
	if c.Embedding == nil {
		return nil
	}
	return []string{
		catalog.EmbedModelOption + "=" + parser.QuoteName(c.Embedding.Model),
		catalog.EmbedFromOption + "=" + parser.QuoteName(columns[c.Embedding.From-1].Name),
	}
}

// defaultOf returns what Postgres keeps as a column's default: a generated
// column's expression too, but not an identity column's call of its sequence.
func defaultOf(c *catalog.Column) *expr.Expr {
	if c.Generated != nil || c.Identity != catalog.NoIdentity {
		return c.Generated
	}
	return c.Default
}
