package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"dowse/sql/settings"
	"dowse/sql/syscat"
)

// maxActivityText is how much of a statement pg_stat_activity shows.
const maxActivityText = 1024

// activity is what other sessions may see of a session.
type activity struct {
	mu                               sync.Mutex // guards the rest
	settings                         *settings.Values
	state, query                     string
	started, transaction, queryStart time.Time
}

// showRunning publishes that a portal's statement has started.
func (s *Session) showRunning(p *portal) {
	text := cmp.Or(strings.Trim(p.text, "; \t\r\n"), p.statement.parsed.Text)
	if p.statement.parsed.HoldsPassword() {
		text = p.binding.statement.Tag()
	} else if max(len(p.text), len(p.statement.parsed.Source)) > maxActivityText {
		// The copy lets go of a long text, and the cut may have split a character.
		text = strings.ToValidUTF8(strings.Clone(text[:min(len(text), maxActivityText)]), "")
	}
	a := &s.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settings, a.state, a.query, a.transaction, a.queryStart = s.settings, "active", text, s.context.Now, s.context.StatementStart
}

// showWaiting publishes that the session waits for its client.
func (s *Session) showWaiting() {
	a := &s.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	switch a.settings = s.settings; {
	case s.tx.failed:
		a.state = "idle in transaction (aborted)"
	case s.tx.block:
		a.state = "idle in transaction"
	default:
		a.state, a.transaction = "idle", time.Time{}
	}
}

func (s sessionState) Connections() (list []syscat.Connection) {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.db.sessions)) {
		other := s.db.sessions[id]
		a := &other.activity
		a.mu.Lock()
		c := syscat.Connection{
			ID: id, Database: other.database, User: other.user, State: a.state, Query: a.query,
			Started: a.started, Transaction: a.transaction, QueryStart: a.queryStart,
		}
		c.Application, _ = a.settings.Get("application_name")
		a.mu.Unlock()
		c.Build, _ = other.progress.Current()
		if !s.mayWatch(other) {
			c = syscat.Connection{ID: id, Database: c.Database, User: c.User, Application: c.Application, Query: "<insufficient privilege>"}
		}
		list = append(list, c)
	}
	return list
}
