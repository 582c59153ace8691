package syscat

import (
	"fmt"
	"slices"
	"strconv"

	"dowse/sql/catalog"
	"dowse/sql/types"
)

// The views of information_schema. Their columns have the base types of the
// standard's domains.
func init() {
	fromEach(view(InformationSchema, "schemata", `catalog_name name, schema_name name, schema_owner name,
		default_character_set_catalog name = null, default_character_set_schema name = null,
		default_character_set_name name = null, sql_path varchar = null`), func(r *rows, s *catalog.Schema) {
		if r.mayKnowOf(s, 0) {
			r.add(r.scope.Database.Name, s.Name, r.nameOf(r.ownerOf(s)))
		}
	})

	fromEach(view(InformationSchema, "tables", `table_catalog name, table_schema name, table_name name, table_type varchar,
		self_referencing_column_name name = null, reference_generation varchar = null, user_defined_type_catalog name = null,
		user_defined_type_schema name = null, user_defined_type_name name = null, is_insertable_into varchar,
		is_typed varchar = NO, commit_action varchar = null`), func(r *rows, object catalog.Object) {
		if _, isUsers := object.(*catalog.Table); r.isListed(object) {
			kind := either(r.isTemporary(object), "LOCAL TEMPORARY", either(kindOf(object) == 'r', "BASE TABLE", "VIEW"))
			r.add(r.scope.Database.Name, r.schemaOf(object), object.Head().Name, kind, yesOrNo(isUsers))
		}
	})

	fromEach(view(InformationSchema, "columns", `table_catalog name, table_schema name, table_name name, column_name name,
		ordinal_position int4, column_default varchar, is_nullable varchar, data_type varchar, character_maximum_length int4,
		character_octet_length int4, numeric_precision int4, numeric_precision_radix int4, numeric_scale int4,
		datetime_precision int4, interval_type varchar = null, interval_precision int4 = null, character_set_catalog name = null,
		character_set_schema name = null, character_set_name name = null, collation_catalog name = null,
		collation_schema name = null, collation_name name = null, domain_catalog name = null, domain_schema name = null,
		domain_name name = null, udt_catalog name, udt_schema name, udt_name name, scope_catalog name = null,
		scope_schema name = null, scope_name name = null, maximum_cardinality int4 = null, dtd_identifier name,
		is_self_referencing varchar = NO, is_identity varchar, identity_generation varchar, identity_start varchar,
		identity_increment varchar, identity_maximum varchar, identity_minimum varchar, identity_cycle varchar,
		is_generated varchar, generation_expression varchar, is_updatable varchar`), func(r *rows, object catalog.Object) {
		if !r.isListed(object) {
			return
		}
		for _, c := range r.columnsOf(object) {
			if !c.Dropped && r.mayKnowOf(object, c.Number) {
				addColumn(r, object, &c)
			}
		}
	})

	fromEach(view(InformationSchema, "views", `table_catalog name, table_schema name, table_name name, view_definition varchar,
		check_option varchar = NONE, is_updatable varchar = NO, is_insertable_into varchar = NO, is_trigger_updatable varchar = NO,
		is_trigger_deletable varchar = NO, is_trigger_insertable_into varchar = NO`), func(r *rows, v *catalog.View) {
		if r.mayKnowOf(v, 0) {
			r.add(r.scope.Database.Name, r.schemaOf(v), v.Name, when(r.rights().Owns(v), r.viewDefinition(v)))
		}
	})

	fromEach(view(InformationSchema, "sequences", `sequence_catalog name, sequence_schema name, sequence_name name, data_type varchar,
		numeric_precision int4, numeric_precision_radix int4 = 2, numeric_scale int4 = 0, start_value varchar,
		minimum_value varchar, maximum_value varchar, increment varchar, cycle_option varchar`), func(r *rows, s *catalog.Sequence) {
		if r.mayKnowOf(s, 0) && !r.catalog.IsIdentity(s) {
			r.add(r.scope.Database.Name, r.schemaOf(s), s.Name, s.Type.Display, numberPrecisions[s.Type], fmt.Sprint(s.Start),
				fmt.Sprint(s.Min), fmt.Sprint(s.Max), fmt.Sprint(s.Increment), yesOrNo(s.Cycle))
		}
	})

	declareConstraintViews()
}

func yesOrNo(yes bool) string { return either(yes, "YES", "NO") }

// isListed reports whether an object is a table or a view that the user may know of,
// and no other connection's own.
func (e *env) isListed(object catalog.Object) bool {
	kind := kindOf(object)
	return (kind == 'r' || kind == 'v') && (!e.isTemporary(object) || object.Head().Parent == e.scope.TempSchema) && e.mayKnowOf(object, 0)
}

// numberPrecisions are the binary digits of the numbers of fixed size.
var numberPrecisions = map[*types.Type]int{types.Int2: 16, types.Int4: 32, types.Int8: 64, types.Float4: 24, types.Float8: 53}

// measures are what information_schema says of a type's range. A nil one is NULL.
type measures struct{ length, octets, precision, radix, scale, fraction any }

func measure(t *types.Type, modifier int32) (m measures) {
	const modifierBias, longestCharacter, longestValue, microseconds = 4, 4, 1 << 30, 6
	limited := modifier >= 0
	switch {
	case t == types.Text || t == types.Varchar || t == types.Bpchar:
		m.length, m.octets = when(limited, modifier-modifierBias), either(limited, longestCharacter*(modifier-modifierBias), longestValue)
	case t.Category == types.BitCategory:
		m.length = when(limited, modifier)
	case t == types.Numeric:
		precision, scale := types.NumericLimits(modifier)
		m.precision, m.radix, m.scale = when(limited, precision), 10, when(limited, scale)
	case isNumber(t):
		m.precision, m.radix, m.scale = numberPrecisions[t], 2, when(t.Layout == types.IntLayout, 0)
	case t == types.Date:
		m.fraction = 0
	case t.Category == types.DateTimeCategory || t == types.Interval:
		m.fraction = min(uint16(modifier), microseconds)
	}
	return m
}

func addColumn(r *rows, object catalog.Object, c *catalog.Column) {
	t, isUsers := object.(*catalog.Table)
	var byDefault, generation any
	if c.Generated != nil {
		generation = r.printDefault(t, c, false)
	} else if defaultOf(c) != nil {
		byDefault = r.printDefault(t, c, false)
	}
	dataType := c.Type.Display
	if c.Type.Elem != nil {
		dataType = "ARRAY"
	} else if c.Type.OID >= types.FirstExtensionOID {
		dataType = "USER-DEFINED"
	}
	isIdentity, s := c.Identity != catalog.NoIdentity, &catalog.Sequence{}
	if isIdentity {
		s = r.catalog.IdentitySequence(t, c.Number)
	}
	identity := func(n int64) any { return when(isIdentity, strconv.FormatInt(n, 10)) }
	database, m := r.scope.Database.Name, measure(c.Type, c.Modifier)
	r.add(database, r.schemaOf(object), object.Head().Name, c.Name, c.Number, byDefault, yesOrNo(!c.NotNull), dataType,
		m.length, m.octets, m.precision, m.radix, m.scale, m.fraction, database, r.nameOf(r.schemaOfType(c.Type)), c.Type.Name,
		strconv.Itoa(int(c.Number)), yesOrNo(isIdentity), when(isIdentity, either(c.Identity == catalog.IdentityAlways, "ALWAYS", "BY DEFAULT")),
		identity(s.Start), identity(s.Increment), identity(s.Max), identity(s.Min), yesOrNo(s.Cycle),
		either(c.Generated != nil, "ALWAYS", "NEVER"), generation, yesOrNo(isUsers))
}

// fromEachKnown is fromEach for the tables that the user may know of.
func fromEachKnown(rel *Relation, add func(r *rows, t *catalog.Table)) {
	fromEach(rel, func(r *rows, t *catalog.Table) {
		if r.mayKnowOf(t, 0) {
			add(r, t)
		}
	})
}

// fromEachKnownConstraint is fromEachConstraint for those on columns that the user may know of.
func fromEachKnownConstraint(rel *Relation, add func(r *rows, c constraint)) {
	fromEachConstraint(rel, func(r *rows, c constraint) {
		if !slices.ContainsFunc(c.columns, func(column catalog.ColumnNumber) bool { return !r.mayKnowOf(c.table, column) }) {
			add(r, c)
		}
	})
}

func declareConstraintViews() {
	const ofConstraint, ofTable = `constraint_catalog name, constraint_schema name, constraint_name name`, `table_catalog name, table_schema name, table_name name`

	fromEachKnown(view(InformationSchema, "table_constraints", ofConstraint+", "+ofTable+`, constraint_type varchar, is_deferrable varchar,
		initially_deferred varchar, enforced varchar = YES, nulls_distinct varchar`), func(r *rows, t *catalog.Table) {
		database, schema := r.scope.Database.Name, r.schemaOf(t)
		for _, c := range r.constraintsOf(t) {
			letter, keywords := c.kind()
			r.add(database, schema, c.name, database, schema, t.Name, keywords, yesOrNo(c.key().Deferrable), yesOrNo(c.key().Deferred),
				when(letter == 'u', yesOrNo(letter == 'u' && !c.index.NullsNotDistinct)))
		}
		forNotNull(t, func(name string, _ *catalog.Column) {
			r.add(database, schema, name, database, schema, t.Name, "CHECK", "NO", "NO", nil)
		})
	})

	fromEachKnown(view(InformationSchema, "check_constraints", ofConstraint+`, check_clause varchar`), func(r *rows, t *catalog.Table) {
		database, schema := r.scope.Database.Name, r.schemaOf(t)
		for _, c := range t.Checks {
			r.add(database, schema, c.Name, "("+r.print(t, c.Condition, false)+")")
		}
		forNotNull(t, func(name string, c *catalog.Column) { r.add(database, schema, name, c.Name+" IS NOT NULL") })
	})

	fromEachKnownConstraint(view(InformationSchema, "key_column_usage", ofConstraint+", "+ofTable+`, column_name name,
		ordinal_position int4, position_in_unique_constraint int4`), func(r *rows, c constraint) {
		database, schema := r.scope.Database.Name, r.schemaOf(c.table)
		for i, number := range either(c.check == nil, c.columns, nil) {
			var position any
			if k := c.foreign; k != nil {
				position = slices.Index(get[*catalog.Index](r.env, k.Index).KeyColumns(), k.ReferencedColumns[i]) + 1
			}
			r.add(database, schema, c.name, database, schema, c.table.Name, c.table.Column(number).Name, i+1, position)
		}
	})

	fromEachKnownConstraint(view(InformationSchema, "constraint_column_usage", ofTable+", column_name name, "+ofConstraint), func(r *rows, c constraint) {
		database, used, numbers := r.scope.Database.Name, c.table, c.columns
		if k := c.foreign; k != nil {
			used, numbers = get[*catalog.Table](r.env, k.Table), k.ReferencedColumns
		}
		for _, number := range numbers {
			r.add(database, r.schemaOf(used), used.Name, used.Column(number).Name, database, r.schemaOf(c.table), c.name)
		}
	})

	fromEachKnown(view(InformationSchema, "referential_constraints", ofConstraint+`, unique_constraint_catalog name,
		unique_constraint_schema name, unique_constraint_name name, match_option varchar, update_rule varchar, delete_rule varchar`),
		func(r *rows, t *catalog.Table) {
			for _, k := range t.ForeignKeys {
				database, unique := r.scope.Database.Name, get[*catalog.Index](r.env, k.Index)
				named := unique.Constraint != catalog.NoConstraint
				r.add(database, r.schemaOf(t), k.Name, when(named, database), when(named, r.schemaOf(unique)), when(named, unique.Name),
					either(k.MatchFull, "FULL", "NONE"), actionKeywords[k.OnUpdate], actionKeywords[k.OnDelete])
			}
		})
}

// forNotNull visits a table's NOT NULL columns, which the standard counts as checks.
func forNotNull(t *catalog.Table, visit func(constraint string, c *catalog.Column)) {
	for i := range t.Columns {
		if c := &t.Columns[i]; c.NotNull && !c.Dropped {
			visit(fmt.Sprintf("%d_%d_%d_not_null", t.Parent, t.OID, c.Number), c)
		}
	}
}
