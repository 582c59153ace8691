// Package hangul takes Hangul syllables apart into the keys that type them.
//
// Comparing keystrokes makes a typing slip one edit (환불 and 환뷸), and makes a
// half-typed word a prefix of the whole (갑 on the way to 가방).
//
// Start with AppendJamo.
package hangul

const (
	firstSyllable = '가'
	lastSyllable  = '힣'
	firstJamo     = 'ㄱ'
	lastJamo      = 'ㅣ'
	firstVowel    = 'ㅏ'
	vowelCount    = 21
	finalCount    = 28 // counting "no final"
)

var (
	initials = []rune("ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ")
	finals   = []rune("\x00ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")

	// twoKeys holds the letters that take two keys on the standard keyboard.
	twoKeys = [lastJamo + 1 - firstJamo]string{
		'ㄳ' - firstJamo: "ㄱㅅ", 'ㄵ' - firstJamo: "ㄴㅈ", 'ㄶ' - firstJamo: "ㄴㅎ",
		'ㄺ' - firstJamo: "ㄹㄱ", 'ㄻ' - firstJamo: "ㄹㅁ", 'ㄼ' - firstJamo: "ㄹㅂ",
		'ㄽ' - firstJamo: "ㄹㅅ", 'ㄾ' - firstJamo: "ㄹㅌ", 'ㄿ' - firstJamo: "ㄹㅍ",
		'ㅀ' - firstJamo: "ㄹㅎ", 'ㅄ' - firstJamo: "ㅂㅅ", 'ㅘ' - firstJamo: "ㅗㅏ",
		'ㅙ' - firstJamo: "ㅗㅐ", 'ㅚ' - firstJamo: "ㅗㅣ", 'ㅝ' - firstJamo: "ㅜㅓ",
		'ㅞ' - firstJamo: "ㅜㅔ", 'ㅟ' - firstJamo: "ㅜㅣ", 'ㅢ' - firstJamo: "ㅡㅣ",
	}
)

// IsSyllable reports whether r is a precomposed syllable.
func IsSyllable(r rune) bool { return firstSyllable <= r && r <= lastSyllable }

// IsJamo reports whether r is a letter standing alone, such as ㅋ or ㅠ.
func IsJamo(r rune) bool { return firstJamo <= r && r <= lastJamo }

// Initial returns a syllable's first consonant, and any other rune unchanged.
func Initial(r rune) rune {
	if !IsSyllable(r) {
		return r
	}
	return initials[(r-firstSyllable)/(vowelCount*finalCount)]
}

// Final returns a syllable's last consonant, or 0 if it ends in a vowel.
func Final(syllable rune) rune { return finals[(syllable-firstSyllable)%finalCount] }

// AppendJamo appends the keys that type r: 환 gives ㅎㅗㅏㄴ. A rune that is not
// Hangul is appended as it is.
func AppendJamo(dst []rune, r rune) []rune {
	if !IsSyllable(r) {
		return appendKeys(dst, r)
	}
	dst = append(dst, Initial(r))
	dst = appendKeys(dst, firstVowel+(r-firstSyllable)/finalCount%vowelCount)
	if final := Final(r); final != 0 {
		dst = appendKeys(dst, final)
	}
	return dst
}

func appendKeys(dst []rune, r rune) []rune {
	if !IsJamo(r) || twoKeys[r-firstJamo] == "" {
		return append(dst, r)
	}
	for _, key := range twoKeys[r-firstJamo] {
		dst = append(dst, key)
	}
	return dst
}
