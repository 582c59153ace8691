package elastic

import (
	"fmt"
	"strconv"
	"strings"
)

// object is a part of a mapping or of settings.
type object map[string]any

// get follows a path. Settings may be nested or flat: {"a":{"b":1}} or {"a.b":1}.
func (o object) get(path ...string) any {
	for n := len(path); n > 0; n-- {
		value := o[strings.Join(path[:n], ".")]
		if inner, ok := value.(map[string]any); ok && n < len(path) {
			value = object(inner).get(path[n:]...)
		} else if n < len(path) {
			continue
		}
		if value != nil {
			return value
		}
	}
	return nil
}

func (o object) object(path ...string) object {
	inner, _ := o.get(path...).(map[string]any)
	return inner
}

// text returns a scalar as text, since settings come back with numbers in quotes.
func (o object) text(path ...string) string {
	if value := o.get(path...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func (o object) number(path ...string) string {
	if _, err := strconv.ParseFloat(o.text(path...), 64); err != nil {
		return ""
	}
	return o.text(path...)
}

func (o object) list(path ...string) (items []string) {
	values, ok := o.get(path...).([]any)
	if !ok {
		return strings.Fields(o.text(path...))
	}
	for _, value := range values {
		items = append(items, fmt.Sprint(value))
	}
	return items
}
