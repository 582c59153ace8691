// Package settings declares what SET and SHOW reach, and holds one
// connection's values.
//
// Values are immutable, so a transaction or a savepoint undoes its changes by
// keeping a pointer. A value that the server could not honour is refused.
//
// Start with table.go, then Values in values.go.
package settings

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Setting describes a setting.
type Setting struct {
	Name, Default, Description string
	// Type is bool, integer, real, enum or string, as in pg_settings.
	Type string
	// Reported settings are sent to the client whenever they change.
	Reported bool
	Fixed    bool
	// Privileged settings are for superusers to set.
	Privileged bool

	// normalize checks a value and returns it as SHOW spells it.
	normalize func(s *Setting, value string) (string, error)
	// supported, unless empty, lists the only valid values that dowse honours.
	supported []string
}

var byName = map[string]*Setting{}

func init() {
	slices.SortFunc(all, func(a, b *Setting) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	for _, s := range all {
		byName[strings.ToLower(s.Name)] = s
	}
}

// All returns the settings in order of name. The slice is read-only.
func All() []*Setting { return all }

// Find returns the declared setting with the name, in any case, or nil.
func Find(name string) *Setting { return byName[strings.ToLower(name)] }

// Normalize checks a value and returns it as SHOW spells it.
func (s *Setting) Normalize(value string) (_ string, err error) {
	if s.Fixed {
		return "", sqlerr.New(sqlerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, s.Name)
	}
	if s.normalize != nil && value != s.Default {
		if value, err = s.normalize(s, value); err != nil {
			return "", err
		}
	}
	if len(s.supported) > 0 && !slices.Contains(s.supported, value) {
		return "", sqlerr.Unsupported(`the value "%s" for parameter "%s"`, value, s.Name).
			WithHint("Supported values: %s.", strings.Join(s.supported, "; "))
	}
	return value, nil
}

func (s *Setting) reported() *Setting             { s.Reported = true; return s }
func (s *Setting) privileged() *Setting           { s.Privileged = true; return s }
func (s *Setting) fixed() *Setting                { s.Fixed = true; return s }
func (s *Setting) only(values ...string) *Setting { s.supported = values; return s }

func (s *Setting) checked(normalize func(*Setting, string) (string, error)) *Setting {
	s.normalize = normalize
	return s
}

func (s *Setting) invalid(value string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, s.Name, value)
}

func declare(kind, name, initial, description string) *Setting {
	return &Setting{Name: name, Default: initial, Description: description, Type: kind}
}

func text(name, initial, description string) *Setting {
	return declare("string", name, initial, description)
}

func boolean(name, initial, description string) *Setting {
	return declare("bool", name, initial, description).checked(onOrOff)
}

func onOrOff(s *Setting, value string) (string, error) {
	parsed, err := types.Bool.Parse(nil, value)
	if err != nil {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, `parameter "%s" requires a Boolean value`, s.Name)
	}
	return OnOff(parsed.Int != 0), nil
}

// OnOff spells a boolean value.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func choice(name, initial, description string, choices ...string) *Setting {
	return declare("enum", name, initial, description).checked(func(s *Setting, value string) (string, error) {
		chosen := strings.ToLower(value)
		if switched, err := onOrOff(s, value); err == nil && slices.Contains(choices, "on") {
			chosen = switched
		}
		if !slices.Contains(choices, chosen) {
			return "", s.invalid(value).WithHint("Available values: %s.", strings.Join(choices, ", "))
		}
		return chosen, nil
	})
}

// unit is a multiple of a setting's smallest unit.
type unit struct {
	name string
	size float64
}

// Units are listed from the largest.
var (
	timeUnits = []unit{{"d", 86400e3}, {"h", 3600e3}, {"min", 60e3}, {"s", 1e3}, {"ms", 1}, {"us", 1e-3}}
	sizeUnits = []unit{{"TB", 1 << 30}, {"GB", 1 << 20}, {"MB", 1 << 10}, {"kB", 1}, {"B", 1.0 / 1024}}
)

func integer(name, initial, description string, least, most float64) *Setting {
	return declare("integer", name, initial, description).checked(number(least, most, nil))
}

func decimal(name, initial, description string, least, most float64) *Setting {
	return declare("real", name, initial, description).checked(number(least, most, nil))
}

func timeout(name, description string) *Setting {
	return declare("integer", name, "0", description+" 0 is no limit.").checked(number(0, math.MaxInt32, timeUnits))
}

func size(name, initial, description string) *Setting {
	return declare("integer", name, initial, description).checked(number(64, math.MaxInt32, sizeUnits))
}

var quantityText = lazy.Regexp(`^\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*([a-zA-Z]*)\s*$`)

// quantity reads a number with an optional unit.
func quantity(value string, units []unit) (float64, bool) {
	parts := quantityText().FindStringSubmatch(value)
	if parts == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(parts[1], 64)
	for _, u := range units {
		if u.name == parts[2] {
			return n * u.size, err == nil
		}
	}
	return n, err == nil && parts[2] == ""
}

// Kilobytes reads a size, with a unit or without.
func Kilobytes(value string) (float64, bool) { return quantity(value, sizeUnits) }

func number(least, most float64, units []unit) func(*Setting, string) (string, error) {
	format := func(n float64) string { return strconv.FormatFloat(n, 'g', 10, 64) }
	return func(s *Setting, value string) (string, error) {
		n, ok := quantity(value, units)
		if !ok {
			return "", s.invalid(value)
		}
		if s.Type == "integer" {
			n = math.RoundToEven(n)
		}
		if n < least || n > most {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, `%s is outside the valid range for parameter "%s" (%s .. %s)`,
				format(n), s.Name, format(least), format(most))
		}
		for _, u := range units {
			if n != 0 && math.Mod(n, u.size) == 0 {
				return format(n/u.size) + u.name, nil
			}
		}
		return format(n), nil
	}
}
