package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dowse/importer/column"
	"dowse/importer/elastic"
	"dowse/importer/load"
	"dowse/importer/record"
)

// plan says which column each field goes to, given the rows studied so far.
type plan struct {
	columns []plannedColumn
	// fields counts those of the files, with the ones that go nowhere.
	fields int
	// unused are the incidental ones among those, which a rejected row should not bring back.
	unused []int
	// create makes the table, if it is missing.
	create string
	notes  []string
}

type plannedColumn struct {
	load.Column
	field   int
	convert *column.Column
}

// continues reports whether rows that were loaded by an earlier plan are as p would have them.
func (p *plan) continues(earlier *plan) bool {
	return p.fields == earlier.fields && p.create == earlier.create && slices.EqualFunc(p.columns, earlier.columns, func(a, b plannedColumn) bool {
		return a.field == b.field && a.Name == b.Name && a.convert.Continues(b.convert)
	})
}

// undecided is an error that more rows may answer.
type undecided struct{ error }

const maxColumns = 1600

func (j *rowJob) plan() (p *plan, err error) {
	j.addProfiles(record.Place{File: j.files[0].Name, Line: 1, Binary: j.Format == Parquet})
	if len(j.profiles) > maxColumns {
		return nil, j.firstSeen[maxColumns].Errorf("", "the rows have more than %d different columns or keys", maxColumns)
	}
	conventions := j.Conventions
	for number, profile := range j.profiles {
		conventions.Learn(profile, j.fields.List[number])
	}
	p = &plan{fields: len(j.profiles)}
	wanted, err := j.wantedFields()
	if err == nil && j.existing == nil {
		err = j.planNewTable(p, wanted, conventions)
	} else if err == nil {
		err = j.planExistingTable(p, wanted)
	}
	if err != nil {
		return nil, err
	}
	for number, field := range j.fields.List {
		if field.Incidental && !slices.Contains(wanted, number) {
			p.unused = append(p.unused, number)
		}
	}
	for i := range p.columns {
		c := &p.columns[i]
		field := j.fields.List[c.field]
		if c.convert, err = j.profiles[c.field].Column(field, c.Type, j.existing != nil || field.Type != "", conventions); err != nil {
			return nil, undecided{err}
		}
	}
	return p, nil
}

// fieldNamed finds the field that a flag names.
func (j *rowJob) fieldNamed(flag, name string) (int, error) {
	for _, same := range []func(*record.Field) bool{
		func(f *record.Field) bool { return f.Label == name },
		func(f *record.Field) bool { return f.Name == name },
		func(f *record.Field) bool { return record.Loose(f.Name) == record.Loose(name) },
	} {
		if field := slices.IndexFunc(j.fields.List, same); field >= 0 {
			return field, nil
		}
	}
	return 0, undecided{fmt.Errorf("%s names %q, and %s has no such column", flag, name, j.files[0].Name)}
}

// wantedFields leaves out what --ignore names, and what holds no data.
func (j *rowJob) wantedFields() (wanted []int, err error) {
	ignored := map[int]bool{}
	for _, name := range j.Ignore {
		field, err := j.fieldNamed("--ignore", name)
		if err != nil {
			return nil, err
		}
		ignored[field] = true
	}
	for number, field := range j.fields.List {
		profile := j.profiles[number]
		blank := profile.Empty() && (field.Label == "" || j.exported && field.Label == elastic.IDKey)
		if !ignored[number] && !blank && (!field.Incidental || profile.Varies() || j.namesColumn(field.Name)) {
			wanted = append(wanted, number)
		}
	}
	return wanted, nil
}

func (j *rowJob) planNewTable(p *plan, wanted []int, conventions column.Conventions) error {
	if len(wanted) == 0 {
		return undecided{j.errNoColumns()}
	}
	for _, name := range slices.Sorted(maps.Keys(j.Types)) {
		field, err := j.fieldNamed("--type", name)
		if err != nil {
			return err
		}
		j.fields.List[field].Type = j.Types[name]
	}
	key, err := j.primaryKey(wanted)
	if err != nil {
		return err
	}
	// An export's identity comes first, though its mapping was read before it.
	slices.SortStableFunc(wanted, func(a, b int) int { return cmp.Compare(j.rank(a), j.rank(b)) })
	var lines []string
	for _, number := range wanted {
		field := j.fields.List[number]
		sqlType, note := j.profiles[number].Type(field, conventions)
		if note != "" {
			p.notes = append(p.notes, note)
		}
		p.columns = append(p.columns, plannedColumn{Column: load.Column{Name: field.Name, Type: sqlType}, field: number})
		lines = append(lines, load.Names(field.Name)+" "+sqlType)
	}
	if key != nil {
		lines = append(lines, "PRIMARY KEY ("+load.Names(key...)+")")
	}
	p.create = load.CreateTable(j.name.String(), lines)
	return nil
}

func (j *rowJob) errNoColumns() error {
	if j.firstFault != nil {
		return j.firstFault
	}
	return fmt.Errorf("%s has no columns to make a table from", j.files[0].Name)
}

func (j *rowJob) rank(field int) int {
	if label := j.fields.List[field].Label; j.exported && (label == elastic.IDKey || label == elastic.IndexKey) {
		return 0
	}
	return 1
}

func (j *rowJob) primaryKey(wanted []int) (key []string, err error) {
	for _, name := range j.PrimaryKey {
		field, err := j.fieldNamed("--primary-key", name)
		if err != nil {
			return nil, err
		}
		key = append(key, j.fields.List[field].Name)
	}
	if key != nil || !j.exported {
		return key, nil
	}
	if id := j.fields.Key(elastic.IDKey); !slices.Contains(wanted, id) || !j.profiles[id].Complete() {
		return nil, nil
	}
	if index := j.fields.Key(elastic.IndexKey); slices.Contains(wanted, index) && j.profiles[index].Complete() {
		key = append(key, elastic.IndexKey)
	}
	return append(key, elastic.IDKey), nil
}

// planExistingTable matches fields to columns: first by a name that needs its quotes,
// then by the name that a new table would have, and last by any likeness.
func (j *rowJob) planExistingTable(p *plan, wanted []int) error {
	free, matched := slices.Clone(j.existing.Columns), map[int]load.Column{}
	for _, same := range []func(*record.Field, string) bool{
		func(f *record.Field, name string) bool { return f.Label == name && name != record.Name(name) },
		func(f *record.Field, name string) bool { return f.Name == record.Name(name) },
		func(f *record.Field, name string) bool { return f.Label == name },
		func(f *record.Field, name string) bool { return record.Loose(f.Name) == record.Loose(name) },
	} {
		for _, field := range wanted {
			at := slices.IndexFunc(free, func(c load.Column) bool { return same(j.fields.List[field], c.Name) })
			if _, done := matched[field]; !done && at >= 0 {
				matched[field] = free[at]
				free = slices.Delete(free, at, at+1)
			}
		}
	}
	for _, field := range wanted {
		switch c, ok := matched[field]; {
		case !ok:
			return j.errExtra(field, free)
		case c.Generated:
			p.notes = append(p.notes, fmt.Sprintf("Column %s is generated, so the file's values for it are not used.", c.Name))
		default:
			p.columns = append(p.columns, plannedColumn{Column: c, field: field})
		}
	}
	for _, c := range free {
		if c.NotNull && !c.HasDefault && j.Format != JSON {
			return fmt.Errorf("%s has no column %q, which table %s needs: it is NOT NULL and has no default", j.files[0].Name, c.Name, j.name)
		}
	}
	return nil
}

func (j *rowJob) errExtra(number int, free []load.Column) error {
	field, unfilled := j.fields.List[number], ""
	if len(free) > 0 {
		names := make([]string, len(free))
		for i, c := range free {
			names[i] = c.Name
		}
		unfilled = " (nothing matches its " + strings.Join(names, ", ") + ")"
	}
	at := j.firstSeen[number]
	cause := fmt.Sprintf("table %s has no such column%s; add it to the table, or pass --ignore %s", j.name, unfilled, field.Name)
	if j.Format == JSON {
		return at.Errorf(field.Label, "%s", cause)
	}
	return fmt.Errorf("%s, column %s: %s", at.File, record.Show(cmp.Or(field.Label, field.Name)), cause)
}
