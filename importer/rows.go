package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"dowse/importer/column"
	"dowse/importer/load"
	"dowse/importer/record"
	"dowse/importer/rejects"
	"dowse/sql/types"
)

// The first rows, up to either limit, make the first plan.
const (
	sampleRows  = 4096
	sampleBytes = 4 << 20
)

// rowJob loads files of rows into one table.
//
// It plans on a sample, and goes on studying rows as it loads them. Most files
// are thus read once. If a row changes the plan, the rest is studied, and loading
// starts over, so each value is converted from the file's own spelling.
type rowJob struct {
	*Import
	ctx  context.Context
	conn *pgx.Conn

	name     tableName
	existing *load.Table
	fields   *record.Fields
	// exported says that the rows are Elasticsearch's documents.
	exported    bool
	vectorField int

	profiles []*column.Profile
	// firstSeen is where each field first appears.
	firstSeen []record.Place
	// studied counts the rows that the profiles have seen, and complete says that those are all.
	studied  int64
	complete bool
	// firstFault explains a file of which no row can be read.
	firstFault *record.Error
}

var (
	errSampled  = errors.New("the sample is full")
	errOutgrown = errors.New("a row changed the plan")
)

func (i *Import) loadRows(ctx context.Context, conn *pgx.Conn) (err error) {
	j := &rowJob{Import: i, ctx: ctx, conn: conn, fields: record.NewFields(), vectorField: -1}
	if err := j.findTable(); err != nil {
		return err
	}
	if j.mapping != nil {
		j.mapping.Declare(j.fields)
	}
	// The plan must know the types in every file's schema.
	for n := 0; j.Format == Parquet && len(j.files) > 1 && n < len(j.files); n++ {
		if _, err := j.reader(j.files[n]); err != nil {
			return err
		}
	}
	p, err := j.firstPlan()
	if err != nil {
		return err
	}
	// A deferred check would fail at the commit, where no row can be named.
	if err := load.Exec(ctx, conn, "SET CONSTRAINTS ALL IMMEDIATE; SAVEPOINT unloaded"); err != nil {
		return err
	}
	if err = j.load(p); errors.Is(err, errOutgrown) {
		j.result.Statements = nil
		if err = load.Exec(ctx, conn, "ROLLBACK TO unloaded"); err == nil {
			p, err = j.plan()
		}
		if err == nil {
			err = j.load(p)
		}
	}
	if err != nil {
		return err
	}
	j.result.Into, j.result.Notes = j.name.String(), append(j.result.Notes, p.notes...)
	if slices.ContainsFunc(p.columns, func(c plannedColumn) bool { return c.Serial }) {
		notes, err := j.existing.AdvanceSequences(ctx, conn, 0)
		if err != nil {
			return err
		}
		j.result.Notes = append(j.result.Notes, notes...)
	}
	if j.mapping == nil && !j.Index {
		return nil
	}
	j.stage("Indexing")
	if j.mapping != nil {
		if err := j.addMappedIndexes(p); err != nil {
			return err
		}
	}
	return j.finishSearch(ctx, conn, []string{j.name.String()})
}

func (j *rowJob) firstPlan() (*plan, error) {
	bytes := 0
	err := j.scan("Reading", func(row *record.Row, _ bool) error {
		for _, v := range row.Values {
			bytes += len(v.Text)
		}
		if j.studied >= sampleRows || bytes >= sampleBytes {
			return errSampled
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSampled) {
		return nil, err
	}
	p, err := j.plan()
	if !j.mayResolve(err) {
		return p, err
	}
	if err := j.scan("Reading", func(*record.Row, bool) error { return nil }); err != nil {
		return nil, err
	}
	return j.plan()
}

// mayResolve reports whether rows still unread may answer a plan's error.
func (j *rowJob) mayResolve(err error) bool {
	_, open := errors.AsType[undecided](err)
	return open && !j.complete
}

// scan reads all the files' rows, studies those that are new, and tells visit whether that changed a profile.
func (j *rowJob) scan(stage string, visit func(row *record.Row, changed bool) error) error {
	var row record.Row
	var vector []byte
	count := int64(0)
	for n, file := range j.files {
		reader, err := j.reader(file)
		if err != nil {
			return err
		}
		for ; ; count++ {
			if err := reader.Read(&row); err == io.EOF {
				break
			} else if err != nil {
				return err
			}
			if j.vectors != nil && count < j.vectors.Rows {
				if vector, err = j.joinVector(&row, vector[:0], count); err != nil {
					return err
				}
			}
			if count%64 == 0 {
				j.report(stage, n)
			}
			if err := cmp.Or(j.ctx.Err(), visit(&row, count == j.studied && j.study(&row))); err != nil {
				return err
			}
		}
	}
	if j.vectors != nil && count != j.vectors.Rows {
		return fmt.Errorf("%s has %s for %s; there must be one for each row", j.Vectors, record.Count(j.vectors.Rows, "vector"), record.Count(count, "row"))
	}
	j.complete = true
	return nil
}

func (j *rowJob) study(row *record.Row) (changed bool) {
	changed = j.addProfiles(row.Place)
	if j.studied++; row.Fault != nil {
		j.firstFault = cmp.Or(j.firstFault, row.Fault)
		return changed
	}
	for field, profile := range j.profiles {
		changed = profile.Observe(row.Get(field), &row.Place) || changed
	}
	return changed
}

func (j *rowJob) addProfiles(at record.Place) (added bool) {
	for ; len(j.profiles) < len(j.fields.List); added = true {
		profile := &column.Profile{}
		if j.studied > 0 {
			profile.MissedRows()
		}
		j.profiles, j.firstSeen = append(j.profiles, profile), append(j.firstSeen, at)
	}
	return added
}

func (j *rowJob) joinVector(row *record.Row, buffer []byte, number int64) ([]byte, error) {
	if j.vectorField < 0 {
		j.vectorField = j.fields.Key(j.vectorColumn())
		j.fields.List[j.vectorField].Type = fmt.Sprintf("vector(%d)", j.vectors.Dimensions)
	}
	if kind := row.Get(j.vectorField).Kind; kind != record.Absent && kind != record.Null {
		return nil, row.Errorf(j.fields.List[j.vectorField].Label, "the file has this column already; name another for --vectors with --vector-column")
	}
	buffer, err := j.vectors.Append(buffer, number)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.Vectors, err)
	}
	if vector := (record.Value{Kind: record.String, Text: types.Freeze(buffer)}); row.Fault != nil && j.Format == CSV {
		row.Unread = append(row.Unread, vector) // the last cell, however many the row has
	} else {
		row.Set(j.vectorField, vector)
	}
	return buffer, nil
}

// vectorColumn is the one that the user names, or the table's only one.
func (j *rowJob) vectorColumn() string {
	if j.VectorColumn == "" && j.existing != nil {
		if vectors := slices.DeleteFunc(slices.Clone(j.existing.Columns), func(c load.Column) bool { return !column.IsVector(c.Type) }); len(vectors) == 1 {
			return vectors[0].Name
		}
	}
	return cmp.Or(j.VectorColumn, "embedding")
}

// rejectForm writes rejected rows much as their file has them.
type rejectForm interface {
	rejects.Form
	AppendRow(dst []byte, row *record.Row) []byte
}

func (j *rowJob) rejectForm() rejectForm {
	switch {
	case j.Format != CSV:
		return rejects.JSONLines{Fields: j.fields}
	case j.Conventions.Semicolons:
		return rejects.CSV{Delimiter: ';', Fields: j.fields.List}
	}
	return rejects.CSV{Delimiter: ',', Fields: j.fields.List}
}

// load sends every row as p says, and brings p up to date. It returns errOutgrown, with all rows studied, if p cannot go on.
func (j *rowJob) load(p *plan) error {
	w, err := j.newWriter(p)
	if err != nil {
		return err
	}
	outgrown := false
	err = j.scan("Loading", func(row *record.Row, changed bool) error {
		if changed && !outgrown {
			next, err := j.plan()
			if err != nil && !j.mayResolve(err) {
				return err
			}
			if outgrown = err != nil || !next.continues(p); !outgrown {
				*p = *next
			}
		}
		if outgrown {
			return nil
		}
		return w.write(row)
	})
	if err == nil && !outgrown {
		return w.finish()
	}
	// A bad row under way comes before whatever stopped the reading.
	return cmp.Or(w.loader.Abandon(), err, errOutgrown)
}
