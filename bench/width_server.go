package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/jackc/pgx/v5"
)

// measureEmpty times a first start, up to the answer to a first query.
func (r *widthRun) measureEmpty() error {
	dowse := r.servers[0]
	times, err := r.interleave(func() (time.Duration, error) {
		if err := errors.Join(dowse.halt(), os.RemoveAll(dowse.dataDir())); err != nil {
			return 0, err
		}
		start := time.Now()
		err := dowse.resume()
		return time.Since(start), err
	})
	if err != nil {
		return err
	}
	resident, err := dowse.statusBytes("VmRSS")
	private, err2 := dowse.statusBytes("RssAnon")
	r.atMost("an empty server answers after", times[0].Seconds(), 0.2, " s")
	r.atMost(fmt.Sprintf("an empty server holds, with %d MB that is not the binary's", private/1e6), float64(resident)/1e6, 60, " MB")
	return errors.Join(err, err2)
}

// measureServer times logging in, and what a search costs beyond the network.
func (r *widthRun) measureServer() error {
	if r.chosen("server/connect") {
		var clients []widthClient
		for _, s := range r.servers {
			clients = append(clients, func(statements []widthStatement) (time.Duration, error) {
				return timeSteps(statements, func(st widthStatement) (func() error, error) {
					return func() error { return s.exec(st.literal) }, nil
				})
			})
		}
		if err := r.through(widthCase{name: "server/connect", sql: "SELECT count(*) FROM counters", flat: true}, viaSimple, clients...); err != nil {
			return err
		}
	}
	if !r.chosen("server/overhead") || r.rows != r.results.sizes[0] {
		return nil
	}
	return withEcho(func(roundTrip func() error) error {
		// The search's own work is counted too, which a small table keeps small.
		for _, search := range []struct{ name, sql string }{
			{"MATCH", "SELECT id, score FROM articles, MATCH(body, {word}) LIMIT 10"},
			{"KNN", "SELECT id, score FROM articles, KNN(v, {vector}, 10)"},
		} {
			const calls = 2000
			_, sides, _ := r.draw(widthCase{sql: search.sql}, calls)
			// Either side takes twice as long whenever the kernel has to wake another core for it,
			// so each side's best round counts.
			times := [2]time.Duration{time.Hour, time.Hour}
			for range 3 * r.Rounds {
				searching, err1 := preparedClient(r.conns[0], pgx.BinaryFormatCode)(sides[0])
				echoing, err2 := timeSteps(sides[0], func(widthStatement) (func() error, error) { return roundTrip, nil })
				if err := errors.Join(err1, err2); err != nil {
					return err
				}
				times = [2]time.Duration{min(times[0], searching), min(times[1], echoing)}
			}
			r.atMost(fmt.Sprintf("a prepared top-10 %s beyond a round trip of %s", search.name, brief(times[1]/calls)),
				float64(times[0]-times[1])/calls/1000, 25, " µs")
		}
		return nil
	})
}

// withEcho gives work a bare round trip over loopback TCP, to another process.
func withEcho(work func(roundTrip func() error) error) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	near, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	defer func() { _ = near.Close() }()
	far, err := listener.AcceptTCP()
	if err != nil {
		return err
	}
	socket, err := far.File()
	if err := errors.Join(err, far.Close()); err != nil {
		return err
	}
	cat := exec.Command("cat")
	cat.Stdin, cat.Stdout = socket, socket
	if err := errors.Join(cat.Start(), socket.Close()); err != nil {
		return err
	}
	message := make([]byte, 128)
	err = work(func() error {
		if _, err := near.Write(message); err != nil {
			return err
		}
		_, err := io.ReadFull(near, message)
		return err
	})
	return errors.Join(err, near.Close(), cat.Wait())
}

// measureRestart times a start up to the first search's answer, and then a first scan.
func (r *widthRun) measureRestart() (err error) {
	if !r.chosen("server/restart") {
		return nil
	}
	resident, err := r.servers[0].statusBytes("VmRSS")
	if err != nil {
		return err
	}
	r.results.resident = append(r.results.resident, resident)
	search := widthCase{name: "server/restart-and-search", sql: "SELECT title FROM articles, MATCH(body, {words}) LIMIT 10", peer: ranked("title", "articles", anyWord, topTen)}
	scan := widthCase{name: "server/first-scan", sql: "SELECT topic, max(views) FROM articles GROUP BY 1"}
	var restarts, plain []widthClient
	for side, s := range r.servers {
		if err := errors.Join(r.conns[side].Close(context.Background()), s.halt()); err != nil {
			return err
		}
		plain = append(plain, func(statements []widthStatement) (time.Duration, error) {
			return simpleClient(r.conns[side])(statements)
		})
		restarts = append(restarts, func(statements []widthStatement) (_ time.Duration, err error) {
			start := time.Now()
			if err = s.resume(); err == nil {
				r.conns[side], err = s.connect()
			}
			if err == nil {
				_, err = plain[side](statements)
			}
			return time.Since(start), err
		})
	}
	times, err := r.round(search, 1, restarts)
	if err != nil {
		return err
	}
	r.results.add(search, r.rows, viaSimple, times)
	if times, err = r.round(scan, 1, plain); err == nil {
		r.results.add(scan, r.rows, viaSimple, times)
	}
	return err
}
