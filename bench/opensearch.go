package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// openSearch is one node on the loopback address, reached on one kept-alive connection.
type openSearch struct {
	*server
	client http.Client
	answer bytes.Buffer
	warm   bool
}

// installOpenSearch returns the homes of OpenSearch, which ships Lucene, and of its Java.
func installOpenSearch(h *harness) (home, java string, err error) {
	installer, _ := h.unprivileged()
	env, err := installer.condaInstall("opensearch", "opensearch=3.5.0")
	return filepath.Join(env, "libexec", "opensearch"), filepath.Join(env, "lib", "jvm"), err
}

func startOpenSearch(h *harness) (*openSearch, error) {
	home, java, err := installOpenSearch(h)
	if err != nil {
		return nil, err
	}
	s, err := newServer("OpenSearch", "", "")
	if err != nil {
		return nil, err
	}
	o := &openSearch{server: s, client: http.Client{Transport: &http.Transport{DisableCompression: true}}}
	o.url = "http://127.0.0.1:" + s.port
	if err := o.launch(h, home, java); err != nil {
		return nil, errors.Join(fmt.Errorf("starting OpenSearch: %w", err), o.stop())
	}
	return o, nil
}

func (o *openSearch) launch(h *harness, home, java string) error {
	config := filepath.Join(o.dir, "config")
	err := errors.Join(os.CopyFS(config, os.DirFS(filepath.Join(home, "config"))), os.MkdirAll(filepath.Join(home, "plugins"), 0o755))
	_, user := h.unprivileged()
	if user.Credential != nil {
		for _, dir := range []string{o.dir, config, filepath.Join(home, "logs")} {
			err = errors.Join(err, os.Chown(dir, nobody, nobody))
		}
	}
	if err != nil {
		return err
	}
	process := exec.Command(filepath.Join(home, "bin", "opensearch"), "--quiet")
	for _, setting := range []string{
		"discovery.type=single-node", "network.host=127.0.0.1", "http.port=" + o.port, "transport.port=0",
		"path.data=" + o.dataDir(), "path.logs=" + filepath.Join(o.dir, "logs"),
		"cluster.routing.allocation.disk.threshold_enabled=false",
	} {
		process.Args = append(process.Args, "-E"+setting)
	}
	process.Dir, process.SysProcAttr, process.Stderr = o.dir, user, os.Stderr
	process.Env = append(os.Environ(), "OPENSEARCH_JAVA_HOME="+java, "OPENSEARCH_PATH_CONF="+config,
		"OPENSEARCH_TMPDIR="+o.dir, "OPENSEARCH_JAVA_OPTS=-Xms2g -Xmx2g")
	if err := process.Start(); err != nil {
		return err
	}
	o.process = process
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if err := o.send("GET", "/_cluster/health?wait_for_status=green", nil); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (o *openSearch) stop() error {
	if o.process != nil {
		_ = o.process.Process.Kill() // its data is about to be deleted
		_ = o.process.Wait()         // which reports the kill
		o.process = nil
	}
	return o.server.stop()
}

// send leaves the response's body in o.answer.
func (o *openSearch) send(method, path string, body []byte) error {
	request, err := http.NewRequest(method, o.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := o.client.Do(request)
	if err != nil {
		return err
	}
	o.answer.Reset()
	_, err = io.Copy(&o.answer, response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s", method, path, &o.answer)
	}
	return errors.Join(err, response.Body.Close())
}

func appendDocument(dst []byte, id int, text string) []byte {
	return fmt.Appendf(dst, "{\"id\":%d,\"body\":%s}\n", id, jsonString(text))
}

// bulkRequests makes each request when it is asked for.
func bulkRequests(docs []string) iter.Seq[[]byte] {
	const batch = 10_000
	return func(yield func([]byte) bool) {
		for from, more := 0, true; from < len(docs) && more; from += batch {
			var body []byte
			for id := from; id < min(from+batch, len(docs)); id++ {
				body = appendDocument(append(body, "{\"index\":{}}\n"...), id, docs[id])
			}
			more = yield(body)
		}
	}
}

// bulk sends requests from some clients at once.
func (o *openSearch) bulk(requests iter.Seq[[]byte], clients int) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for body := range requests {
		group.Go(func() error {
			return (&openSearch{server: o.server, client: o.client}).send("POST", "/docs/_bulk?filter_path=errors", body)
		})
	}
	return group.Wait()
}

func (o *openSearch) drop() error { return o.send("DELETE", "/docs", nil) }

func jsonString(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}
