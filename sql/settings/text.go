package settings

import (
	"strings"
	"unicode"

	"dowse/internal/lazy"
	"dowse/sql/types"
	"dowse/sql/types/datetime"
	"dowse/sql/types/tsearch"
)

func asciiName(_ *Setting, value string) (string, error) {
	name := []byte(value[:min(len(value), types.MaxNameBytes)])
	for i, c := range name {
		if c < ' ' || c > '~' {
			name[i] = '?'
		}
	}
	return string(name), nil
}

func encoding(_ *Setting, value string) (string, error) {
	switch types.EncodingName(value) {
	case "UTF8":
		return "UTF8", nil
	case "SQLASCII":
		// It asks for no conversion, and psql sends it in the C locale.
		return "SQL_ASCII", nil
	}
	return value, nil
}

func dateStyle(s *Setting, value string) (string, error) {
	for word := range strings.SplitSeq(strings.ToUpper(value), ",") {
		switch strings.TrimSpace(word) {
		case "ISO", "MDY", "US", "NONEURO", "NONEUROPEAN", "DEFAULT":
		case "SQL", "POSTGRES", "GERMAN", "DMY", "YMD", "EURO", "EUROPEAN":
			return value, nil
		default:
			return "", s.invalid(value)
		}
	}
	return s.Default, nil
}

func timeZone(s *Setting, value string) (string, error) {
	location, err := datetime.LoadZone(value)
	if err != nil {
		return "", s.invalid(value)
	}
	return location.String(), nil
}

func searchConfig(s *Setting, value string) (string, error) {
	config, err := tsearch.ConfigNamed(value)
	if err != nil {
		return "", s.invalid(value)
	}
	return "pg_catalog." + config.Name, nil
}

func nameList(s *Setting, value string) (string, error) {
	if _, ok := SplitNames(value, ','); !ok {
		return "", s.invalid(value).WithDetail("List syntax is invalid.")
	}
	return value, nil
}

var leadingName = lazy.Regexp(`^"(?:[^"]|"")*"`)

// SplitNames reads a list of identifiers, each quoted or else folded to lower case.
func SplitNames(list string, separator rune) (names []string, ok bool) {
	for list = strings.TrimSpace(list); list != ""; {
		name := leadingName().FindString(list)
		if name != "" {
			list, name = list[len(name):], strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		} else {
			end := strings.IndexFunc(list+" ", func(r rune) bool { return r == separator || unicode.IsSpace(r) })
			if end == 0 || list[0] == '"' {
				return nil, false
			}
			list, name = list[end:], strings.Map(lowerASCII, list[:end])
		}
		names = append(names, name)
		if list = strings.TrimSpace(list); list == "" {
			break
		}
		list, ok = strings.CutPrefix(list, string(separator))
		if list = strings.TrimSpace(list); !ok || list == "" {
			return nil, false
		}
	}
	return names, true
}

func lowerASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
}
