package korean

import (
	"strings"
	"unicode/utf8"

	"dowse/lexical/analysis/hangul"
)

// A word that the dictionary lacks, such as a brand, is read as a string of
// short words, and differently with each particle. Such a word has its particle
// cut off by rule, and is indexed whole beside whatever the rest is read as.

const maxNewWordChars = 6

// looksNew reports whether a path is better explained by a missing entry.
func looksNew(path []node, word []byte) bool {
	const maxParticleChars = 3
	if first, _ := utf8.DecodeRune(word); !hangul.IsSyllable(first) ||
		len(word) < 2*CharBytes || len(word) > (maxNewWordChars+maxParticleChars)*CharBytes {
		return false
	}
	words, fragments := 0, 0
	for i, n := range path {
		switch {
		case n.user:
			return false
		case n.tag == unknown:
			return true
		case n.tag == verb && n.parts != 0 && i > 0 && path[i-1].tag == noun && i == len(path)-2 && n.chars() == 1:
			return true // the noun's last syllable, taken for an irregular verb: 배송비는
		case n.tag == interjection, n.tag == noun && n.chars() == 1:
			fragments++
			words++
		case n.tag.indexed(), n.tag == modifier:
			words++
		}
	}
	return words > 1 && fragments > 0
}

// hidesSpokenParticle reports whether a word's last noun may instead be one
// syllable and a particle of speech, which the dictionary's costs underrate:
// 배송비랑 is read as 배송 and 비랑. Both readings are then indexed.
func hidesSpokenParticle(last node, word []byte) bool {
	if last.start == 0 || last.tag != noun || last.chars() != 2 || last.parts != 0 || last.user {
		return false
	}
	first, _ := utf8.DecodeRune(word[last.start:])
	second, _ := utf8.DecodeLastRune(word)
	return strings.ContainsRune("랑나요", second) && hangul.IsSyllable(first) && hangul.Final(first) == 0
}

// particles are listed longest first. A form that follows only a consonant is
// marked c, one that follows only a vowel v, and 로, which also follows ㄹ, l.
var particles = strings.Fields(`
	-에서는 -에서도 -에서의 -에게는 -입니다 c으로는 c으로도 c이라는 c이라고 c이에요 c이었다
	-에서 -에게 -한테 -에는 -에도 -까지 -부터 -보다 -처럼 c으로 c이랑 c이나 c이다 c이란 v라는 v라고 v예요 v였다 l로는 l로도
	c은 c이 c을 c과 v는 v가 v를 v와 v랑 l로 -의 -에 -도 -만`)

// withoutParticle cuts off a particle that agrees with the syllable before it,
// unless it is the end of a known noun (the 이 of 고양이).
func withoutParticle(word []byte, path []node) []byte {
	last := path[len(path)-1]
	for _, p := range particles {
		follows, text := p[0], p[1:]
		cut := len(word) - len(text)
		if cut < 2*CharBytes || string(word[cut:]) != text {
			continue
		}
		if last.tag == noun && cut-int(last.start) > CharBytes {
			break
		}
		before, _ := utf8.DecodeLastRune(word[:cut])
		final := hangul.Final(before)
		if follows == '-' || (follows == 'c') == (final != 0) || follows == 'l' && final == 'ㄹ' {
			return word[:cut]
		}
	}
	return word
}
