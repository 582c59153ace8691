package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// consoleCases hold the body of a request for a search.
var consoleCases = []widthCase{
	{name: "console/browse", sql: `{"table": "articles", "limit": 10}`, flat: true},
	{name: "console/three-searches", sql: `{"table": "articles", "limit": 10, "text": "{words}", "columns": [{"name": "body"}],
		"vectorColumn": "v", "likeRow": ["{id}"], "k": 10, "filter": "topic <> {topic}"}`},
}

// commandCases hold a program's arguments. The input is in the file rows, in the folder that it runs in.
var commandCases = []widthCase{
	{name: "command/import-csv", sql: "import rows --format csv --table scratch", peer: "psql -X -v ON_ERROR_STOP=1 -f script -d",
		input: scratchRows + " (FORMAT csv, HEADER)", before: emptyScratch},
	{name: "command/import-new-table", sql: "import rows --format csv --table scratch", peer: noPeer,
		input: scratchRows + " (FORMAT csv, HEADER)", before: "DROP TABLE IF EXISTS child, scratch"},
	{name: "command/import-jsonl", sql: "import rows --format jsonl --table scratch", peer: noPeer,
		input: "COPY (SELECT row_to_json(s) FROM (SELECT id, customer, price, note FROM sales WHERE id < {rows} / 5) s) TO STDOUT", before: emptyScratch},
	{name: "command/backup", sql: "backup archive", peer: "pg_dump -Fc -Z1 -f archive -d", modest: true},
}

// measureTools times the console and the commands that talk to a running server.
func (r *widthRun) measureTools() error {
	for _, c := range r.among(consoleCases) {
		c.peer = noPeer
		client, err := consoleClient(r.servers[0], r.website)
		if err == nil {
			err = r.through(c, viaConsole, client)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range r.among(commandCases) {
		if err := r.through(c, viaShell, r.commandClient(0), r.commandClient(1)); err != nil {
			return err
		}
	}
	return nil
}

// commandClient runs dowse, or a program of Postgres's, on a side's server. What comes before a case is SQL.
func (r *widthRun) commandClient(side int) widthClient {
	s := r.servers[side]
	return func(statements []widthStatement) (time.Duration, error) {
		if strings.HasPrefix(statements[0].literal, "DROP") {
			return simpleClient(r.conns[side])(statements)
		}
		return timeSteps(statements, func(st widthStatement) (func() error, error) {
			args := strings.Fields(st.literal)
			cmd := exec.Command(s.process.Path, append(args, "--url", s.url)...)
			if side == 1 {
				cmd = postgresProgram(s, args[0], args[1:]...)
			}
			cmd.Dir = s.dir
			return func() error {
					if output, err := cmd.CombinedOutput(); err != nil {
						return fmt.Errorf("%w: %s", err, output)
					}
					return nil
				}, errors.Join(os.WriteFile(filepath.Join(s.dir, "rows"), st.input, 0o600),
					os.WriteFile(filepath.Join(s.dir, "script"), []byte(`\copy scratch FROM rows CSV HEADER`), 0o600))
		})
	}
}

// postgresProgram ends the arguments with the server's address.
func postgresProgram(postgres *server, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(filepath.Dir(postgres.process.Path), name), append(args, postgres.url)...)
	cmd.Env = append(cmd.Environ(), "PGCLIENTENCODING=UTF8")
	return cmd
}

// consoleClient logs in, and then posts each statement as a search.
func consoleClient(dowse *server, address string) (widthClient, error) {
	login, err := url.Parse(dowse.url)
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil)
	client, session := &http.Client{Jar: jar}, struct{ Key string }{}
	post := func(name, body string) ([]byte, error) {
		request, err := http.NewRequest(http.MethodPost, "http://"+address+"/api/"+name, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Console-Key", session.Key)
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		reply, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK || bytes.Contains(reply, []byte(`"failure":{`)) {
			err = fmt.Errorf("the console answers %.500s", reply)
		}
		return reply, errors.Join(err, response.Body.Close())
	}
	password, _ := login.User.Password()
	reply, err := post("login", fmt.Sprintf(`{"database": "dowse", "user": "dowse", "password": %q}`, password))
	if err == nil {
		err = json.Unmarshal(reply, &session)
	}
	return func(statements []widthStatement) (time.Duration, error) {
		return timeSteps(statements, func(st widthStatement) (func() error, error) {
			return func() error { _, err := post("search", st.literal); return err }, nil
		})
	}, err
}
