package mysqldump

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"dowse/importer/column"
	"dowse/importer/load"
)

// addKey adds a unique key or a check at once, and keeps any other key for the end.
func (d *Dump) addKey(t *table, item tokens) error {
	what := fmt.Sprintf("%s of %s", item[:max(1, item.find("("))].String(), t.Name)
	switch {
	case item[0].is("vector") && item.find("vec_cosine_distance", "vec_l2_distance") < 0:
		t.later = append(t.later, mariaVectorIndex(t, item, what))
		return nil
	case item[0].is("spatial", "period", "columnar"):
		d.leaveOut("%s", what)
		return nil
	}
	if item.at(len(item) - 1).is("ignored") { // MariaDB's word
		item = append(slices.Clone(item[:len(item)-1]), token{word, "invisible", true})
	}
	parsed, err := d.parseItem(item)
	if err != nil || len(parsed.Constraints) != 1 {
		d.leaveOut("%s (%v)", what, errSyntax)
		return nil
	}
	key := parsed.Constraints[0]
	add := "ALTER TABLE " + t.Name + " ADD "
	if key.Name != "" && (key.Tp == ast.ConstraintCheck || key.Tp == ast.ConstraintForeignKey) {
		add += "CONSTRAINT " + load.Names(strings.ToLower(key.Name)) + " "
	}
	isText := func(c load.Column) bool {
		return column.IsText(c.Type) && slices.Contains(columnNames(key.Keys), c.Name)
	}
	if item.find("primary", "unique") >= 0 && slices.ContainsFunc(t.Columns, isText) {
		d.noteExactText()
	}
	later := definition{what: what}
	switch columns := columnNames(key.Keys); key.Tp {
	case ast.ConstraintCheck:
		sql, cause := d.condition(key.Expr)
		if !key.Enforced {
			cause = errors.New("it is not enforced")
		}
		return d.optional(what, add+"CHECK ("+sql+")", cause)
	case ast.ConstraintPrimaryKey:
		return d.define(add + "PRIMARY KEY (" + load.Names(columns...) + ")")
	case ast.ConstraintUniq, ast.ConstraintUniqKey, ast.ConstraintUniqIndex:
		parts, cause := d.keyParts(key.Keys, true)
		if parts == load.Names(columns...) {
			return d.define(add + "UNIQUE (" + parts + ")")
		}
		return d.optional(what, fmt.Sprintf("CREATE UNIQUE INDEX ON %s (%s)", t.Name, parts), cause)
	case ast.ConstraintForeignKey:
		later.sql, later.foreignKey = add+d.foreignKey(t, key), true
	case ast.ConstraintFulltext:
		analyzer := d.options.Analyzer
		if key.Option != nil && key.Option.ParserName.L == "ngram" {
			analyzer = cmp.Or(analyzer, "ngram")
		}
		later.sql = load.CreateSearchIndex(t.Name, "bm25", load.Names(columns...), load.AnalyzerOption(analyzer)...)
	case ast.ConstraintVector:
		distance := item.find("vec_cosine_distance", "vec_l2_distance")
		later.sql = vectorIndex(t, item[min(distance+2, len(item)):], item[distance].is("vec_cosine_distance"))
	default:
		var parts string
		parts, later.cause = d.keyParts(key.Keys, false)
		later.sql = fmt.Sprintf("CREATE INDEX ON %s (%s)", t.Name, parts)
	}
	t.later = append(t.later, later)
	return nil
}

func columnNames(parts []*ast.IndexPartSpecification) (names []string) {
	for _, part := range parts {
		if part.Column != nil {
			names = append(names, part.Column.Name.L)
		}
	}
	return names
}

// keyParts writes an index's columns. A prefix matters only to a unique one.
func (d *Dump) keyParts(parts []*ast.IndexPartSpecification, unique bool) (_ string, err error) {
	written := make([]string, len(parts))
	for i, part := range parts {
		switch {
		case part.Column == nil:
			if written[i], err = d.translate(part.Expr); err != nil {
				return "", err
			}
			written[i] = "(" + written[i] + ")"
		case unique && part.Length > 0:
			written[i] = fmt.Sprintf("substr(%s, 1, %d)", load.Names(part.Column.Name.L), part.Length)
		default:
			written[i] = load.Names(part.Column.Name.L)
		}
		if part.Desc {
			written[i] += " DESC"
		}
	}
	return strings.Join(written, ", "), nil
}

// foreignKey is deferrable, so that a dump of the rows alone can follow, whatever the order of its tables.
func (d *Dump) foreignKey(t *table, key *ast.Constraint) string {
	parent := key.Refer
	sql := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s)", load.Names(columnNames(key.Keys)...),
		d.qualify(cmp.Or(parent.Table.Schema.L, t.database), parent.Table.Name.L), load.Names(columnNames(parent.IndexPartSpecifications)...))
	if action := parent.OnDelete.ReferOpt.String(); action != "" {
		sql += " ON DELETE " + action
	}
	if action := parent.OnUpdate.ReferOpt.String(); action != "" {
		sql += " ON UPDATE " + action
	}
	return sql + " DEFERRABLE"
}

// mariaVectorIndex reads VECTOR KEY name (column) M=8 DISTANCE=cosine.
func mariaVectorIndex(t *table, item tokens, what string) definition {
	key := item[item.find("(")+1:]
	settings := key[min(1, len(key)):]
	var options []string
	if m := settings.option("m").text; m != "" && !slices.ContainsFunc([]byte(m), func(c byte) bool { return !isDigit(c) }) {
		options = append(options, "m = "+m)
	}
	return definition{what: what, sql: vectorIndex(t, key, strings.EqualFold(settings.option("distance").text, "cosine"), options...)}
}

func vectorIndex(t *table, key tokens, cosine bool, options ...string) string {
	_, name, _ := key.name()
	class := " vector_l2_ops"
	if cosine {
		class = " vector_cosine_ops"
	}
	return load.CreateSearchIndex(t.Name, "hnsw", load.Names(name)+class, options...)
}
