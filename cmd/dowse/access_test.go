//go:build clients

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAccessRulesThroughPsql(t *testing.T) {
	s := startWith(t, "access.sql")
	for command, lines := range map[string][]string{
		`\du`:          {"App Admin|No inheritance, Create role, Create DB, Bypass RLS\n4 connections\nPassword valid until 2100-01-01", "staff|Cannot login"},
		`\dp app.docs`: {`staff=r/"App Admin"`, `ann=a*w*/"App Admin"`, "own:\n  (u): (org = ", "to: staff", "short (RESTRICTIVE) (a):"},
		`\ddp`:         {`App Admin|app|table|staff=r/"App Admin"`, "ann||type|ann=U/ann"},
		`\d app.docs`:  {"Policies (forced row security enabled):", `POLICY "short" AS RESTRICTIVE FOR INSERT`, "team = docs.org"},
		`\dn+`:         {"public|pg_database_owner|pg_database_owner=UC/pg_database_owner\n=U/pg_database_owner\nstaff=C/pg_database_owner"},
		`\drds`:        {"ann||app.tenant=1"},
	} {
		out := s.psql("", "-c", command) + s.psql("", "-P", "tuples_only=off", "-P", "format=aligned", "-c", command)
		for _, line := range lines {
			require.Contains(t, out, line, command)
		}
	}
}

// dumpRoles returns pg_dumpall's script, but for the superuser that every server has.
func (s *server) dumpRoles() string {
	script := s.tool("pg_dumpall", "--roles-only", "--database", "dowse", "--dbname")
	return regexp.MustCompile(`(?m)^(\\(un)?restrict |(CREATE|ALTER) ROLE dowse\b).*$`).ReplaceAllString(script, "")
}

// asAnn is what must be the same in access.sql's database and in a restored copy.
const asAnn = `SET SESSION AUTHORIZATION ann; SET app.tenant = 1;
	INSERT INTO app.docs (org, body) VALUES (1, 'new'); SELECT body FROM app.titles ORDER BY 1;
	SELECT has_function_privilege('md5(text)', 'execute'), has_table_privilege('app.docs', 'delete')`

const annSees = "first\nnew\nsecond\nf|f\n"

func TestAccessRulesDumpAndRestoreThroughPsql(t *testing.T) {
	original, restored := startWith(t, "access.sql"), startWith(t)
	original.psql("GRANT EXECUTE ON FUNCTION embed(text, text) TO staff")
	roles, dump := original.dumpRoles(), original.dump()
	require.Contains(t, roles, "PASSWORD 'SCRAM-SHA-256$")
	restored.psql(roles + dump)
	require.Equal(t, roles, restored.dumpRoles())
	require.Equal(t, dump, restored.dump())
	require.True(t, strings.HasSuffix(restored.psql(asAnn), annSees))
	require.Equal(t, "t|f\n", restored.psql("SELECT has_function_privilege('ann', 'embed', 'execute'), has_function_privilege('ann', 'try_embed', 'execute')"))
}
