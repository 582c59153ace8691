package eval

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"dowse/internal/lazy"
)

// Knob is a parameter of a search, with the values that a sweep tries.
type Knob struct {
	Name   string
	Values []string
}

var standardKnobs = []Knob{
	{"k1", strings.Fields("0.4 0.6 0.9 1.2 1.5 2")},
	{"b", strings.Fields("0.2 0.4 0.6 0.75 0.9 1")},
	{"rank_constant", strings.Fields("1 5 10 20 60 120")},
	{"weights", strings.Fields("{0.05,0.95} {0.1,0.9} {0.2,0.8} {0.3,0.7} {0.4,0.6} {0.5,0.5} {0.6,0.4} {0.7,0.3} {0.8,0.2} {0.9,0.1} {0.95,0.05}")},
}

// knobValue is an array, or what lies between commas.
var knobValue = lazy.Regexp(`\{[^}]*\}|[^,\s][^,]*`)

// UnmarshalText reads k1=0.9,1.2 or weights={1,1},{2,1}.
func (k *Knob) UnmarshalText(text []byte) error {
	name, values, _ := strings.Cut(string(text), "=")
	*k = Knob{strings.TrimPrefix(strings.TrimSpace(name), "@"), knobValue().FindAllString(values, -1)}
	if k.Name == "" || k.Values == nil {
		return fmt.Errorf("%q needs a name and values, as in k1=0.9,1.2", text)
	}
	return nil
}

// Trial is a setting with its mean score on the queries that a sweep chooses on.
type Trial struct {
	Setting Setting `json:"setting"`
	Score   float64 `json:"score"`
}

// maxGrid is the most combinations that a sweep tries one and all.
const maxGrid = 100

// sweep returns the settings that it tried, the best first. Of equal ones the
// earlier wins, and the defaults come first.
func sweep(knobs []Knob, score func(Setting) (float64, error)) (trials []Trial, err error) {
	var best Trial
	tried := map[string]bool{}
	try := func(setting Setting) {
		if err != nil || tried[setting.String()] {
			return
		}
		t := Trial{Setting: setting}
		if t.Score, err = score(setting); trials == nil || t.Score > best.Score {
			best = t
		}
		trials, tried[setting.String()] = append(trials, t), true
	}
	try(Setting{})
	if settings := grid(knobs); settings != nil {
		for _, setting := range settings {
			try(setting)
		}
	} else {
		// Coordinate ascent: turn one knob at a time, until none helps.
		for before := math.Inf(-1); best.Score > before; {
			before = best.Score
			for _, knob := range knobs {
				for _, setting := range knob.turn(best.Setting) {
					try(setting)
				}
			}
		}
	}
	slices.SortStableFunc(trials, func(a, b Trial) int { return cmp.Compare(b.Score, a.Score) })
	return trials, err
}

// grid lists all combinations, or none if there are too many.
func grid(knobs []Knob) []Setting {
	settings := []Setting{{}}
	for _, knob := range knobs {
		if len(settings)*len(knob.Values) > maxGrid {
			return nil
		}
		var next []Setting
		for _, setting := range settings {
			next = append(next, knob.turn(setting)...)
		}
		settings = next
	}
	return settings
}

// turn returns the setting with each of the knob's values.
func (k Knob) turn(from Setting) (settings []Setting) {
	for _, value := range k.Values {
		setting := maps.Clone(from)
		setting[k.Name] = value
		settings = append(settings, setting)
	}
	return settings
}

// holdOut parts the queries by a hash of their ids, so that the order of a file
// plays no part.
func holdOut(queries []Query, share float64, seed uint64) (tuning, heldOut []Query) {
	hashes := map[string]string{}
	for _, q := range queries {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, q.ID))
		hashes[q.ID] = string(sum[:])
	}
	queries = slices.SortedFunc(slices.Values(queries), func(a, b Query) int { return cmp.Compare(hashes[a.ID], hashes[b.ID]) })
	n := min(max(int(math.Round(share*float64(len(queries)))), 1), len(queries)-1)
	return queries[n:], queries[:n]
}
