package console

import (
	"context"
	"net/http"
	"sync"
)

var errBusy = &failure{
	status: http.StatusServiceUnavailable, Message: "the console is busy with earlier requests",
	Hint: "Wait for them, or close the pages that sent them.",
}

// places shares out connections to the database. A user gets
// one only while holding fewer than are free, and so leaves some to the others.
type places struct {
	mu    sync.Mutex // guards the fields below
	free  int
	held  map[string]int
	freed chan struct{} // closed and replaced when a place is given back
}

func newPlaces(n int) *places {
	return &places{free: n, held: map[string]int{}, freed: make(chan struct{})}
}

// take waits for a place. give must follow unless it fails.
func (p *places) take(ctx context.Context, user string) error {
	for {
		p.mu.Lock()
		if p.held[user] < p.free {
			p.held[user]++
			p.free--
			p.mu.Unlock()
			return nil
		}
		freed := p.freed
		p.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return errBusy
		}
	}
}

func (p *places) give(user string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held[user]--; p.held[user] == 0 {
		delete(p.held, user)
	}
	p.free++
	close(p.freed)
	p.freed = make(chan struct{})
}
