package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// peer is a child process that answers each line on its stdin with one line
// on its stdout. It stays alive between rounds, so its index stays warm.
type peer struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startPeer(cmd *exec.Cmd) (*peer, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &peer{cmd: cmd, in: in, out: bufio.NewReader(out)}, nil
}

// ask sends one formatted line and returns the line that answers it.
func (p *peer) ask(format string, args ...any) (string, error) {
	if _, err := fmt.Fprintf(p.in, format+"\n", args...); err != nil {
		return "", fmt.Errorf("writing to %s: %w", p.cmd.Path, err)
	}
	line, err := p.out.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("reading from %s: %w", p.cmd.Path, err)
	}
	return strings.TrimSuffix(line, "\n"), nil
}

// close ends the peer's input, which tells it to exit, and waits for that.
func (p *peer) close() error {
	return errors.Join(p.in.Close(), p.cmd.Wait())
}
