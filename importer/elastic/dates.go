package elastic

import (
	"cmp"
	"strings"
	"time"

	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/internal/lazy"
)

var (
	epochs = map[string]time.Duration{"epoch_millis": time.Millisecond, "epoch_second": time.Second}
	// namedLayouts has the forms of built-in formats that are no whole date, or look like a number.
	namedLayouts = map[string][]string{
		"basic_date": {"20060102"}, "year": {"2006"}, "year_month": {"2006-01"},
		"date_optional_time": {"2006", "2006-01"}, "date_optional_time_nanos": {"2006", "2006-01"},
	}
	digitsPattern = lazy.Regexp(`^[yuMdDHmsS-]+$`)
	toLayout      = strings.NewReplacer("yyyy", "2006", "uuuu", "2006", "MM", "01", "dd", "02", "HH", "15", "mm", "04", "ss", "05")
)

// declareDates follows a mapping's format, in which the first pattern that fits a value counts.
func declareDates(field *record.Field, format string) {
	// hidden says that a pattern with no layout may fit numbers, which are then no sure epochs.
	hidden := false
	for pattern := range strings.SplitSeq(format, "||") {
		switch layout := toLayout.Replace(pattern); {
		case field.Epoch != 0:
		case !digitsPattern().MatchString(pattern):
			field.Layouts = append(field.Layouts, namedLayouts[strings.TrimPrefix(pattern, "strict_")]...)
		case strings.Trim(layout, "0123456789-") == "":
			field.Layouts = append(field.Layouts, layout)
		default:
			hidden = hidden || !strings.Contains(pattern, "-")
		}
		if !hidden {
			field.Epoch = cmp.Or(field.Epoch, epochs[pattern])
		}
		field.Orders |= map[string]spelling.Orders{"dd": spelling.DMY, "MM": spelling.MDY, "yy": spelling.YMD}[pattern[:min(2, len(pattern))]]
	}
	if field.UTC = true; field.Orders != spelling.YMD {
		field.Orders &^= spelling.YMD // a year of four digits speaks for itself
	}
}
