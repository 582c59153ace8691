package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"dowse/vector"
)

//go:embed hnswlib/driver.cc
var hnswlibDriver []byte

// hnswlib is the peer of the vector suite, loaded with one data set.
type hnswlib struct {
	*peer
	dataFile string
}

// compileHnswlib returns the driver's path. It is built anew for each run,
// because -march=native ties it to the machine.
func (h *harness) compileHnswlib() (string, error) {
	if err := aptInstall("/usr/include/hnswlib/hnswlib.h", "libhnswlib-dev"); err != nil {
		return "", err
	}
	if err := aptInstall("/usr/bin/g++", "g++"); err != nil {
		return "", err
	}
	program := filepath.Join(h.Cache, "hnswlib-driver")
	cmd := exec.Command("g++", "-O3", "-march=native", "-std=c++17", "-pthread", "-x", "c++", "-o", program, "-")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(hnswlibDriver), os.Stderr
	return program, cmd.Run()
}

func (h *harness) startHnswlib(set *vectorSet) (*hnswlib, error) {
	program, err := h.compileHnswlib()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(h.Cache, "vectors-")
	if err != nil {
		return nil, err
	}
	_, err = file.Write(set.memory.Bytes())
	p := &hnswlib{dataFile: file.Name()}
	if err = errors.Join(err, file.Close()); err == nil {
		queries := strconv.Itoa(set.queries)
		p.peer, err = startPeer(exec.Command(program, p.dataFile,
			strconv.Itoa(set.rows), queries, queries, strconv.Itoa(set.dims), set.metric.String()))
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(p.dataFile))
	}
	return p, nil
}

// hnswlibBytes is the least that hnswlib keeps resident for a set: each row's
// floats, bottom links, link count and label. Its upper levels and locks are left out.
func hnswlibBytes(set *vectorSet) int { return set.rows * (4*set.dims + 4*2*vector.DefaultM + 4 + 8) }

func (p *hnswlib) close() error { return errors.Join(p.peer.close(), os.Remove(p.dataFile)) }

// build uses the options and the number of threads that dowse does by default.
func (p *hnswlib) build() (wall, cpu time.Duration, err error) {
	line, err := p.ask("build %d %d %d", vector.DefaultM, vector.DefaultEfConstruction, runtime.GOMAXPROCS(0))
	if err == nil {
		_, err = fmt.Sscan(line, &wall, &cpu)
	}
	return wall, cpu, err
}

// search is a vectorSide whose effort is ef.
func (p *hnswlib) search(effort int) (took time.Duration, found []int, err error) {
	line, err := p.ask("search %d %d", vectorK, effort)
	if err != nil {
		return 0, nil, err
	}
	for field := range strings.FieldsSeq(line) {
		number, err := strconv.Atoi(field)
		if err != nil {
			return 0, nil, err
		}
		found = append(found, number)
	}
	if len(found) == 0 {
		return 0, nil, errors.New("hnswlib gave an empty answer")
	}
	return time.Duration(found[0]), found[1:], nil
}
