package executor

import (
	"cmp"
	"time"

	"dowse/search"
	"dowse/sql/bound"
)

// legSchedule says when a fusion runs one of its legs. That never changes what the leg finds.
type legSchedule struct {
	// call is set if the leg's query comes from a model. The leg then starts last,
	// so that the others rank while the model works.
	call  *earlyCall
	aside *asideLeg // nil unless it is a text leg
	// usual is a moving average of its time.
	usual time.Duration
}

func (b *builder) legSchedules(call *bound.SearchCall, rankers []ranker) []legSchedule {
	schedules := make([]legSchedule, len(rankers))
	for i, leg := range rankers {
		schedules[i].call = b.earlyCall(call.Legs[i].Arg("query"))
		if text, ok := leg.(*textRanker); ok {
			schedules[i].aside = &asideLeg{text: text, account: b.newAccount()}
		}
	}
	return schedules
}

func (f *fusedRanker) waits(leg int) bool {
	return f.schedule[leg].call != nil && !f.frame.Embeddings.Offline
}

func (f *fusedRanker) startLegs() error {
	for i, leg := range f.rankers {
		var err error
		if f.waits(i) {
			err = f.schedule[i].call.expect()
		} else {
			err = leg.start()
		}
		if err != nil {
			return err
		}
	}
	f.frame.Embeddings.Send(f.env.Context)
	return nil
}

// rankLegs sets each leg's hits.
func (f *fusedRanker) rankLegs(w *search.Searcher) (err error) {
	fusing.Add(1)
	defer func() {
		for i, s := range f.schedule {
			if a := s.aside; a != nil && a.running {
				a.finish(f.searchSite)
				f.record(i, a.hits, a.took)
				err = cmp.Or(err, a.err)
			}
		}
		fusing.Add(-1)
		f.listed = f.filter == nil || f.filter.Known()
	}()
	if err := f.setLegsAside(w); err != nil {
		return err
	}
	for _, late := range [...]bool{false, true} {
		for i, s := range f.schedule {
			if f.waits(i) != late || s.aside != nil && s.aside.running {
				continue
			}
			if err := f.rankLeg(w, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// setLegsAside gives other threads the legs that earlier executions showed to be worth one.
func (f *fusedRanker) setLegsAside(w *search.Searcher) error {
	var rest time.Duration
	for i, s := range f.schedule {
		if f.waits(i) || !f.listed {
			return nil
		}
		rest += s.usual
	}
	for _, s := range f.schedule {
		if s.aside == nil || s.usual < asideWorth || rest-s.usual < asideWorth {
			continue
		}
		if err := s.aside.begin(w, f.searchSite, f.window); err != nil {
			return err
		}
		rest -= s.usual
	}
	return nil
}

func (f *fusedRanker) rankLeg(w *search.Searcher, i int) error {
	if f.waits(i) {
		if err := f.rankers[i].start(); err != nil {
			return err
		}
	}
	began := time.Now()
	hits, err := f.rankers[i].rank(w, f.window)
	f.record(i, hits, time.Since(began))
	return err
}

func (f *fusedRanker) record(leg int, hits []search.Hit, took time.Duration) {
	f.legs[leg].Hits = hits[:min(len(hits), f.window)]
	f.schedule[leg].usual += (took - f.schedule[leg].usual) / 4
}
