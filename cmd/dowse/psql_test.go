//go:build clients

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// psql runs the command that the server printed, with more arguments.
func (s *server) psql(input string, args ...string) string {
	command := exec.CommandContext(s.t.Context(), "sh", append([]string{"-c", s.connect + ` -X -q -A -t -w -v ON_ERROR_STOP=1 "$@"`, "sh"}, args...)...)
	command.Env, command.Stdin = append(os.Environ(), passwordVariable+"="+s.password), strings.NewReader(input)
	out, err := command.CombinedOutput()
	require.NoError(s.t, err, "%s", out)
	return string(out)
}

func TestExampleThroughPsql(t *testing.T) {
	s := startServer(t, "")
	checkExample(t, s, func(sql string) (rows []string) {
		for _, row := range strings.Fields(s.psql("", "-c", sql)) {
			if id, text, ok := strings.Cut(row, "|"); ok {
				score, err := strconv.ParseFloat(text, 64)
				require.NoError(t, err)
				row = fmt.Sprintf("%s %.6f", id, score)
			}
			rows = append(rows, row)
		}
		return rows
	})
}

func TestCopyThroughPsql(t *testing.T) {
	s := startServer(t, "secret")
	const data = "id,body\n1,\"환불, \"\"문의\"\"\"\n2,\n3,\"\"\n"
	require.Equal(t, data, s.psql("CREATE TABLE t (id int, body text);\n\\copy t FROM stdin CSV HEADER\n"+data+"\\.\n\\copy t TO stdout CSV HEADER\n"))
}
