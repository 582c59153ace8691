package korean

import (
	"strings"
	"sync"
	"unicode/utf8"

	"dowse/lexical/analysis/hangul"
)

// tail is what may follow a noun in its word: the plural, particles, the copula.
type tail struct {
	// follows is 'c' for a form that comes only after a consonant, 'v' only after
	// a vowel, 'l' after a vowel or ㄹ, and '-' after any.
	follows byte
	cost    int32
}

const (
	maxTailChars = 6
	plural       = "들"
)

// What a tail adds to its noun's cost. Few nouns end as a sure tail does, and many
// as a doubtful one.
const (
	sureTailCost     = -3500
	likelyTailCost   = -2000
	doubtfulTailCost = 500
)

var tails = sync.OnceValue(func() map[string]tail {
	const (
		// More particles may follow these.
		cases   = "-에 -에서 -에게 -에게서 -한테 -한테서 -께서 -까지 -부터 -보다 -처럼 -만큼 -조차 -마저 -마다 -만 c으로 l로 c으로서 l로서 c으로써 l로써 c으로부터 l로부터 c과 v와 c이랑 v랑"
		further = "-의 -도 -만 c은 v는"
		// Nothing follows these.
		last   = "c이 v가 c을 v를 -밖에 -엔 -에선 -만이 -만을 -만으로 -뿐 -뿐만 c이나 v나 c이든 c이라도 v라도 c이란 v란 c이야 v야 c이요 v요"
		copula = "-이다 -입니다 -입니까 -인가 -인가요 -인데 -인데요 -인지 -일까 -일까요 -이고 -이며 -이지만 -이자 c이에요 v예요 v에요 " +
			"c이라 c이라는 v라는 c이라고 v라고 c이라면 v라면 c이라서 v라서 c이었다 v였다 c이었던 v였던 c이었고 v였고 c이었나요 v였나요 c이었는가 v였는가 " +
			"v다 v네 c이네 v네요 c이네요 v죠 c이죠 v지만"
		doubtful = "가 이 과 와 도 만 로 나 랑 란 야 요 다 네 엔 인가 인지 이고 이자 이라 이요 라면 라도 과도 로도 만도 만이 이나 이란"
	)
	all := map[string]tail{plural: {'-', likelyTailCost}}
	add := func(text string, follows byte) {
		t := tail{follows, sureTailCost}
		if strings.Contains(" "+doubtful+" ", " "+text+" ") {
			t.cost = doubtfulTailCost
		} else if len(text) == CharBytes && text != "를" {
			t.cost = likelyTailCost
		}
		if all[text] = t; follows != 'v' {
			all[plural+text] = tail{'-', sureTailCost}
		}
	}
	for form := range strings.FieldsSeq(cases) {
		for next := range strings.FieldsSeq(further) {
			if (tail{follows: next[0]}).mayFollow([]byte(form)) {
				add(form[1:]+next[1:], form[0])
			}
		}
	}
	for form := range strings.FieldsSeq(cases + " " + further + " " + last + " " + copula) {
		add(form[1:], form[0])
	}
	return all
})

// tailAt reports whether the rest of a word is a tail.
func tailAt(word []byte, at int) (tail, bool) {
	t, ok := tails()[string(word[at:])]
	return t, ok
}

func (t tail) mayFollow(stem []byte) bool {
	last, _ := utf8.DecodeLastRune(stem)
	if t.follows == '-' || !hangul.IsSyllable(last) {
		return true
	}
	final := hangul.Final(last)
	return (t.follows == 'c') == (final != 0) || t.follows == 'l' && final == 'ㄹ'
}
