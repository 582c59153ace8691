package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"
)

func TestDump(t *testing.T) {
	d := newDatabase(t)
	result, err := d.run(Options{Paths: []string{"testdata/shop.sql"}})
	require.NoError(t, err)
	require.Equal(t, []string{
		"ON UPDATE CURRENT_TIMESTAMP of items.seen",
		"the default of items.made (it is a zero date)",
		"the spatial type of makers.spot, whose bytes are kept as bytea",
		"the partitioning of makers; its rows are in one table",
		"SPATIAL KEY `at` of makers",
		"trigger audit",
		"procedure tidy",
		"view sounds (soundex() has no counterpart)",
	}, result.LeftOut)
	require.Subset(t, result.Statements, []string{
		"CREATE INDEX ON items USING hnsw (v vector_cosine_ops)",
		"CREATE INDEX ON makers USING hnsw (e vector_cosine_ops) WITH (m = 8)",
		"CREATE INDEX ON items (price DESC)",
	})
	d.expect("SET TIME ZONE 'UTC'; SELECT * FROM items ORDER BY id", strings.Join([]string{
		`1|1|사과 'a';\ 'b'|1.50|3.00|L|2024-03-01 10:00:00|2024-03-01 00:00:00+00|3|\x00ff|18446744073709551615|{"a": 1}|[1,0]`,
		`2|NULL|pear|20.00|40.00||NULL|NULL|10|\x6100|1|NULL|[1,2]`,
		`3|NULL|fig|0.00|0.00|S|2024-01-01 00:00:00|NULL|5|\xab|NULL|NULL|NULL`,
	}, "\n"))
	d.expect("SELECT * FROM cheap", "1|1/1|0.5")
	require.Contains(t, d.query(result.Query), "사과")
	d.expect("INSERT INTO items (name) VALUES ('new') RETURNING id", "50")
	d.expect("INSERT INTO makers (e) VALUES ('[1,1]') RETURNING id", "2")
	d.expect("DELETE FROM makers; SELECT count(*) FROM items", "3")

	_, err = d.run(Options{Paths: []string{"testdata/shop.sql"}})
	require.ErrorContains(t, err, "exists, and an import replaces nothing")
}

func TestDumpFaults(t *testing.T) {
	d := newDatabase(t)
	for rest, message := range map[string]string{
		"INSERT INTO t VALUES (1,'a'),\n(1,'b');":            `line 3, column "id": duplicate key`,
		"INSERT INTO t VALUES (1,'a'),\n(2);":                "line 3: the row has 1 value for 2 columns",
		"INSERT INTO t VALUES (1,'a'),(2,'b":                 "cut short",
		"INSERT INTO t VALUES (1,'a'),(2,":                   "cut short",
		"INSERT INTO t VALUES (1,'\xb0\xa1');":               "--encoding",
		"INSERT INTO t VALUES (1,'a')":                       "cut short",
		"LOCK TABLES t WRITE; INSERT INTO t VALUES (1,'a');": "cut short",
		"UPDATE t SET s = 'x';":                              "line 2: \"UPDATE t SET s = 'x'\" is not part of a MySQL dump",
	} {
		_, err := d.try("CREATE TABLE t (id int PRIMARY KEY, s text);\n"+rest, Options{})
		require.ErrorContains(t, err, message)
		d.expect("SELECT to_regclass('t')", "NULL")
	}
}

func TestDumpDropsNoClauseInSilence(t *testing.T) {
	d := newDatabase(t)
	result, err := d.run(Options{Paths: []string{d.file("a.sql", `-- MariaDB dump 10.19
		CREATE TABLE t (xmin int(5) unsigned zerofill, mail varchar(9) UNIQUE, at datetime, KEY k (xmin) IGNORED) /*T![ttl] TTL=at + INTERVAL 3 MONTH */;
		INSERT INTO t (xmin, mail) VALUES (00012, 'xmin');
		CREATE SQL SECURITY INVOKER VIEW v AS SELECT xmin, mail FROM t WHERE xmin > 0 WITH CASCADED CHECK OPTION;
		-- Dump completed`)}})
	require.NoError(t, err)
	require.Equal(t, []string{
		"the ZEROFILL of t.xmin_, whose numbers have no leading zeros", "the TTL of t, whose rows do not expire", "WITH CHECK OPTION of view v",
	}, result.LeftOut)
	require.Len(t, result.Notes, 2)
	require.Contains(t, result.Notes[1], "compare text exactly")
	require.Contains(t, strings.Join(result.Statements, "\n"), "CREATE VIEW v WITH (security_invoker)")
	d.expect("SELECT xmin_, mail FROM v", "12|xmin")
}

func TestDumpCharsets(t *testing.T) {
	d := newDatabase(t)
	for names, c := range map[string][2]string{
		"euckr":  {"환불", must(korean.EUCKR.NewEncoder().String("환불"))},
		"sjis":   {"表", must(japanese.ShiftJIS.NewEncoder().String("表"))}, // its second byte is a backslash
		"latin1": {"é€", "\xe9\x80"},
	} {
		d.each(names, func(d *database) {
			d.load("/*!40101 SET NAMES "+names+" */; SET character_set_client = utf8mb4;"+
				"CREATE TABLE t (s text, value blob, period varchar(9) DEFAULT '봄'); SET character_set_client = @saved_cs_client;"+
				"INSERT INTO t (s, value) VALUES ('"+c[1]+"', '\xff');", Options{})
			d.expect("SELECT * FROM t", c[0]+`|\xff|봄`)
		})
	}
}

func TestDumplingFolder(t *testing.T) {
	d := newDatabase(t)
	d.file("metadata", "Started dump at: now")
	d.file("a-schema-create.sql", "CREATE DATABASE `a`;")
	for _, database := range []string{"a", "b"} {
		d.file(database+".t-schema.sql", "CREATE TABLE `t` (`id` bigint NOT NULL /*T![auto_rand] AUTO_RANDOM(5) */, `up` bigint, PRIMARY KEY (`id`), FOREIGN KEY (`up`) REFERENCES `t` (`id`));")
		d.file(database+".t.000000000.sql", "/*!40101 SET NAMES binary*/;\nINSERT INTO `t` VALUES\n(7,NULL),\n(8,6);\n")
	}
	result, err := d.run(Options{Paths: []string{d.dir}})
	require.NoError(t, err)
	require.Contains(t, strings.Join(result.Notes, "\n"), "NOT VALID")
	d.expect("SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM b.t)", "2|2")
	d.expect("INSERT INTO b.t DEFAULT VALUES RETURNING id", "9")
}

func TestDumpCutBetweenTables(t *testing.T) {
	const table, saves, restores = "CREATE TABLE t (n int);\n", "/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;\n", "/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;\n"
	const first, last = "-- MySQL dump 10.13\n", "-- Dump completed on 2025-01-02\n"
	d := newDatabase(t)
	for content, whole := range map[string]bool{
		first + table: false, saves + table: false, first + table + first + last: false,
		first + saves + table + restores + last: true, first + table + last + first + last: true, saves + table + restores: true, table: true,
	} {
		d.each(content, func(d *database) {
			if !whole {
				_, err := d.try(content, Options{})
				require.ErrorContains(d, err, "cut short and tables may be missing; dump it again, or pass --partial")
			}
			d.load(content, Options{Partial: !whole})
			d.expectTable("n integer", "")
		})
	}
}

func TestDumpViewTakesLooseColumnsFromTheGroup(t *testing.T) {
	d := newDatabase(t)
	result, err := d.run(Options{Paths: []string{d.file("a.sql", `CREATE TABLE s (shop int, city text, n int);
		INSERT INTO s VALUES (1,'b',1),(1,'b',2),(2,'a',5);
		CREATE VIEW a AS SELECT city, upper(s.city) AS big, sum(n) AS total FROM s GROUP BY shop HAVING city <> 'z' ORDER BY s.city, total;
		CREATE VIEW b AS SELECT shop + 1 AS k, any_value(city) AS c, city FROM s GROUP BY k ORDER BY k;
		CREATE VIEW c AS SELECT shop, city FROM s GROUP BY 1 ORDER BY city;`)}})
	require.NoError(t, err)
	require.Empty(t, result.LeftOut)
	d.expect("SELECT city, big, total FROM a", "a|A|5\nb|B|3")
	d.expect("TABLE b", "2|b|b\n3|a|a")
	d.expect("TABLE c", "2|a\n1|b")
}

func TestDumpSavedAsUnicode(t *testing.T) {
	const dump = "SET NAMES euckr; CREATE TABLE t (s text); INSERT INTO t VALUES ('환불');"
	d := newDatabase(t)
	for name, content := range map[string]string{"UTF-8": "\ufeff" + dump, "UTF-16": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(dump))} {
		d.each(name, func(d *database) {
			d.load(content, Options{})
			d.expect("TABLE t", "환불")
		})
	}
}
