package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"dowse/importer/input"
	"dowse/importer/jsondoc"
	"dowse/importer/mysqldump"
)

// source is one of an import's files.
type source struct {
	*input.File
	path      string
	partition []partitionKey
	// layout is that of a JSON file, once it is known.
	layout *jsondoc.Layout
}

// openFiles opens the paths and settles their one format.
func (i *Import) openFiles(ctx context.Context) error {
	given := i.Format
	for _, path := range i.Paths {
		found, err := i.filesAt(path)
		if err != nil {
			return err
		}
		for _, file := range found {
			if file.File, err = input.Open(ctx, file.path, i.Stdin); err != nil {
				return err
			}
			i.files = append(i.files, file)
			format := given
			if format == "" {
				if format, err = i.formatOf(file.File); err != nil {
					return err
				}
			}
			if i.Format = cmp.Or(i.Format, format); format != i.Format {
				return fmt.Errorf("%s is %s and %s is %s; import one format at a time", i.files[0].Name, i.Format, file.Name, format)
			}
		}
	}
	if i.Format == MySQL {
		slices.SortStableFunc(i.files, func(a, b *source) int { return mysqldump.Turn(a.Name) - mysqldump.Turn(b.Name) })
	}
	return i.checkFlags()
}

// checkFlags refuses flags that would have no effect.
func (i *Import) checkFlags() error {
	d := i.Delimited
	switch {
	case i.Format != CSV && (d.Delimiter != 0 || d.Quotes || d.NoQuotes || d.Backslashes || d.HeaderLine != 0 || d.NoHeader || d.Footer != nil || d.Nulls != nil):
		return fmt.Errorf("--delimiter, --header, --footer, --no-header, --columns, --quotes, --no-quotes, --backslashes and --null are for CSV and TSV, and %s is %s", i.files[0].Name, i.Format)
	case i.Format != JSON && i.Layout != (jsondoc.Layout{}):
		return fmt.Errorf("--rows and --orient are for JSON, and %s is %s", i.files[0].Name, i.Format)
	case i.Lines && i.Layout != (jsondoc.Layout{}):
		return errors.New("--format jsonl makes each object a row, so --rows and --orient do not apply")
	case i.Format != MySQL && i.Partial:
		return fmt.Errorf("--partial is for MySQL dumps, and %s is %s", i.files[0].Name, i.Format)
	case i.Format == MySQL && (i.Vectors != "" || i.Mapping != "" || len(i.Types)+len(i.Ignore)+len(i.PrimaryKey) > 0):
		return errors.New("a dump defines its own tables, so --vectors, --mapping, --type, --ignore and --primary-key do not apply")
	case i.Format != MySQL && i.Table == "" && i.Paths[0] == "-":
		return errors.New("name the table with --table")
	case i.VectorColumn != "" && i.Vectors == "":
		return errors.New("--vector-column needs --vectors")
	case i.Analyzer != "" && !i.Index && i.Format != MySQL:
		return errors.New("--analyzer needs --index")
	}
	return nil
}
