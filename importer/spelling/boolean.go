package spelling

import "strings"

// booleans has the words that Excel writes in English, German, French and Spanish.
var booleans = [...][2]string{{"true", "false"}, {"wahr", "falsch"}, {"vrai", "faux"}, {"verdadero", "falso"}}

// Boolean returns "true" or "false" for a word that means one of them, and otherwise "".
func Boolean(text string) string {
	for _, pair := range booleans {
		for i, word := range pair {
			if strings.EqualFold(text, word) {
				return booleans[0][i]
			}
		}
	}
	return ""
}
