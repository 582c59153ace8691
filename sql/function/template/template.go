// Package template is the picture language of to_char, to_date, to_timestamp
// and to_number, with English names.
//
// Start with Template, then time.go and number.go.
package template

import (
	"strings"
	"unicode/utf8"
)

// Template is a picture split into fields and literal text.
type Template []token

type token struct {
	field   string // in upper case; empty for a literal
	text    string // as written
	fill    bool   // after FM or TM: no padding
	exact   bool   // anywhere after FX: a literal stands for one character
	ordinal string // TH or th, if one follows
}

// split reads a picture. Of two fields that start alike, the longer is listed first.
func split(picture string, fields []string) (t Template) {
	fill, exact := false, false
	for picture != "" {
		next := token{exact: exact}
		_, size := utf8.DecodeRuneInString(picture)
		for _, field := range fields {
			if word := picture[:min(len(field), len(picture))]; strings.EqualFold(word, field) && isSpelling(word, field) {
				next.field, size = field, len(field)
				break
			}
		}
		next.text, picture = picture[:size], picture[size:]
		switch {
		case next.field == "FM" || next.field == "TM":
			fill = true
			continue
		case next.field == "FX":
			exact = true
			continue
		case next.field != "":
			next.fill, fill = fill, false
			if strings.HasPrefix(picture, "TH") || strings.HasPrefix(picture, "th") {
				next.ordinal, picture = picture[:2], picture[2:]
			}
		case next.text == `"`:
			next.text, picture = quotedText(picture)
		case next.text == `\` && strings.HasPrefix(picture, `"`):
			next.text, picture = `"`, picture[1:]
		}
		t = append(t, next)
	}
	return t
}

// isSpelling allows upper case and lower case, and a capital on a name.
func isSpelling(word, field string) bool {
	lower := strings.ToLower(field)
	return word == field || word == lower || word == field[:1]+lower[1:] && strings.Contains(" MONTH MON DAY DY ", " "+field+" ")
}

func quotedText(s string) (text, rest string) {
	var plain []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '"' {
			return string(plain), s[i+1:]
		} else if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		plain = append(plain, s[i])
	}
	return string(plain), ""
}

// cased returns a name in the case that the field was written in.
func (t token) cased(name string) string {
	switch t.text {
	case t.field:
		return strings.ToUpper(name)
	case strings.ToLower(t.field):
		return strings.ToLower(name)
	}
	return name
}

// suffix returns the st, nd, rd or th that the token asks for after digits.
func (t token) suffix(digits string) string {
	if t.ordinal == "" {
		return ""
	}
	suffix, last := "th", len(digits)-1
	if digit := digits[last] - '1'; digit < 3 && (last == 0 || digits[last-1] != '1') {
		suffix = [...]string{"st", "nd", "rd"}[digit]
	}
	if t.ordinal == "TH" {
		return strings.ToUpper(suffix)
	}
	return suffix
}
