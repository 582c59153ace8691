package storage

import (
	"context"
	"slices"

	"dowse/sql/sqlerr"
)

// aheadWork is how much of a space is worth a file of its own, at first.
const aheadWork = 8 << 20

// aheadJob writes runs to a file in the background.
type aheadJob struct {
	space  Space
	runs   []*run
	result *run // nil if it failed, which a later Shrink or Seal will do too, and report
	done   chan struct{}
}

// WriteAhead lets another core write the files of a bulk load while the load goes
// on. It returns an equal draft, in which those that are finished replace their runs.
// A file waits to grow only while it is smaller than room.
func (s *Spill) WriteAhead(d Draft, room int64) Draft {
	if s.job != nil {
		select {
		case <-s.job.done:
			d = s.finishJob(d)
		default:
			return d
		}
	}
	for _, l := range d.layers {
		if runs := l.settled(room); runs != nil && !s.failed {
			job := &aheadJob{space: l.space, runs: runs, done: make(chan struct{})}
			go func() {
				defer close(job.done)
				_ = sqlerr.Guard(func() (err error) {
					job.result, err = s.store.mergeToFile(context.Background(), job.space, runs, nil, nil)
					return err
				})
			}()
			s.job = job
			break
		}
	}
	return d
}

// settled returns the oldest runs in memory if they are large enough together and
// keys have been arriving in order, so that later writes are unlikely to touch them.
func (l layer) settled(room int64) []*run {
	if work(l.bytes, l.keys) < aheadWork {
		return nil
	}
	files := slices.IndexFunc(l.runs, func(r *run) bool { return r.file == nil })
	runs := l.runs[files:]
	var span run
	long, size := 0, int64(0)
	for i, r := range runs {
		if i > 0 && r.meets(&span) {
			return nil
		}
		if span.extend(r); i == long && r.bytes() >= longRun {
			long, size = i+1, size+work(r.bytes(), r.count)
		}
	}
	// A long load gets larger files, since Pebble never joins those that lie apart.
	if size < max(aheadWork, min(aheadWork<<min(files/8, 2), room)) {
		return nil
	}
	return runs[:long]
}

// finishJob waits for the job, if any, and uses its file if the draft still has
// the very runs that it wrote.
func (s *Spill) finishJob(d Draft) Draft {
	job := s.job
	if job == nil {
		return d
	}
	<-job.done
	if s.job, s.failed = nil, job.result == nil; s.failed {
		return d
	}
	s.files = append(s.files, job.result.file)
	runs := d.runs(job.space)
	start := slices.Index(runs, job.runs[0])
	end := start + len(job.runs)
	if start < 0 || end > len(runs) || !slices.Equal(runs[start:end], job.runs) || start > 0 && runs[start-1].file == nil {
		return d
	}
	return d.withRuns(job.space, slices.Concat(runs[:start], []*run{job.result}, runs[end:]))
}
