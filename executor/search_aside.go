package executor

import (
	"sync"
	"sync/atomic"
	"time"

	"dowse/internal/cores"
	"dowse/memory"
	"dowse/search"
	"dowse/sql/sqlerr"
)

// asideWorth is how long a leg, and the rest of its fusion, must take for a second
// thread to pay for being woken and waited for.
const asideWorth = 150 * time.Microsecond

// asideRest is how many executions go without a second thread after one that gained
// nothing by it, as when other programs keep the cores busy.
const asideRest = 256

// fusing counts the threads that are running legs, in all statements.
var fusing atomic.Int32

// asideLeg runs a text leg on a thread of its own, beside the other legs. Once it is
// parsed and the filter's rows are listed, such a leg reads nothing of the statement's.
type asideLeg struct {
	text    *textRanker
	account *memory.Account
	site    searchSite
	filter  searchFilter

	resting int
	running bool
	done    sync.WaitGroup
	hits    []search.Hit
	took    time.Duration
	err     error
}

// begin starts the leg, unless no core is free. finish must follow if it is running.
func (a *asideLeg) begin(w *search.Searcher, site *searchSite, k int) error {
	if a.resting > 0 {
		a.resting--
		return nil
	}
	if a.text.empty || int(fusing.Load()) >= cores.Count() {
		return nil
	}
	if err := a.text.parse(w); err != nil {
		return err
	}
	a.site = *site
	// Policies alone are applied by parse.
	if site.filter != nil && site.filter != site.permitted {
		rows, err := site.filter.Rows()
		if err != nil {
			return err
		}
		a.filter.rows.Mirror(rows)
		a.filter.known, a.site.filter = true, &a.filter
	}
	a.account.Clear()
	a.site.account, a.text.searchSite, a.running = a.account, &a.site, true
	fusing.Add(1)
	a.done.Go(func() {
		defer fusing.Add(-1)
		began, w := time.Now(), searchers.Get().(*search.Searcher)
		a.err = sqlerr.Guard(func() (err error) {
			a.hits, err = a.text.rank(w, k)
			searchers.Put(w)
			return err
		})
		a.took = time.Since(began)
	})
	return nil
}

// finish waits for the leg, and gives it back its site.
func (a *asideLeg) finish(site *searchSite) {
	began := time.Now()
	if a.done.Wait(); time.Since(began) >= a.took {
		a.resting = asideRest
	}
	a.text.searchSite, a.running = site, false
}
