package copyformat

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"dowse/sql/bound"
	"dowse/sql/types"
)

// Writer turns batches into the output of a COPY TO, with one write for each row.
type Writer struct {
	sink    io.Writer
	options *bound.CopyOptions
	env     *types.Env
	width   int
	// special marks the bytes that need an escape in text, or quotes in CSV.
	special    [256]bool
	row, value []byte
}

// NewWriter starts the output of the named columns.
func NewWriter(sink io.Writer, names []string, options *bound.CopyOptions, env *types.Env) (*Writer, error) {
	w := &Writer{sink: sink, options: options, env: env, width: len(names)}
	special := controls + `\`
	if options.Format == bound.CSVFormat {
		special = string([]byte{'\n', '\r', options.Quote})
	}
	for _, c := range append([]byte(special), options.Delimiter) {
		w.special[c] = true
	}
	if options.Format == bound.BinaryFormat {
		// The header goes out with the first row, where some clients look for it.
		w.row = append([]byte(signature), make([]byte, 8)...)
		return w, nil
	}
	if !options.Header {
		return w, nil
	}
	for i, name := range names {
		w.separate(i)
		w.appendText([]byte(name), false)
	}
	w.row = append(w.row, '\n')
	return w, w.flush()
}

// Write writes a batch's rows.
func (w *Writer) Write(batch *types.Batch) error {
	for _, row := range batch.Rows {
		if w.options.Format == bound.BinaryFormat {
			w.row = binary.BigEndian.AppendUint16(w.row, uint16(w.width))
			for _, column := range batch.Columns {
				w.row = AppendField(w.row, w.env, column, row, true)
			}
		} else {
			w.appendLine(batch.Columns, row)
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the output.
func (w *Writer) Close() error {
	if w.options.Format != bound.BinaryFormat {
		return nil
	}
	w.row = append(w.row, 0xff, 0xff)
	return w.flush()
}

func (w *Writer) flush() error {
	_, err := w.sink.Write(w.row)
	w.row = w.row[:0]
	return err
}

func (w *Writer) appendLine(columns []*types.Column, row int32) {
	for i, column := range columns {
		w.separate(i)
		if value := column.Get(row); value.Null {
			w.row = append(w.row, w.options.Null...)
		} else {
			w.value = column.Type.Format(w.env, w.value[:0], value)
			w.appendText(w.value, isSet(w.options.ForceQuote, i))
		}
	}
	w.row = append(w.row, '\n')
}

func (w *Writer) separate(column int) {
	if column > 0 {
		w.row = append(w.row, w.options.Delimiter)
	}
}

func (w *Writer) appendText(text []byte, forceQuote bool) {
	special := slices.ContainsFunc(text, func(c byte) bool { return w.special[c] })
	csv := w.options.Format == bound.CSVFormat
	switch {
	case csv && (special || forceQuote || string(text) == w.options.Null || w.width == 1 && string(text) == `\.`):
		w.appendQuoted(text)
	case special:
		w.appendEscaped(text)
	default:
		w.row = append(w.row, text...)
	}
}

func (w *Writer) appendQuoted(text []byte) {
	w.row = append(w.row, w.options.Quote)
	for _, c := range text {
		if c == w.options.Quote || c == w.options.Escape {
			w.row = append(w.row, w.options.Escape)
		}
		w.row = append(w.row, c)
	}
	w.row = append(w.row, w.options.Quote)
}

func (w *Writer) appendEscaped(text []byte) {
	for _, c := range text {
		if w.special[c] {
			w.row = append(w.row, '\\')
			if i := strings.IndexByte(controls, c); i >= 0 {
				c = controlLetters[i]
			}
		}
		w.row = append(w.row, c)
	}
}
