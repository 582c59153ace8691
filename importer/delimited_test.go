package importer

import (
	"bytes"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"

	"dowse/importer/column"
	"dowse/importer/delimited"
	"dowse/importer/spelling"
)

const cleanCSV = "id,item name,price,sold\n1,사과,1234.50,2024-03-01\n2,green pear,-0.5,2024-12-25\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return out.String()
}

func TestSavedFilesGiveTheSameRows(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	dates := func(first, second string) string { return with("2024-03-01", first, "2024-12-25", second) }
	d := newDatabase(t)
	for name, content := range map[string]string{
		"clean":              cleanCSV,
		"gzip":               gzipped(cleanCSV),
		"zstd":               string(must(zstd.NewWriter(nil)).EncodeAll([]byte(cleanCSV), nil)),
		"BOM":                "\ufeff" + cleanCSV,
		"UTF-16":             must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t"))),
		"CRLF":               with("\n", "\r\n"),
		"CR":                 with("\n", "\r"),
		"no last line end":   strings.TrimSpace(cleanCSV),
		"tabs":               with(",", "\t"),
		"bars":               with(",", "|"),
		"decimal commas":     with(",", ";", ".", ","),
		"thousands points":   with(",", ";", "1234.50", "1.234,50", ".", ","),
		"thousands commas":   with("1234.50", `"1,234.50"`),
		"thousands spaces":   with(",", ";", "1234.50", "1\u00a0234,50", ".", ","),
		"typed spaces":       with(",", ";", "1234.50", "1 234,50", ".", ","),
		"Excel's formulas":   with("\n1,", "\n"+`="1",`, "\n2,", "\n"+`"=""2""",`, "green pear", `="green pear"`),
		"accountant's minus": with("-0.5", "(0.5)"),
		"typographic minus":  with("-0.5", "−0.5"),
		"all quoted":         `"` + strings.TrimSuffix(with(",", `","`, "\n", "\"\n\""), `"`),
		"padded":             with(",", ", "),
		"sep line":           "sep=;\n" + with(",", ";"),
		"title":              "Sales report\n" + cleanCSV,
		"title with a comma": "Sales, spring\n\n" + cleanCSV,
		"padded title":       "Sales report,,,\n,,,\n" + cleanCSV,
		"export details":     "Exported by,Kim\nDate,2025-01-02\n\n" + cleanCSV,
		"details, no gap":    "Exported by,Kim\nDate,2025-01-02\n" + cleanCSV,
		"joined files":       with("\n2,", "\n\ufeffid,item name,price,sold\n2,"),
		"Korean weekdays":    dates("2024년 3월 1일 금요일", "2024년 12월 25일 수요일"),
		"short weekdays":     dates("2024-03-01(금)", "2024. 12. 25. (수)"),
		"totals":             cleanCSV + "Total,,1234.00,\n\n",
		"units":              with("sold\n", "sold\n,,(원),\n"),
		"group names":        "Item,,Sale,\n" + cleanCSV,
		"full-width digits":  with("1234.50", "１２３４．５０"),
		"comments":           "# made by a script\n# twice\n" + cleanCSV,
		"empty rows":         "\n" + with("\n", "\n\n,,,\n  \n"),
		"empty columns":      "," + strings.TrimSuffix(with("\n", ",\n,"), ","),
		"header case":        with("id,item name", "ID,Item  Name "),
		"day first":          dates("01/03/2024", "25/12/2024"),
		"month first":        dates("3/1/2024", "12/25/2024"),
		"dots":               dates("01.03.2024", "25.12.2024"),
		"year first":         dates("2024/3/1", "2024. 12. 25."),
		"month names":        dates("1 March 2024", `"Dec 25, 2024"`),
		"German months":      dates("1. März 2024", `"Mittwoch, 25. Dez. 2024"`),
		"French months":      dates("ven. 1er mars 2024", "25 DÉC. 2024"),
		"Spanish months":     dates("1 de marzo de 2024", "25-dic.-2024"),
		"Portuguese months":  dates(`"sexta-feira, 1 de março de 2024"`, "25 de dez. de 2024"),
		"Dutch and Italian":  dates("1 mrt 2024", "mercoledì 25 dicembre 2024"),
		"Russian months":     dates("1 марта 2024 г.", "25 дек. 2024"),
		"short month first":  dates(`"Mar. 1, 2024"`, `"Wed, Dec 25th, 2024"`),
		"source":             cleanCSV + "Source: ONS, 2024\n",
		"remarks":            cleanCSV + "\n* provisional\nNotes:\n1. Prices include tax\nExported on 2025-01-02 by Kim\n",
		"padded remarks":     cleanCSV + ",,,\nAll prices in won,,,\nExported on,2025-01-02,,\n,,,\n",
		"totals and remarks": cleanCSV + "Total,,1234.00,\n출처: 통계청\n",
		"semicolon remarks":  with(",", ";", ".", ",") + "Quelle: Destatis, Wiesbaden\nStand: 02.01.2025\n© Amt, 2025\n",
		"details below":      cleanCSV + "Prepared by,Kim,,\nExported,2025-01-02,,\nPage 1 of 1,,,\n",
		"psql -A":            with(",", "|") + "(2 rows)\n",
		"sqlcmd":             with("sold\n", "sold\n--,---------,-----,----\n") + "\n(2 rows affected)\n",
		"full title":         "Sales report,Spring 2024,Seoul,Kim\n" + cleanCSV,
		"Korean dates":       dates("2024년 3월 1일", "2024년12월25일"),
		"JSON lines": `{"id":1,"item name":"사과","price":1234.50,"sold":"2024-03-01"}` + "\r\n\r\n" +
			`{"sold":"2024-12-25","id":2,"item name":"green pear","price":-0.5}`,
		"JSON array": "// saved\n[\n {\"id\": 1, \"item name\": \"\\uc0ac과\",\n  \"price\": 1234.50, \"sold\": \"2024-03-01\"},\n" +
			` {"id": 2, "item name": "green pear", "price": -0.5, "sold": "2024-12-25"},]`,
	} {
		d.each(name, func(d *database) {
			const columns, rows = "id bigint, item_name text, price numeric, sold date", "1|사과|1234.50|2024-03-01\n2|green pear|-0.5|2024-12-25"
			d.load(content, Options{})
			d.expectTable(columns, rows)
			d.query("TRUNCATE t")
			d.load(content, Options{})
			d.expectTable(columns, rows)
		})
	}
}

func TestDoubtNamesItsFlag(t *testing.T) {
	marks := func(m spelling.Marks) Options { return Options{Conventions: column.Conventions{Marks: m}} }
	header := func(line int64) Options { return Options{Delimited: delimited.Options{HeaderLine: line}} }
	footer := func(rows int) Options { return Options{Delimited: delimited.Options{Footer: &rows}} }
	noHeader := Options{Delimited: delimited.Options{NoHeader: true}}
	d := newDatabase(t)
	for _, c := range []struct {
		content, message string
		settled          Options
		rows             string
	}{
		{"d\n01/02/2024\n", `line 2, column "d": the date "01/02/2024" is ambiguous: the day or the month may come first; pass --date-order`,
			Options{Conventions: column.Conventions{Orders: spelling.DMY}}, "2024-02-01"},
		{"a,n\n\"1,2\",1.250\n", "--decimal", marks(spelling.Point), "1,2|1.250"},
		{"a;n\nx;1.234\n", "--decimal", marks(spelling.Comma), "x|1234"},
		{"a,n\nx,\"1,234\"\n", "--decimal", marks(spelling.Point), "x|1234"},
		{must(korean.EUCKR.NewEncoder().String("a\n똠방각하\n")), "line 2: the text is not valid UTF-8; name the file's encoding with --encoding",
			Options{Encoding: "CP949"}, "똠방각하"},
		{"a\tb\n1\t\"x\n2\ty\"\n", "--quotes", Options{Delimited: delimited.Options{Quotes: true}}, "1|x\n2\ty"},
		{"a\tb\n1\t\"x\n2\ty\"\n", "--no-quotes", Options{Delimited: delimited.Options{NoQuotes: true}}, "1|\"x\n2|y\""},
		{"a,b,c\n" + `"say \"hi\"\n",\N,\\N`, "--backslashes", Options{Delimited: delimited.Options{Backslashes: true}}, "say \"hi\"\n|NULL|\\N"},
		{"n\n1,234\n2,500\n", "--decimal", marks(spelling.Comma), "1.234\n2.500"},
		{"k,x\na,\"1,2\"\nb,3\n", `line 2, column "x": "1,2" is ambiguous: it may be a number with a decimal comma, or a list`, marks(spelling.Point), "a|1,2\nb|3"},
		{"k\tx\na\t1,2\n", "--decimal comma", marks(spelling.Comma), "a|1.2"},
		{"Customers,Europe\nname,city\nAnn,Rome\n", "pass --header 1 or --header 2", header(2), "Ann|Rome"},
		{"Kunden,Europa\n\nObst,Farbe\nApfel,rot\nQuelle: Markt\n", "pass --header 1 or --header 3", header(3), "Apfel|rot"},
		{"Fruit list,March 2024\nfruit,shade\nfig,red\n", "pass --header 1 or --header 2", header(2), "fig|red"},
		{"Obst,Farbe\n\nApfel,rot\nKiwi,grün\n", "it may be the header, or a title", header(1), "Apfel|rot\nKiwi|grün"},
		{"a,b\nx,y\n,\nAll of these are drafts,\n", "line 4: \"All of these are drafts\" is ambiguous", footer(1), "x|y"},
		{"a,b\nx,y\nSource:,ONS\n", "--footer 0", footer(0), "x|y\nSource:|ONS"},
		{"a,b\nx,y\n* provisional,\n", "--footer 1", footer(1), "x|y"},
		{"text,label\ngood,pos\nNote: it broke,\n", "--footer 0", footer(0), "good|pos\nNote: it broke|NULL"},
		{"sku,name\n1,pen\nnot yet known,\n", "--footer 0", footer(0), "1|pen\nnot yet known|NULL"},
		{"key,value\n1,x\n2,y\nsource,web\n", "--footer 0", footer(0), "1|x\n2|y\nsource|web"},
		{"2020,Ann\n2021,Bob\n", "--no-header", noHeader, "2020|Ann\n2021|Bob"},
		{"a@b.org,Ann\nc@d.org,Bob\n", "--no-header", noHeader, "a@b.org|Ann\nc@d.org|Bob"},
		{"ham\tsee you at noon\nham\tok\n", "--no-header", noHeader, "ham|see you at noon\nham|ok"},
		{"a,b\nx,y\nThe quick brown", "the value is missing: the row has 1 field and the header has 2; if it is a remark", footer(1), "x|y"},
		{"1,x\n2,y\n", "--no-header", noHeader, "1|x\n2|y"},
		{"a,b\n\"big\" cat,1\n", "--no-quotes", Options{Delimited: delimited.Options{NoQuotes: true}}, `"big" cat|1`},
	} {
		d.each(c.message, func(d *database) {
			_, err := d.try(c.content, Options{})
			require.ErrorContains(d, err, c.message)
			d.load(c.content, c.settled)
			d.expect("SELECT * FROM t", c.rows)
		})
	}
	_, err := d.try("a\n\xb0\xa1\xff\xff\n", Options{Encoding: "cp949", Table: "u"})
	require.ErrorContains(t, err, "line 2: the text is not valid cp949")
	for _, text := range []string{"a\nx?y\n", `{"a":1}` + "\n" + `{"a":"?"}`, "CREATE TABLE u (a text);\nINSERT INTO u VALUES ('?');"} {
		marked := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
		_, err = d.try(strings.Replace(marked, "?\x00", "\x00\xd8", 1), Options{Table: "u"})
		require.ErrorContains(t, err, "line 2: the text has a broken character")
	}
	whole := gzipped(cleanCSV)
	_, err = d.try(whole[:len(whole)-9], Options{Table: "u"})
	require.ErrorContains(t, err, "cut short")
}

func TestFlagsForCells(t *testing.T) {
	d := newDatabase(t)
	d.load("\"land\",\"n\"\n\"NA\",1\nNA,NA\n\"NA\",\"NA\"\n", Options{Delimited: delimited.Options{Nulls: []string{"NA"}}})
	d.expect("TABLE t", "NA|1\nNULL|NULL\nNULL|NULL")
	_, err := d.try("x,1\n", Options{Delimited: delimited.Options{NoHeader: true, Columns: []string{"land", "n", "more"}}})
	require.ErrorContains(t, err, "--columns names 3 columns")
}

func TestDoubtfulRowsGetANote(t *testing.T) {
	d := newDatabase(t)
	for note, content := range map[string]string{
		"if it holds totals": "a,b\nx,1\nTotal,1\n",
		"--delimiter":        "Report\nObst, Farbe\nKiwi, braun\n",
		"--footer 0":         "a,b\nx,1\nSource: the shop\n",
		"--rows authors":     `{"id":1,"authors":[{"name":"Kim"}]}`,
	} {
		d.each(note, func(d *database) { require.Contains(d, strings.Join(d.load(content, Options{}).Notes, "\n"), note) })
	}
}

func TestAwkwardHeadersAndCells(t *testing.T) {
	d := newDatabase(t)
	for _, c := range []struct{ content, columns, rows string }{
		{"a,A,,order,상품 명,a_2\n1,2,3,4,5,6\n", "a bigint, a_2 bigint, column_3 bigint, order bigint, 상품_명 bigint, a_2_2 bigint", "1|2|3|4|5|6"},
		{",name\n0,x\n1,y\n", "column_1 bigint, name text", "0|x\n1|y"},
		{"name,,city\nkim,x,seoul\n", "name text, column_2 text, city text", "kim|x|seoul"},
		{"land,2020,2021\nkr,1,2\n", "land text, 2020 bigint, 2021 bigint", "kr|1|2"},
		{"a,b\nPartial,1\nTotal,2\n", "a text, b bigint", "Partial|1\nTotal|2"},
		{"a,b\n,n/a\nx,1\ny,2\n", "a text, b text", "NULL|n/a\nx|1\ny|2"},
		{"a\tb\n1\t\"if x:\n\ty\"\n", "a bigint, b text", "1|if x:\n\ty"},
		{"Name\nMüller, Hans\nMeier, Eva\n", "name text", "Müller, Hans\nMeier, Eva"},
		{"Report\n\"a\", \"b\"\n\"x\", \"y\"\n", "a text, b text", "x|y"},
		{"review\nI like it; really\nNo; never\n", "review text", "I like it; really\nNo; never"},
		{"후기\n노력은 한 듯한데, 너무 뻔해서 아쉽다 정말\n특이한 내용,공감은 별로\n", "후기 text", "노력은 한 듯한데, 너무 뻔해서 아쉽다 정말\n특이한 내용,공감은 별로"},
		{"Meinung\nganz gut so\nna ja,,, geht so\nnie wieder hin\n", "meinung text", "ganz gut so\nna ja,,, geht so\nnie wieder hin"},
		{"Feedback\nWho,What do you like\nAnn,the red one\n", "who text, what_do_you_like text", "Ann|the red one"},
		{"Survey\nHow old is it,What do you like\nvery old,the red one\n", "how_old_is_it text, what_do_you_like text", "very old|the red one"},
		{"Report\nname, city\nann, Rome\n", "name text, city text", "ann|Rome"},
		{",0,1\n0,5,6\n", "column_1 bigint, 0 bigint, 1 bigint", "0|5|6"},
		{"0,1\n0.5,2\n", "0 numeric, 1 bigint", "0.5|2"},
		{"이름,가격\n사과,\"1,200\"\n", "이름 text, 가격 bigint", "사과|1200"},
		{"ip;n\n192.168.100.200;1,5\n", "ip text, n numeric", "192.168.100.200|1.5"},
		{"zip,f\n" + `="00123","=""a"""`, "zip text, f text", `00123|="a"`},
		{"Preis\n1,5\n2,75\n3\n", "preis numeric", "1.5\n2.75\n3"},
		{"Sales\nitem, n\nfig, 1\n", "item text, n bigint", "fig|1"},
		{"tags,price\n\"1,2\",1.5\n", "tags text, price numeric", "1,2|1.5"},
		{"k,user_ids\na,\"1,2\"\nb,3\n", "k text, user_ids text", "a|1,2\nb|3"},
		{"ids,n\n\"101,102,103\",1\n\"104,105\",2\n", "ids text, n bigint", "101,102,103|1\n104,105|2"},
		{"tags,price\n\"1,2\",\"12,50\"\n", "tags text, price numeric", "1,2|12.50"},
		{"a,b\n\"1,2\",\"3,05\"\n", "a numeric, b numeric", "1.2|3.05"},
		{"xmin,ok\n1,WAHR\n2,FALSCH\n", "xmin_ bigint, ok boolean", "1|t\n2|f"},
		{"at\n\"Jan 2, 2024 @ 10:15:30.123\"\n", "at timestamp without time zone", "2024-01-02 10:15:30.123"},
		{"a,b\n", "a text, b text", ""},
		{"a,b\n1,\n2,\"\"\n3,\"x\r\ny\\\"\"\"\n", "a bigint, b text", "1|NULL\n2|\n3|x\r\ny\\\""},
		{"a\tb\n1\t\"so\" bad\n2\t\"open\n3\tshut\"\n4\t\\N\n", "a bigint, b text", "1|\"so\" bad\n2|\"open\n3|shut\"\n4|NULL"},
		{"a\tb\n1\t\"two\nlines\"\n", "a bigint, b text", "1|two\nlines"},
	} {
		d.each(c.columns, func(d *database) {
			d.load(c.content, Options{})
			d.expectTable(c.columns, c.rows)
			d.load(c.content, Options{}) // the same header matches the table that it made
		})
	}
}

func TestTitlesAndRemarksAroundText(t *testing.T) {
	const table = "name,city\nAnn,Rome\nBob,Oslo\n"
	d := newDatabase(t)
	for _, content := range []string{
		"Customer list,March 2024\n" + table,
		"Acme Corp,Head office\n" + table,
		"Customers,Europe\n,\n" + table,
		"Report:,Customers\nExported by,Kim\nDate,2025-01-02\n" + table,
		"고객 명단,2024년 3월\n" + table,
		"Shop,Seoul\nManager,Kim\n\n" + table + "\nSource:,our shop\n",
		strings.ReplaceAll("Exported on,01/02/2025 10:00\n"+table, ",", "\t"),
		table + "Source: ONS, 2024\n",
		table + "* provisional\n",
		table + "Source: ONS,\n",
		table + "\nConfidential\n",
		table + "Exported on 2025-01-02\n2 rows selected.\n# end\n",
		strings.ReplaceAll(table, "\n", "\n\n"),
	} {
		d.each(content, func(d *database) {
			d.load(content, Options{})
			d.expectTable("name text, city text", "Ann|Rome\nBob|Oslo")
		})
	}
	d.each("a long file", func(d *database) {
		require.EqualValues(d, 100_002, d.load(table+strings.Repeat("Eve,Bern\n", 100_000)+"\nSource: ONS\n", Options{}).Rows)
	})
	d.each("one column", func(d *database) {
		d.load("word\nfig\npear\n(2 rows)\n", Options{})
		d.expectTable("word text", "fig\npear")
	})
	d.each("the table's own names", func(d *database) {
		d.query("CREATE TABLE t (obst text, farbe text)")
		d.load("Unser Angebot,Herbst\nObst,Farbe\nApfel,rot\n", Options{})
		d.expect("TABLE t", "Apfel|rot")
	})
}

func TestCleanTextIsNotTakenForTitlesOrRemarks(t *testing.T) {
	d := newDatabase(t)
	for _, content := range []string{
		"en,de\nname,Titel\ncat,Katze\n",
		"Field,Meaning\nname,text\nage,years\n",
		"Feld,Art\nname,text\ncity,text\nid,key\n",
		"Student,2024-03-01\nAnn,present\nBob,absent\n",
		"Export,Import\nwheat,oil\nrice,gas\n",
		"Sales 2024,Report Ref\nhigh,stem\ntime,Cell\nlow,bone\n",
		"Frage:,Lösung:\nwer,ich\nwo,hier\n",
		"How are you,What do you like\nfine,Tea\nNot so bad,Milk\nCould be better,Rum\nVery well indeed,Gin\n",
		"task,priority\nwash up,low\nNote: call back,high\n",
		"key,value\nversion,one\ncreated by,Kim\n",
		"part,role\ndrain,out\ngate,control\nSource,in\n",
		"tag,note\n#go,fast\n#sql,\n",
		"item,note\n* milk,\n* eggs,fresh\n* tea,\n",
		"land,a,b\nKorea,1,2\nSaint Vincent and the Grenadines,,\n",
		"id,name\n1,x\n2,\n",
		"a,b\n-,-\nx,y\n",
		"Agree,What do you like most\nyes,tea\nno,milk\n",
		"text,label\n" + strings.Repeat("good,1\n", 500) + "* so so,\ngood,1\ngood,1\nNote: it broke,\n",
		"line\nSource: the first\nsecond\nthird\n",
	} {
		d.each(content, func(d *database) {
			result := d.load(content, Options{})
			require.Empty(d, result.Notes)
			require.EqualValues(d, strings.Count(content, "\n")-1, result.Rows)
		})
	}
}

func TestRowsThatFitTheTableAreKept(t *testing.T) {
	d := newDatabase(t)
	for content, note := range map[string]string{
		"review\nGreat phone\nNote: the battery is weak\n": "if it is a remark, pass --footer 1",
		"리뷰\n좋아요\n※ 배송 빠름\n":                               "if it is a remark",
		"bought\na book\n2 records\n":                      "if it is a remark",
		"text,label\ngreat,1\n*sigh* not again,\n":         "if it is a remark",
		"user,message\nann,hi\n,* bob has left\n":          "if it is a remark",
		"company,sales,staff\nBP,3,\nTotal,6,\n":           "if it holds totals",
		"name,size\n,XL\nshirt,40\nhat,38\n":               `has "XL"`,
		"day\n1-Mar-24\n":                                  "--date-order",
	} {
		d.each(content, func(d *database) {
			result := d.load(content, Options{})
			require.Contains(d, strings.Join(result.Notes, "\n"), note)
			require.EqualValues(d, strings.Count(content, "\n")-1, result.Rows)
		})
	}
}
