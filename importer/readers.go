package importer

import (
	"fmt"
	"slices"

	"dowse/importer/delimited"
	"dowse/importer/elastic"
	"dowse/importer/input"
	"dowse/importer/jsondoc"
	"dowse/importer/load"
	"dowse/importer/parquetrows"
	"dowse/importer/record"
)

// reader starts on a file.
func (j *rowJob) reader(file *source) (reader record.Reader, err error) {
	switch j.Format {
	case Parquet:
		reader, err = parquetrows.NewReader(file.File, j.fields)
	case JSON:
		reader, err = j.jsonReader(file)
	default:
		reader, err = j.delimitedReader(file)
	}
	if file.partition != nil {
		reader = &partitioned{Reader: reader, keys: file.partition, fields: j.fields}
	}
	return reader, err
}

func (j *rowJob) jsonReader(file *source) (record.Reader, error) {
	open := func() (*input.Text, error) { return file.Text(j.encoding) }
	text, err := open()
	if err != nil {
		return nil, err
	}
	if j.Layout != (jsondoc.Layout{}) {
		return jsondoc.NewReader(text, j.fields, j.Layout)
	}
	if layout := elastic.LayoutOf(headOf(text)); layout != elastic.Plain {
		j.exported = true
		return elastic.NewReader(text, j.fields, layout), nil
	}
	if j.Lines || extension(file.Name) == ".jsonl" || extension(file.Name) == ".ndjson" {
		file.layout = &jsondoc.Layout{}
	}
	if file.layout == nil {
		layout, err := jsondoc.Survey(open, jsondoc.Hints{OneOfMany: len(j.files) > 1, IsColumn: j.namesColumn, Note: j.note})
		if err != nil {
			return nil, err
		}
		file.layout = &layout
		return j.jsonReader(file)
	}
	return jsondoc.NewReader(text, j.fields, *file.layout)
}

func (j *rowJob) delimitedReader(file *source) (record.Reader, error) {
	text, err := file.Text(j.encoding)
	if err != nil {
		return nil, err
	}
	options := j.Delimited
	options.Note, options.IsColumn = j.note, j.namesColumn
	if options.NoHeader && options.Columns == nil && j.existing != nil {
		for _, c := range j.existing.Columns {
			if !c.Generated {
				options.Columns = append(options.Columns, c.Name)
			}
		}
	}
	reader, err := delimited.NewReader(text, j.fields, options)
	if err != nil {
		return nil, err
	}
	if given := len(j.Delimited.Columns); given > reader.Width() {
		return nil, fmt.Errorf("--columns names %d columns, and the first row of %s has %d", given, file.Name, reader.Width())
	}
	j.Conventions.Semicolons = j.Conventions.Semicolons || reader.Delimiter() == ';'
	return reader, nil
}

// namesColumn reports whether the table exists and has a column that a label would match.
func (j *rowJob) namesColumn(label string) bool {
	return j.existing != nil && slices.ContainsFunc(j.existing.Columns, func(c load.Column) bool { return record.Loose(c.Name) == record.Loose(label) })
}
