package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dowse/importer/load"
	"dowse/importer/record"
)

// tableName is a name, perhaps after a schema's, with no quotes.
type tableName []string

func (n tableName) String() string {
	quoted := make([]string, len(n))
	for i, part := range n {
		quoted[i] = load.Names(part)
	}
	return strings.Join(quoted, ".")
}

// beside names a table that belongs with this one.
func (n tableName) beside(suffix string) tableName {
	last := len(n) - 1
	return append(slices.Clone(n[:last]), record.Suffixed(n[last]+"_"+suffix, ""))
}

// parseTableName reads a name as SQL does, and also as it is spelled.
func parseTableName(text string) (folded, spelled tableName) {
	for part := range strings.SplitSeq(text, ".") {
		if inner := strings.Trim(part, `"`); inner != part {
			folded, spelled = append(folded, inner), append(spelled, inner)
		} else {
			folded, spelled = append(folded, strings.ToLower(part)), append(spelled, part)
		}
	}
	return folded, spelled
}

// findTable settles the table's name, which by default is the first path's, and looks it up.
func (j *rowJob) findTable() (err error) {
	stem, _, _ := strings.Cut(filepath.Base(j.Paths[0]), ".")
	folded, spelled := parseTableName(cmp.Or(j.Table, record.Name(stem)))
	if len(folded) > 2 || slices.Contains(folded, "") {
		return fmt.Errorf("%q is not a table's name; pass --table NAME or --table SCHEMA.NAME", j.Table)
	}
	for _, name := range []tableName{spelled, folded} {
		j.name = name
		if j.existing, err = load.Describe(j.ctx, j.conn, name.String()); err != nil || j.existing != nil {
			break
		}
	}
	if j.existing != nil && j.Table == "" {
		j.note(fmt.Sprintf("Table %s existed, so the rows were added to it; --table names another.", j.name))
	}
	if j.existing != nil && len(j.Types)+len(j.PrimaryKey) > 0 {
		return fmt.Errorf("--type and --primary-key shape a new table, and %s exists", j.name)
	}
	return err
}
