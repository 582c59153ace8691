package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/internal/lazy"
	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// alterTable binds ALTER TABLE, and the same forms of ALTER INDEX, VIEW and SEQUENCE.
func (d *definer) alterTable(n *pg.AlterTableStmt) {
	object := d.altered(n.Objtype, n.Relation, nil, n.MissingOk)
	if object == nil {
		return
	}
	d.checkOwns(object)
	table, isTable := object.(*catalog.Table)
	t := &tableAlterer{tableDefiner: tableDefiner{definer: d, name: object.Head().Name}, table: table}
	// Only a check of the stored rows lets writers go on.
	mode := lock.ShareUpdateExclusive
	var last []bound.Step
	for _, node := range n.Cmds {
		command := node.GetAlterTableCmd()
		if step := d.relationCommand(object, command); step != nil {
			last = append(last, step)
			continue
		}
		if !isTable {
			d.refuse(command.Subtype == pg.AlterTableType_AT_ColumnDefault && catalog.KindOf(object) == "view", nowhere, "a default on a view")
			panic(d.errorAt(nowhere, sqlerr.WrongObjectType, `ALTER action %s cannot be performed on relation "%s"`, commandName(command), t.name))
		}
		if t.command(command); command.Subtype != pg.AlterTableType_AT_ValidateConstraint {
			mode = lock.AccessExclusive
		}
	}
	if actions := t.actions(); len(actions) > 0 {
		d.add(&bound.AlterTable{Table: table, Lock: mode, Actions: actions})
	}
	d.Steps = append(d.Steps, last...)
}

// altered returns the object of an ALTER, by whichever name is set, or nil if IF
// EXISTS skips it. As in Postgres, ALTER TABLE takes any relation.
func (d *definer) altered(objectType pg.ObjectType, relation *pg.RangeVar, name *pg.Node, ifExists bool) catalog.Object {
	kind := kindOf(objectType)
	d.Command = "ALTER " + strings.ToUpper(kind)
	if !slices.Contains([]string{"table", "view", "index", "sequence"}, kind) {
		d.refuse(name == nil, nowhere, "this form of "+d.Command)
		return d.objectNamed(kind, name)
	}
	object := d.existing(relation, ifExists)
	if object != nil && kind != "table" && kind != catalog.KindOf(object) {
		panic(d.wrongKind(object, kind))
	}
	return object
}

var wordStart = lazy.Regexp(`\B[A-Z]`)

// commandName names a subcommand in a message: AT_AddColumn is ADD COLUMN.
func commandName(n *pg.AlterTableCmd) string {
	return strings.ToUpper(wordStart().ReplaceAllString(strings.TrimPrefix(n.Subtype.String(), "AT_"), " $0"))
}

// relationCommand binds a subcommand that is not only for tables, or returns nil.
func (d *definer) relationCommand(object catalog.Object, n *pg.AlterTableCmd) bound.Step {
	switch n.Subtype {
	case pg.AlterTableType_AT_ChangeOwner:
		if _, isIndex := object.(*catalog.Index); isIndex {
			panic(d.errorAt(nowhere, sqlerr.WrongObjectType, `cannot change owner of index "%s"`, object.Head().Name).
				hint("Change the ownership of the index's table instead."))
		}
		return &bound.SetOwner{Object: object, Owner: d.role(n.Newowner)}
	case pg.AlterTableType_AT_EnableRowSecurity, pg.AlterTableType_AT_DisableRowSecurity:
		return &bound.SetRowSecurity{Table: as[*catalog.Table](d.binder, object), On: n.Subtype == pg.AlterTableType_AT_EnableRowSecurity}
	case pg.AlterTableType_AT_ForceRowSecurity, pg.AlterTableType_AT_NoForceRowSecurity:
		return &bound.SetRowSecurity{Table: as[*catalog.Table](d.binder, object), Force: true, On: n.Subtype == pg.AlterTableType_AT_ForceRowSecurity}
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
		kind := catalog.KindOf(object)
		d.refuse(kind == "sequence", nowhere, "an option of "+withArticle(kind))
		options := d.optionList(n.Def.GetList().Items)
		if n.Subtype == pg.AlterTableType_AT_SetRelOptions {
			if kind == "view" {
				d.viewOptions(options)
			}
			return &bound.SetOptions{Object: object, Set: options}
		}
		step := &bound.SetOptions{Object: object}
		for _, option := range options {
			step.Reset = append(step.Reset, option.Name)
		}
		return step
	}
	return nil
}

// tableAlterer collects the actions of one ALTER TABLE.
type tableAlterer struct {
	tableDefiner
	table   *catalog.Table
	dropped []string
	types   *bound.SetTypes
}

func (t *tableAlterer) command(n *pg.AlterTableCmd) {
	switch n.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		t.addColumnCommand(n.Def.GetColumnDef(), n.MissingOk)
	case pg.AlterTableType_AT_DropColumn:
		t.dropped = append(t.dropped, n.Name)
		t.do(dropPass, &bound.DropColumn{Column: n.Name, IfExists: n.MissingOk, Cascade: cascades(n.Behavior)})
	case pg.AlterTableType_AT_AlterColumnType:
		t.setType(n.Name, n.Def.GetColumnDef())
	case pg.AlterTableType_AT_ColumnDefault:
		if n.Def == nil {
			t.do(t.passToDrop(n.Name), &bound.SetDefault{Column: n.Name})
		} else {
			t.do(attributePass, &bound.SetDefault{Column: n.Name, Value: t.columnValue(n.Name, defaultClause, n.Def)})
		}
	case pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_ResetOptions:
		t.columnOptions(n)
	case pg.AlterTableType_AT_SetNotNull:
		t.do(attributePass, &bound.SetNotNull{Column: n.Name, NotNull: true})
	case pg.AlterTableType_AT_DropNotNull:
		t.do(t.passToDrop(n.Name), &bound.SetNotNull{Column: n.Name})
	case pg.AlterTableType_AT_DropExpression:
		t.do(dropPass, &bound.DropGenerated{Column: n.Name, IfExists: n.MissingOk})
	case pg.AlterTableType_AT_AddIdentity:
		t.do(lastPass, t.identity(n.Name, n.Def.GetConstraint()))
	case pg.AlterTableType_AT_SetIdentity:
		t.setIdentity(n.Name, n.Def.GetList().Items)
	case pg.AlterTableType_AT_DropIdentity:
		t.do(dropPass, &bound.DropIdentity{Column: n.Name, IfExists: n.MissingOk})
	case pg.AlterTableType_AT_AddConstraint:
		t.constraint(n.Def.GetConstraint())
	case pg.AlterTableType_AT_ValidateConstraint:
		t.do(lastPass, &bound.ValidateConstraint{Name: n.Name})
	case pg.AlterTableType_AT_DropConstraint:
		t.do(dropPass, &bound.DropConstraint{Name: n.Name, IfExists: n.MissingOk, Cascade: cascades(n.Behavior)})
	case pg.AlterTableType_AT_SetStorage, pg.AlterTableType_AT_SetCompression, pg.AlterTableType_AT_SetStatistics:
		t.columnNumbers(t.table, []string{n.Name}, nowhere, noSuchColumn)
		t.notice("%s has no effect: the store chooses for itself", commandName(n))
	case pg.AlterTableType_AT_SetTableSpace:
		t.checkTablespace(n.Name)
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_DropOids:
		// Every table is so already.
	default:
		panic(t.unsupported(nowhere, "ALTER TABLE ... %s", commandName(n)))
	}
}

// passToDrop says when a column's attribute can go: first, unless the column is new.
func (t *tableAlterer) passToDrop(column string) pass {
	if slices.Contains(t.columns, column) {
		return attributePass
	}
	return dropPass
}

func (t *tableAlterer) addColumnCommand(n *pg.ColumnDef, ifNotExists bool) {
	exists := t.table.ColumnNamed(n.Colname) != nil && !slices.Contains(t.dropped, n.Colname) || slices.Contains(t.columns, n.Colname)
	if exists && ifNotExists {
		t.add(&bound.Notice{Message: sqlerr.New(sqlerr.DuplicateColumn, `column "%s" of relation "%s" already exists, skipping`, n.Colname, t.name)})
		return
	}
	t.columnDefinition(n)
}

// columnOptions binds ALTER COLUMN ... SET (...) and RESET (...).
func (t *tableAlterer) columnOptions(n *pg.AlterTableCmd) {
	action := &bound.SetEmbedding{Column: n.Name, Reset: n.Subtype == pg.AlterTableType_AT_ResetOptions}
	for _, option := range t.optionList(n.Def.GetList().Items) {
		switch option.Name {
		case catalog.EmbedModelOption:
			action.Model = option.Value
		case catalog.EmbedFromOption:
			action.From = option.Value
		case "n_distinct", "n_distinct_inherited":
			panic(t.unsupported(nowhere, "the column option %s", option.Name))
		default:
			panic(t.errorAt(nowhere, sqlerr.InvalidParameterValue, "unrecognized parameter %q", option.Name))
		}
		if option.Value == "" {
			panic(t.errorAt(nowhere, sqlerr.InvalidParameterValue, "%s cannot be empty", option.Name))
		}
	}
	if action.Reset {
		t.do(t.passToDrop(n.Name), action)
	} else {
		t.do(lastPass, action)
	}
}

func (t *tableAlterer) setIdentity(column string, options []*pg.Node) {
	action := &bound.SetIdentity{Column: column}
	var rest []*pg.Node
	for _, node := range options {
		if option := node.GetDefElem(); option.Defname == "generated" {
			action.Identity = identityKind(byte(option.Arg.GetInteger().Ival))
		} else {
			rest = append(rest, node)
		}
	}
	action.Options = t.sequenceOptions(rest, true)
	t.do(lastPass, action)
}
