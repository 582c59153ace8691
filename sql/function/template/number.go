package template

import (
	"strings"

	"dowse/sql/sqlerr"
	"dowse/sql/types/numeric"
)

var numberFields = strings.Fields("FM 9 0 . , D G SG S MI PL PR L B C V EEEE RN")

// Number is the picture of a number.
type Number struct {
	tokens          Template
	whole, decimals int // how many digits there are on each side of the point
	// Zeros are kept from the first 0 of the whole digits to the last of the decimals.
	zerosFrom, zerosTo int
	fill, hasPoint     bool
	// The text that goes just before and after the digits, if it is not
	// negative and if it is.
	before, after [2]string
}

// ForNumber reads the picture of a number.
func ForNumber(picture string) (*Number, error) {
	p := &Number{tokens: split(picture, numberFields), zerosFrom: len(picture), before: [2]string{" ", "-"}}
	for _, t := range p.tokens {
		p.fill = p.fill || t.fill
		switch t.field {
		case "9", "0":
			if p.hasPoint {
				if p.decimals++; t.field == "0" {
					p.zerosTo = p.decimals
				}
			} else if p.whole++; t.field == "0" {
				p.zerosFrom = min(p.zerosFrom, p.whole-1)
			}
		case ".", "D":
			if p.hasPoint {
				return nil, sqlerr.New(sqlerr.SyntaxError, "multiple decimal points")
			}
			p.hasPoint = true
		case "S":
			if p.before = [2]string{"+", "-"}; p.whole > 0 || p.hasPoint {
				p.before, p.after = [2]string{}, p.before
			}
		case "MI", "SG":
			p.before = [2]string{}
		case "PR":
			p.before, p.after = [2]string{" ", "<"}, [2]string{" ", ">"}
		case "V", "EEEE", "RN":
			return nil, sqlerr.Unsupported(`the number pattern "%s"`, t.text)
		}
	}
	return p, nil
}

// digits returns n's digits for each position. A blank is padding.
func (p *Number) digits(n numeric.Number) (whole, decimals string) {
	whole, decimals, _ = strings.Cut(n.Abs().String(), ".")
	if len(whole) > p.whole || !n.IsFinite() {
		return strings.Repeat("#", p.whole), strings.Repeat("#", p.decimals)
	}
	if p.fill {
		decimals = decimals[:max(len(strings.TrimRight(decimals, "0")), min(p.zerosTo, len(decimals)))]
	}
	if whole == "0" && decimals != "" {
		whole = ""
	}
	missing := p.whole - len(whole)
	blanks := min(missing, p.zerosFrom)
	return strings.Repeat(" ", blanks) + strings.Repeat("0", missing-blanks) + whole, decimals
}

// Format writes a number.
func (p *Number) Format(n numeric.Number) string {
	n = n.Round(p.decimals)
	whole, decimals := p.digits(n)
	digits, negative := whole+decimals, max(-n.Sign(), 0)
	var text []byte
	write := func(s string) {
		if s != " " || !p.fill {
			text = append(text, s...)
		}
	}
	started, remaining := false, p.whole+p.decimals
	for _, t := range p.tokens {
		symbol := ""
		switch t.field {
		case "":
			text = append(text, t.text...)
		case "9", "0":
			symbol, digits, remaining = digits[:min(1, len(digits))], digits[min(1, len(digits)):], remaining-1
		case ".", "D":
			symbol = "."
		case ",", "G":
			write(map[bool]string{true: ",", false: " "}[started])
		case "MI", "PL", "SG":
			write(map[string]string{"MI": " -", "PL": "+ ", "SG": "+-"}[t.field][negative:][:1])
		case "L":
			text = append(text, ' ')
		}
		if !started && strings.TrimSpace(symbol) != "" {
			started = true
			write(p.before[negative])
		}
		if write(symbol); remaining == 0 && (t.field == "9" || t.field == "0") {
			write(p.after[negative])
		}
		if negative == 0 && !p.hasPoint && whole != "" {
			text = append(text, t.suffix(whole)...)
		}
	}
	return string(text)
}

// Parse reads a number, taking one character for each position of the picture.
func (p *Number) Parse(text string) (numeric.Number, error) {
	var digits []byte
	negative, rest := false, []rune(text)
	take := func(set string) (found bool) {
		if found = len(rest) > 0 && strings.ContainsRune(set, rest[0]); found {
			rest = rest[1:]
		}
		return found
	}
	for _, t := range p.tokens {
		switch t.field {
		case "9", "0", ".", "D":
			take(" ")
			if len(digits) == 0 && !take("+") {
				negative = take("-<") || negative
			}
			if len(rest) > 0 && strings.ContainsRune("0123456789", rest[0]) || p.hasPoint && len(rest) > 0 && rest[0] == '.' {
				digits = append(digits, byte(rest[0]))
			}
			rest = rest[min(1, len(rest)):]
		case ",", "G":
			take(",")
		case "S", "MI", "PL", "SG":
			negative = !take("+") && take("-") || negative
		case "L":
			if len(rest) > 0 && !strings.ContainsRune("0123456789.,+-", rest[0]) {
				rest = rest[1:]
			}
		case "":
			rest = rest[min(len([]rune(t.text)), len(rest)):]
		}
	}
	n, err := numeric.Parse(" " + string(digits))
	if negative {
		n = n.Neg()
	}
	return n.Trunc(min(n.Scale(), p.decimals)), err
}
