package delimited

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"dowse/importer/record"
	"dowse/internal/lazy"
)

// A title that fills its row has a header's shape, so only its words and those
// of the rows below can give it away.

// usualNames end the names that people give to columns of text.
var usualNames = strings.Fields(`id key code sku name title subject text body content description summary abstract comment note notes review message
	question answer query prompt response input output instruction source target label category class type tag tags topic status value term definition
	meaning translation word sentence field column language lang author user username owner email mail phone url link address city country region state
	company department role product item brand color colour date time passage document context
	이름 성명 제목 내용 본문 설명 질문 답변 분류 구분 주소 도시 지역 이메일 상품명 품목 부서 작성자 번호 코드 항목 비고 문장 리뷰
	名前 氏名 内容 住所 質問 回答 姓名 名称 标题 城市 地址 问题 答案
	titel beschreibung frage antwort stadt ort land vorname nachname nom prénom titre texte ville pays réponse nombre título texto ciudad país pregunta respuesta`)

// titleMarks are the kinds of thing that a title has and a column's name seldom does.
var titleMarks = []func() *regexp.Regexp{
	lazy.Regexp(`(?i)\b(report|export|list|overview|sheet|confidential|draft|bericht|liste|rapport|informe)( (for|of) .*|\W*\d.*|:)?$|` +
		`\b(exported|generated|printed|prepared|as of)\b|목록|보고서|현황|명단|一覧`),
	lazy.Regexp(`(?i)^\d+$|\d[./-]\d+[./-]\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL*\.? \d|\d[년年]|\b(q\d|page|version) \d`),
	lazy.Regexp(`:( |$)`),
}

// namer tells columns' names from other text.
type namer struct {
	*sample
	// isColumn knows those of a table that exists.
	isColumn func(label string) bool
}

func (n namer) isName(cell string) bool {
	words := strings.Split(record.Name(cell), "_")
	return len(words) <= 3 && slices.Contains(usualNames, words[len(words)-1]) || cell != "" && n.isColumn != nil && n.isColumn(cell)
}

func (n namer) allNames(row []string) bool {
	return filled(row) > 0 && !slices.ContainsFunc(row, func(cell string) bool { return cell != "" && !n.isName(cell) })
}

// The points of evidence at which a title is possible, and certain.
const (
	possibleTitle = 3
	certainTitle  = 4
)

// belowTitle returns the header's row if the one at first is a title, or else first.
func (n namer) belowTitle(first int) (header int, certain bool) {
	const mostRows = 8
	if filled(n.rows[first]) < 2 || n.allNames(n.rows[first]) {
		return first, true
	}
	marks, wording := n.titlePoints(n.rows[first])
	header, best, next := first, possibleTitle-1, true
	for at := first + 1; at < min(len(n.rows)-1, first+mostRows); at++ {
		if filled(n.rows[at]) == 0 {
			continue
		}
		// An empty row sets a title apart, unless one follows every row.
		apart := filled(n.rows[at-1]) == 0 && filled(n.rows[at+1]) > 0
		if named, possible := n.headerPoints(at); possible && (next || marks > 0 && apart || named == 3 && (marks > 0 || apart)) {
			points := 2*marks + wording + named
			if apart && next {
				points += 3
			} else if apart {
				points++
			}
			if points > best {
				header, best, certain = at, points, points >= certainTitle && named > 0
			}
		}
		next = false
	}
	return header, certain || header == first
}

// titlePoints counts a row's kinds of marks, and weighs the rest of its wording.
func (n namer) titlePoints(row []string) (marks, wording int) {
	var others []string
	for _, cell := range row {
		if n.isName(cell) {
			wording--
		} else if cell != "" {
			others = append(others, cell)
		}
	}
	for _, mark := range titleMarks {
		if slices.ContainsFunc(others, mark().MatchString) {
			marks++
		}
	}
	switch {
	case marks > 0:
	case filled(row) > 2, !slices.ContainsFunc(others, func(cell string) bool { return !identifier().MatchString(cell) }):
		wording--
	case slices.ContainsFunc(others, func(cell string) bool { return strings.Contains(cell, " ") }):
		wording++
	}
	return marks, wording
}

var (
	identifier = lazy.Regexp(`^[a-z][a-z0-9_]*$`)
	label      = lazy.Regexp(`^[\pL_][\pL\pM\d_ ()%/-]{0,39}$`)
)

// headerPoints gives 3 if each cell of a row is a name, 2 if each at least stands out
// from its column, and otherwise 0. Possible is false if it cannot be a header.
func (n namer) headerPoints(at int) (points int, possible bool) {
	row := n.rows[at]
	if filled(row) < max(2, n.used) || hasFigures(row) || slices.ContainsFunc(n.rows[at+1:], n.allNames) {
		return 0, false
	}
	names, unlike := 0, 0
	for column, cell := range row {
		switch {
		case cell == "":
		case !label().MatchString(cell) || isSentence(cell) || noValue().MatchString(cell) || slices.Index(row, cell) < column:
			return 0, false
		case n.isName(cell) || n.kindBelow(at, column) != word:
			names++
		case n.traitsBelow(at, column)&^traitsOf(cell) != 0:
			unlike++
		}
	}
	switch filled(row) {
	case names:
		return 3, true
	case names + unlike:
		return 2, true
	}
	return 0, true
}

// traits is a set of what values often share and their column's name does not.
type traits uint8

const (
	hasDigit traits = 1 << iota
	hasAddress
	isPhrase
	isCapitalized
	beyondASCII
)

func traitsOf(cell string) (all traits) {
	initial, _ := utf8.DecodeRuneInString(cell)
	for trait, has := range map[traits]bool{
		hasDigit: strings.ContainsAny(cell, "0123456789"), hasAddress: strings.ContainsAny(cell, "@/"), isPhrase: strings.Count(cell, " ") >= 2,
		isCapitalized: unicode.IsUpper(initial), beyondASCII: utf8.RuneCountInString(cell) < len(cell),
	} {
		if has {
			all |= trait
		}
	}
	return all
}

// traitsBelow returns what all of a column's cells below a row share, if they are a few.
func (s *sample) traitsBelow(at, column int) traits {
	shared, cells := ^traits(0), 0
	for _, row := range s.rows[at+1:] {
		if column < len(row) && row[column] != "" {
			shared, cells = shared&traitsOf(row[column]), cells+1
		}
	}
	if cells < 4 {
		return 0
	}
	return shared
}
