package tsearch

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dowse/sql/sqlerr"
)

// The bytes are those of PostgreSQL 17's tsvectorsend and tsquerysend.
func TestBinaryForms(t *testing.T) {
	v, err := ParseVector("cat:1A,3 é")
	require.NoError(t, err)
	require.Equal(t, "00000002636174000002c0010003c3a9000000", hex.EncodeToString(v.Send(nil)))
	q, err := ParseQuery("a:*B <2> !b | c & d")
	require.NoError(t, err)
	stored, err := q.Encode()
	require.NoError(t, err)
	require.Equal(t, "00000008020302020100006400010000630002040002020101000062000104016100", hex.EncodeToString(SendQuery(nil, stored)))

	for cut := range len(stored) - 1 {
		_, err := ReceiveQuery(stored[1 : 1+cut])
		require.True(t, sqlerr.Is(err, sqlerr.InvalidBinaryRepresentation), cut)
	}
	sent := string(v.Send(nil))
	for cut := range len(sent) {
		_, err := ReceiveVector(sent[:cut])
		require.True(t, sqlerr.Is(err, sqlerr.InvalidBinaryRepresentation), cut)
	}
}

func TestDepthIsLimited(t *testing.T) {
	simple := Configs[0]
	for name, read := range map[string]func() (*Query, error){
		"negations": func() (*Query, error) { return ParseQuery(strings.Repeat("!", maxDepth+1) + "a") },
		"words":     func() (*Query, error) { return simple.PlainQuery(strings.Repeat("a ", maxDepth+2)) },
		"web":       func() (*Query, error) { return simple.WebQuery(strings.Repeat("-", maxDepth+1) + "a") },
		"binary": func() (*Query, error) {
			return ReceiveQuery("\x00\x00\x00\x01" + strings.Repeat("\x02\x01", 2*maxDepth))
		},
	} {
		_, err := read()
		require.True(t, sqlerr.Is(err, sqlerr.StatementTooComplex), name)
	}
}

func TestAnyTextIsFoundByItself(t *testing.T) {
	pieces := strings.Split(`a|the|Cats|é|1|e|환불|을|漢| | |-|.|/|@|<|>|&|;|:|'|"|\|!|(|or|com`, "|")
	options, err := ParseHeadlineOptions(`HighlightAll=true, StartSel="", StopSel=""`)
	require.NoError(t, err)
	brief, err := ParseHeadlineOptions("MinWords=1, MaxWords=3")
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), "")
		name := rapid.SampledFrom([]string{"simple", "english", "korean"}).Draw(t, "config")
		config, err := ConfigNamed(name)
		require.NoError(t, err)
		v, err := config.Vector(text)
		require.NoError(t, err)
		parsed, err := ParseVector(string(v.AppendText(nil)))
		require.NoError(t, err)
		received, err := ReceiveVector(string(v.Send(nil)))
		require.NoError(t, err)
		require.Equal(t, []Vector{v, v}, []Vector{parsed, received})

		q, err := config.PhraseQuery(text)
		require.NoError(t, err)
		require.Equal(t, q != nil, new(Matcher).Matches(v, q))
		q, err = config.WebQuery(text)
		require.NoError(t, err)
		again, err := ParseQuery(string(q.AppendText(nil)))
		require.NoError(t, err)
		require.Equal(t, string(q.AppendText(nil)), string(again.AppendText(nil)))

		require.Equal(t, text, config.Headline(text, q, options))
		brief.maxFragments = len(text) % 3
		require.LessOrEqual(t, len(config.Headline(text, q, brief)), len(text)*(1+brief.Growth()))
	})
}
