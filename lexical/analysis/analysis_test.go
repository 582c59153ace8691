package analysis

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"dowse/lexical/analysis/hangul"
)

func named(t testing.TB, name string, words ...UserWord) *Analyzer {
	a, err := New(name, Options{UserWords: words})
	require.NoError(t, err)
	return a
}

// terms lists a text's terms, with a + before each Extra.
func terms(a *Analyzer, text string, mode Mode) string {
	var buf Tokens
	a.Analyze(&buf, text, mode)
	var out []string
	for _, tok := range buf.Terms {
		out = append(out, map[bool]string{true: "+"}[tok.Extra]+string(buf.Term(&tok)))
	}
	return strings.Join(out, " ")
}

func TestTerms(t *testing.T) {
	for _, c := range []struct {
		behaviour, analyzer string
		mode                Mode
		text, want          string
	}{
		{"particles and endings go", Default, Document, "환불 요청이 늦게 처리됨", "환불 요청 늦 처리"},
		{"a noun keeps its last 의", Default, Document, "환불 문의", "환불 문의"},
		{"verbs become stems", Default, Document, "돈을 돌려받고 싶음", "돈 돌려받 싶"},
		{"nouns stay", Default, Document, "배송 지연 안내", "배송 지연 안내"},
		{"a negated act is not another noun and a stray syllable", Default, Document, "미개봉을 미적용된 비추천 무편집 부적절", "미개봉 +개봉 미적용 +적용 비추천 +추천 무편집 +편집 부적절 +적절"},
		{"a noun with its grammar is no negation", Default, Document, "부부가 비유의 무시해 비상금", "부부 비유 무시 비상 금"},
		{"negation stays joined", Default, Document, "비과세 무이자 미사용", "비과세 +과세 무이자 +이자 미사용 +사용"},
		{"NFD reads as NFC", Default, Document, norm.NFD.String("환불은 언제"), "환불 언제"},
		{"a code inside Hangul", Default, Document, "RTX4070그래픽카드", "rtx +rtx4070 4070 그래픽 카드"},
		{"a code has parts and a whole", Default, Document, "CORN-2024-A", "corn +corn2024a 2024 a"},
		{"particles and brackets hide no word", Default, Document, "배송비 (배송비)", "배송 비 +배송비 배송 비 +배송비"},
		{"a long noun keeps an end like a particle", Default, Query, "고속도로 고속도로를", "고속 도로 고속 도로"},
		{"a spoken particle hides no word", Default, Document, "배송비랑 택배비요", "배송 비랑 +배송비 +비 택배 비요 +택배비 +비"},
		{"a new word loses its particle", Default, Query, "쫀듸기를 쫀듸기", "쫀듸기 쫀듸기"},
		{"a brand is not a stray syllable and a name", Default, Document, "제로페이로", "제로 페이"},
		{"a degree keeps its 도", Default, Query, "만족도 정확도", "만족 도 정확 도"},
		{"the copula leaves nothing", Default, Query, "지역이다 영화다", "지역 영화"},
		{"determiners stay, but for this and that", Default, Document, "이 새 가방", "새 가방"},
		{"a row has both readings", Default, Document, "그린", "그린 +그리"},
		{"a query for a noun is not for a verb", Default, Query, "그린", "그린"},
		{"a question's ending goes", Default, Query, "화학식은 무엇인가요", "화학 식"},
		{"a space before 되다 changes no query", Default, Query, "환불 되나요", "환불"},
		{"Hanja beside Hangul is read", Default, Document, "大韓民國은", "大韓 +대한 韓民 民國 +민국"},
		{"kana and Han pair up", Default, Document, "東京タワー", "東京 京タ タワ ワー"},
		{"width and case fold", Default, Document, "ＡＢＣ Straße 1,000", "abc strasse 1000"},
		{"question words go", Default, Query, "환불은 언제", "환불"},
		{"a lone question word stays", Default, Query, "언제", "언제"},
		{"a phrase keeps question words", Default, Phrase, "환불은 언제", "환불 언제"},
		{"Hanja becomes Hangul", "korean", Document, "大韓民國", "대한 민국"},
		{"English is stemmed", "english", Document, "The dog's running", "dog run"},
		{"French elisions go", "french", Document, "l'avion avions", "avion avion"},
		{"simple only splits", "simple", Document, "RTX4070 환불은, don't", "rtx4070 환불은 don't"},
		{"keyword changes nothing", "keyword", Document, "A b-C", "A b-C"},
		{"ngram documents", "ngram", Document, "abc", "ab +a bc +b +c"},
		{"ngram queries", "ngram", Query, "abc d", "ab bc d"},
		{"every typing state", "autocomplete", Document, "가방", "ㄱㅏㅂㅏㅇ +ㄱ +ㄱㅏ +ㄱㅏㅂ +ㄱㅏㅂㅏ +ㄱㅂ"},
		{"half-typed queries", "autocomplete", Query, "갑 ㄱㅂ 화", "ㄱㅏㅂ ㄱㅂ ㅎㅗㅏ"},
	} {
		assert.Equal(t, c.want, terms(named(t, c.analyzer), c.text, c.mode), c.behaviour)
	}
}

// withParticles lists a noun with each particle, in the form that fits its last syllable.
func withParticles(noun string) (words []string) {
	particles := "는 가 를 와 로 랑 나 라는 였다 예요"
	switch last, _ := utf8.DecodeLastRuneInString(noun); hangul.Final(last) {
	case 0:
	case 'ㄹ':
		particles = "은 이 을 과 로 이랑 이나 이라는 이었다 이에요"
	default:
		particles = "은 이 을 과 으로 이랑 이나 이라는 이었다 이에요"
	}
	for particle := range strings.FieldsSeq(particles + " 의 에 도 에서 에게 한테 까지 부터 보다 처럼 에는 이다 입니다 들이 만의 마다") {
		words = append(words, noun+particle)
	}
	return words
}

func TestNounIsFoundWithEachParticle(t *testing.T) {
	a := named(t, Default)
	var query, row Tokens
	for kind, nouns := range map[string]string{
		"brands":                 "제로페이 카카오페이 올리브영 스타벅스 무신사 당근마켓",
		"new words":              "마라탕 탕후루 가성비 워라밸 킥보드 쫀듸기",
		"one-syllable parts":     "배송비 택배비 강박증 공포감 상상력 정형외과",
		"ends like a particle":   "만족도 제주도 고속도로 하와이 고양이 민주주의 모스크바",
		"begins like one":        "을지로 두만강",
		"spelt as a verb may be": "가면 유대인 문재인 비대면 에어프라이어",
	} {
		for noun := range strings.FieldsSeq(nouns) {
			a.Analyze(&query, noun, Query)
			require.NotZero(t, query.Length, noun)
			for _, word := range withParticles(noun) {
				a.Analyze(&row, word, Document)
				for _, needed := range query.Terms {
					met := slices.ContainsFunc(query.Terms, func(tok Token) bool {
						return (tok == needed || tok.Alternative && tok.Start <= needed.Start && tok.End >= needed.End) &&
							slices.ContainsFunc(row.Terms, func(has Token) bool { return bytes.Equal(row.Term(&has), query.Term(&tok)) })
					})
					assert.True(t, met || needed.Extra, "%s: %s gives %s, but %s gives %s", kind, noun, terms(a, noun, Query), word, terms(a, word, Document))
				}
			}
		}
	}
}

func TestPositionsSkipParticlesAndOffsetsPointIntoStoredText(t *testing.T) {
	for _, form := range []norm.Form{norm.NFC, norm.NFD} {
		text := form.String("😀 신용카드로 결제를 취소")
		var buf Tokens
		named(t, Default).Analyze(&buf, text, Offsets)
		require.Len(t, buf.Terms, 4)
		for i, want := range []string{"신용", "카드", "결제", "취소"} {
			tok := buf.Terms[i]
			assert.Equal(t, form.String(want), text[tok.Start:tok.End])
			assert.EqualValues(t, i, tok.Position)
			assert.EqualValues(t, max(i-1, 0), tok.Word)
		}
	}
}

func TestUserWords(t *testing.T) {
	a := named(t, Default, UserWord{Word: "올리브영"}, UserWord{Word: "배민", Parts: []string{"배달", "민족"}})
	assert.Equal(t, "올리브영 배달 민족", terms(a, "올리브영과 배민에서", Document))
	_, err := New(Default, Options{UserWords: []UserWord{{Word: "두 단어"}}})
	assert.ErrorContains(t, err, "두 단어")
	_, err = New("klingon", Options{})
	assert.ErrorIs(t, err, ErrUnknown)
}

func TestSharedAnalyzerAgreesAndDoesNotAllocate(t *testing.T) {
	const text = "신용카드 CORN-2024-A 환불을 café 요청했다"
	a := named(t, Default)
	want := terms(a, text, Document)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { assert.Equal(t, want, terms(a, text, Document)) })
	}
	wg.Wait()
	var buf Tokens
	assert.Zero(t, testing.AllocsPerRun(10, func() { a.Analyze(&buf, text, Offsets|Bigrams) }))
}

func FuzzTokensAreWellFormed(f *testing.F) {
	for _, unit := range []string{"가", "쫀듸", "a-", "a1", "\u0301", "ㅋ", "韓", "\xff\xea", "㈜é\u00ad갔다 ", "the-"} {
		f.Add(strings.Repeat(unit, 500))
	}
	f.Fuzz(func(t *testing.T, text string) {
		var buf Tokens
		for _, name := range []string{Default, "korean", "english", "simple", "keyword", "ngram", "autocomplete"} {
			for _, mode := range []Mode{Document, Query} {
				named(t, name).Analyze(&buf, text, mode|Offsets|Bigrams)
				var last Token
				for _, tok := range buf.Terms {
					n := len(buf.Term(&tok))
					if n == 0 || n > MaxTermBytes || tok.Start < 0 || tok.Start >= tok.End || int(tok.End) > len(text) ||
						tok.Position < last.Position || tok.Word < last.Word || int(tok.Word) >= buf.Words {
						t.Fatalf("%s: token %+v after %+v", name, tok, last)
					}
					last = tok
				}
			}
		}
	})
}
