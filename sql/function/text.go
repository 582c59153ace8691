package function

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() {
	defineSequenceFunctions(types.Text, utf8.RuneCountInString, types.CharOffset)
	defineSequenceFunctions(types.Bytea, func(s string) int { return len(s) }, func(s string, n int) int { return min(n, len(s)) })
	defineAs("char_length character_length", "(text) int4", pure1(countCharacters))
	defineAs("length char_length character_length", "(bpchar) int4", pure1(func(s string) int64 { return countCharacters(types.TrimPadding(s)) }))
	Define("octet_length(bpchar) int4", pure1(func(s string) int64 { return int64(len(s)) }))
	Define("strpos(text, text) int4", BySignature("position(text,text)").Kernel)
	defineAs("^@ starts_with", "(text, text) bool", test2(strings.HasPrefix))
	Define("||(text, anynonarray) text stable", General(concatenateAsText))
	Define("||(anynonarray, text) text stable", General(concatenateAsText))

	Define("lower(text) text", pure1(strings.ToLower))
	Define("upper(text) text", pure1(strings.ToUpper))
	Define("initcap(text) text", pure1(capitalizeWords))
	for name, trim := range map[string]func(string, func(rune) bool) string{"btrim": strings.TrimFunc, "ltrim": strings.TrimLeftFunc, "rtrim": strings.TrimRightFunc} {
		Define(name+"(text) text", pure1(func(s string) string { return trim(s, func(r rune) bool { return r == ' ' }) }))
		Define(name+"(text, text) text", pure2(func(s, set string) string {
			placeOf := placesIn(set)
			return trim(s, func(r rune) bool { return placeOf(r) >= 0 })
		}))
	}
	for name, before := range map[string]bool{"lpad": true, "rpad": false} {
		Define(name+"(text, int4, text =  ) text", Ternary(func(c *Call, s string, length int64, fill string) (string, error) {
			return c.pad(s, int(length), fill, before)
		}))
	}
	Define("left(text, int4) text", pure2(func(s string, n int64) string { return s[:offsetFromEither(s, n, n < 0)] }))
	Define("right(text, int4) text", pure2(func(s string, n int64) string { return s[offsetFromEither(s, -n, n >= 0):] }))
	Define("reverse(text) text", pure1(func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}))
	Define("repeat(text, int4) text", Binary(repeat))
	Define("replace(text, text, text) text", Ternary(replace))
	Define("translate(text, text, text) text", Ternary(translate))
	Define("split_part(text, text, int4) text", Ternary(splitPart))
	Define("ascii(text) int4", pure1(func(s string) int64 {
		r, size := utf8.DecodeRuneInString(s)
		return int64(r) * int64(min(size, 1))
	}))
	Define("chr(int4) text", try1(character))
	Define("normalize(text, text = NFC) text", try2(func(s, name string) (string, error) {
		form, err := normalForm(name)
		return form.String(s), err
	}))
	Define("is_normalized(text, text = NFC) bool", try2(func(s, name string) (int64, error) {
		form, err := normalForm(name)
		return truth(form.IsNormalString(s)), err
	}))
}

// defineSequenceFunctions declares what text and bytea share. They differ in
// what they count, and so in where the nth thing starts.
func defineSequenceFunctions(t *types.Type, count func(string) int, offset func(s string, n int) int) {
	Define(forType(t, "length(T) int4"), pure1(func(s string) int64 { return int64(count(s)) }))
	Define(forType(t, "octet_length(T) int4"), pure1(func(s string) int64 { return int64(len(s)) }))
	Define(forType(t, "bit_length(T) int4"), try1(func(s string) (int64, error) { return fitInt(types.Int4, 8*int64(len(s))) }))
	Define(forType(t, "||(T, T) T"), Binary((*Call).concatenate))
	Define(forType(t, "position(T, T) int4"), pure2(func(s, part string) int64 {
		before, _, found := strings.Cut(s, part)
		return truth(found) * int64(count(before)+1)
	}))
	for _, arguments := range []string{"int4", "int4, int4"} {
		defineAs("substr substring", forType(t, "(T, "+arguments+") T"), General(func(_ *Call, args []types.Value) (types.Value, error) {
			from, to, err := substringRange(args[1:], len(args[0].Str))
			rest := args[0].Str[offset(args[0].Str, from):]
			return types.Value{Str: rest[:offset(rest, to-from)]}, err
		}))
		Define(forType(t, "overlay(T, T, "+arguments+") T"), General(func(c *Call, args []types.Value) (v types.Value, err error) {
			s, start, length := args[0].Str, int(args[2].Int)-1, count(args[1].Str)
			if len(args) > 3 {
				length = int(args[3].Int)
			}
			if start < 0 {
				return v, sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")
			}
			if v.Str, err = c.concatenate(s[:offset(s, start)], args[1].Str); err == nil {
				v.Str, err = c.concatenate(v.Str, s[offset(s, max(start+length, 0)):])
			}
			return v, err
		}))
	}
}

func countCharacters(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func (c *Call) concatenate(a, b string) (string, error) {
	if err := checkSize(int64(len(a) + len(b))); err != nil {
		return "", err
	}
	return c.keep(append(append(slices.Grow(c.scratch(), len(a)+len(b)), a...), b...)), nil
}

// asText returns argument i as a cast to text would.
func (c *Call) asText(i int, v types.Value) string {
	if c.Args[i].Type == types.Bool {
		return boolText(v.Int)
	}
	return c.text(i, v)
}

func concatenateAsText(c *Call, args []types.Value) (v types.Value, err error) {
	v.Str, err = c.concatenate(c.asText(0, args[0]), c.asText(1, args[1]))
	return v, err
}

// offsetFromEither returns where the character n places from the start, or
// from the end, begins.
func offsetFromEither(s string, n int64, fromEnd bool) int {
	if fromEnd {
		n += countCharacters(s)
	}
	return types.CharOffset(s, int(max(n, 0)))
}

func capitalizeWords(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		mapped := unicode.ToUpper(r)
		if inWord {
			mapped = unicode.ToLower(r)
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		return mapped
	}, s)
}

func repeat(c *Call, s string, times int64) (string, error) {
	if err := c.makeRoom(int64(len(s)) * times); err != nil {
		return "", err
	}
	return strings.Repeat(s, int(max(times, 0))), nil
}

func (c *Call) pad(s string, length int, fill string, before bool) (string, error) {
	missing := length - utf8.RuneCountInString(s)
	if missing <= 0 || fill == "" {
		return s[:types.CharOffset(s, max(length, 0))], nil
	}
	if err := c.makeRoom(int64(length) * utf8.UTFMax); err != nil {
		return "", err
	}
	unit := utf8.RuneCountInString(fill)
	padding := strings.Repeat(fill, missing/unit) + fill[:types.CharOffset(fill, missing%unit)]
	if before {
		return padding + s, nil
	}
	return s + padding, nil
}

func replace(c *Call, s, from, to string) (string, error) {
	if from == "" {
		return s, nil
	}
	if growth := len(to) - len(from); growth > 0 {
		if err := c.makeRoom(int64(len(s) + growth*strings.Count(s, from))); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(s, from, to), nil
}

// longSet is the length from which a list of characters is worth indexing.
const longSet = 256

// placesIn returns a function that gives the place of a character's first
// appearance in a list, or -1.
func placesIn(list string) func(rune) int {
	if len(list) < longSet {
		return func(r rune) int {
			at := strings.IndexRune(list, r)
			if at <= 0 {
				return at
			}
			return utf8.RuneCountInString(list[:at])
		}
	}
	ordinals, n := map[rune]int{}, 0
	for _, r := range list {
		if n++; ordinals[r] == 0 {
			ordinals[r] = n
		}
	}
	return func(r rune) int { return ordinals[r] - 1 }
}

func translate(_ *Call, s, from, to string) (string, error) {
	placeOf, replacements := placesIn(from), []rune(to)
	translated := strings.Map(func(r rune) rune {
		switch place := placeOf(r); {
		case place < 0:
			return r
		case place < len(replacements):
			return replacements[place]
		}
		return -1
	}, s)
	return translated, checkSize(int64(len(translated)))
}

func splitPart(_ *Call, s, separator string, n int64) (string, error) {
	if n == 0 {
		return "", errParameter("field position must not be zero")
	}
	if separator == "" {
		separator = "\x00" // which text never contains
	}
	if n < 0 {
		n += int64(strings.Count(s, separator)) + 2
	}
	for part := range strings.SplitSeq(s, separator) {
		if n--; n == 0 {
			return part, nil
		}
	}
	return "", nil
}

// splitString splits into characters at a NULL separator. A part equal to the
// third argument becomes NULL.
func splitString(_ *Call, args []types.Value) (parts []types.Value, _ error) {
	if args[0].Str == "" {
		return nil, nil
	}
	separator := args[1].Str
	if separator == "" && !args[1].Null {
		separator = "\x00"
	}
	if len(args[0].Str) >= types.MaxArrayLength && strings.Count(args[0].Str, separator) >= types.MaxArrayLength {
		return nil, types.ErrArraySize()
	}
	for part := range strings.SplitSeq(args[0].Str, separator) {
		if v := (types.Value{Str: part}); len(args) > 2 && v == args[2] {
			parts = append(parts, types.Null)
		} else {
			parts = append(parts, v)
		}
	}
	return parts, nil
}

func character(code int64) (string, error) {
	switch {
	case code < 0:
		return "", errParameter("character number must be positive")
	case code == 0:
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "null character not permitted")
	case code > unicode.MaxRune:
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case !utf8.ValidRune(rune(code)):
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return string(rune(code)), nil
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func normalForm(name string) (norm.Form, error) {
	form, ok := normalForms[strings.ToUpper(name)]
	if !ok {
		return form, errParameter("invalid normalization form: %s", name)
	}
	return form, nil
}
