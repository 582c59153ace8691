package spelling

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Polish, Czech and Croatian are left out, since they give the same names to different months.
var months = sync.OnceValue(func() map[string]int {
	return byPrefix(
		"january february march april may june july august september october november december",
		"januar/jänner februar märz/maerz/mrz april mai juni juli august september oktober november dezember",
		"janvier février/fevrier mars avril mai juin juillet août/aout septembre octobre novembre décembre/decembre",
		"enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
		"janeiro fevereiro março/marco abril maio junho julho agosto setembro outubro novembro dezembro",
		"gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
		"januari februari maart/mrt april mei juni juli augustus september oktober november december",
		"januari februari mars/marts april maj juni juli augusti september oktober november desember",
		"januari februari maret april mei juni juli agustus september oktober november desember",
		"ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
		"январь/января февраль/февраля марта апрель/апреля май/мая июнь/июня июль/июля августа сентябрь/сентября октябрь/октября ноябрь/ноября декабрь/декабря",
	)
})

// A weekday says nothing that the date does not, so all have one number.
var weekdays = sync.OnceValue(func() map[string]int {
	return byPrefix(strings.Join(strings.Fields(`monday tuesday wednesday thursday friday saturday sunday
	montag dienstag mittwoch donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche
	lunes martes miércoles jueves viernes sábado domingo segunda terça quarta quinta sexta
	lunedì martedì mercoledì giovedì venerdì sabato domenica maandag dinsdag woensdag donderdag vrijdag zaterdag zondag`), "/"))
})

// byPrefix numbers each language's names from 1, under their first three letters or more.
// A prefix of two numbers, such as jui, gets 0.
func byPrefix(languages ...string) map[string]int {
	numbers := map[string]int{}
	for _, names := range languages {
		for i, spellings := range strings.Fields(names) {
			for name := range strings.SplitSeq(spellings, "/") {
				for letters := []rune(name); len(letters) >= 3; letters = letters[:len(letters)-1] {
					if other, taken := numbers[string(letters)]; taken && other != i+1 {
						numbers[string(letters)] = 0
					} else {
						numbers[string(letters)] = i + 1
					}
				}
			}
		}
	}
	return numbers
}

// name reads a word if it is one of some names, and returns its number, or 0.
func (s *scanner) name(names map[string]int) int {
	var buffer [32]byte
	lower, end := buffer[:0], len(*s)
	for at, r := range string(*s) {
		if !unicode.IsLetter(r) || len(lower) > len(buffer)-utf8.UTFMax {
			end = at
			break
		}
		lower = utf8.AppendRune(lower, unicode.ToLower(r))
	}
	number := names[string(lower)]
	if number > 0 {
		*s = (*s)[end:]
	}
	return number
}
