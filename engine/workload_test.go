package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// workload makes random values for a table (id int, tenant int, body text, v vector(4)).
type workload struct{ *rand.Rand }

func (w workload) words(most int) string {
	words := make([]string, 1+w.IntN(most))
	for i := range words {
		words[i] = fmt.Sprintf("w%c", 'a'+min(w.IntN(26), w.IntN(26)))
	}
	return strings.Join(words, " ")
}

func (w workload) vector() string {
	return fmt.Sprintf("'[%d,%d,%d,%d]'", w.IntN(9)-4, w.IntN(9)-4, w.IntN(9)-4, w.IntN(3))
}

func (w workload) orNull(value string) string {
	if w.IntN(12) == 0 {
		return "NULL"
	}
	return value
}

func (w workload) values(first, count int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %d, %s, %s)", first+i, w.IntN(5), w.orNull("'"+w.words(8)+"'"), w.orNull(w.vector()))
	}
	return strings.Join(rows, ", ")
}

func (w workload) condition() string {
	return []string{
		"true", fmt.Sprintf("tenant = %d", w.IntN(5)), fmt.Sprintf("id %% 17 = %d", w.IntN(17)),
		fmt.Sprintf("tenant <> %d AND id > %d", w.IntN(5), w.IntN(200)), "tenant IN (SELECT generate_series(1, 2))",
	}[w.IntN(5)]
}

// someRows returns a condition for a write.
func (w workload) someRows() string {
	return fmt.Sprintf("id %% %d = %d", []int{5, 31, 197}[w.IntN(3)], w.IntN(5))
}

// write returns a statement for the table @.
func (w workload) write(nextID *int) string {
	some := w.someRows()
	switch w.IntN(8) {
	case 0:
		return "DELETE FROM @ WHERE " + some
	case 1:
		return "UPDATE @ SET body = " + w.orNull("'"+w.words(8)+"'") + " WHERE " + some
	case 2:
		return "UPDATE @ SET v = " + w.orNull(w.vector()) + " WHERE " + some
	case 3:
		return "UPDATE @ SET tenant = (tenant + 1) % 5 WHERE " + some
	}
	count := []int{1, 3, 10, 90}[w.IntN(4)]
	*nextID += count
	return "INSERT INTO @ VALUES " + w.values(*nextID-count, count)
}
