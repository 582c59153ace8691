package binder

import (
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types/datetime"
)

func (b *binder) set(n *pg.VariableSetStmt) bound.Statement {
	set := &bound.Set{Command: "SET", Name: strings.ToLower(n.Name), Local: n.IsLocal}
	switch n.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		set.Value = b.settingValue(set.Name, n.Args)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		set.Default = true
	case pg.VariableSetKind_VAR_RESET, pg.VariableSetKind_VAR_RESET_ALL:
		set.Command, set.Default = "RESET", true
	case pg.VariableSetKind_VAR_SET_CURRENT:
		panic(b.unsupported(nowhere, "SET ... FROM CURRENT"))
	default:
		if n.Name == "TRANSACTION SNAPSHOT" {
			panic(b.unsupported(nowhere, "SET TRANSACTION SNAPSHOT"))
		}
		return &bound.SetTransaction{Modes: transactionModes(n.Args), Session: n.Name != "TRANSACTION"}
	}
	return set
}

// settingValue joins the arguments of SET into one text.
func (b *binder) settingValue(name string, args []*pg.Node) string {
	if len(args) > 1 && name != "search_path" && name != "datestyle" {
		panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, "SET %s takes only one argument", name))
	}
	parts := make([]string, len(args))
	for i, arg := range args {
		if cast := arg.GetTypeCast(); cast != nil { // SET TIME ZONE INTERVAL '...'
			return b.hoursOf(cast)
		}
		if parts[i], _ = constantText(arg.GetAConst()); name == "search_path" {
			parts[i] = parser.QuoteName(parts[i])
		}
	}
	return strings.Join(parts, ", ")
}

// hoursOf returns an interval literal as the number of hours that names a time zone.
func (b *binder) hoursOf(literal *pg.TypeCast) string {
	b.enter()
	defer b.leave()
	interval := datetime.DecodeInterval(fold(b.typeCast(literal)).Value.Str)
	if interval.Months != 0 || interval.Days != 0 {
		panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, "a time zone's interval cannot specify months or days"))
	}
	return strconv.FormatFloat((time.Duration(interval.Micros) * time.Microsecond).Hours(), 'f', -1, 64)
}

func (b *binder) databaseDefault(n *pg.AlterDatabaseSetStmt) bound.Statement {
	database := b.databaseNamed(n.Dbname).(*catalog.Database)
	b.checkOwns(database)
	return &bound.StoreDefault{Set: b.defaultSetting(n.Setstmt), Database: database}
}

func (b *binder) roleDefault(n *pg.AlterRoleSetStmt) bound.Statement {
	b.refuse(n.Role == nil, nowhere, "ALTER ROLE ALL")
	store := &bound.StoreDefault{Set: b.defaultSetting(n.Setstmt), Role: b.role(n.Role)}
	if store.Role.OID != b.invoker().OID || store.Role.IsPredefined() {
		b.checkManages("alter", store.Role)
	}
	if n.Database != "" {
		store.Database = b.databaseNamed(n.Database).(*catalog.Database)
	}
	return store
}

func (b *binder) defaultSetting(n *pg.VariableSetStmt) *bound.Set {
	set, ok := b.set(n).(*bound.Set)
	b.refuse(!ok, nowhere, "SET TRANSACTION as a default")
	return set
}
