package executor

import "dowse/txn"

// onLatest runs a search on the newest rows in place of the statement's, for a recheck.
func (s *searchSite) onLatest(search func(txn.Stamp) error) error {
	statement, latest := s.env.View, s.env.Tx.Latest()
	s.env.View = latest
	defer func() {
		latest.Release()
		s.env.View = statement
	}()
	return search(latest.Stamp(s.table))
}

// latestMatchTest is a matchTest on the newest rows. It searches when it is opened,
// unless the table is as it was the last time.
type latestMatchTest struct {
	*matchTest
	searched txn.Stamp
}

func (m *latestMatchTest) open() error {
	if err := m.onLatest(func(stamp txn.Stamp) error {
		if !m.reads.changed() && stamp == m.searched {
			return nil
		}
		m.searched = stamp
		defer m.ranker.close()
		if err := m.start(); err != nil {
			return err
		}
		return m.search()
	}); err != nil {
		return err
	}
	return m.input.open()
}

// latestRanked is a ranked on the newest rows.
type latestRanked struct {
	*ranked
	searched txn.Stamp
}

func (r *latestRanked) open() error {
	return r.onLatest(func(stamp txn.Stamp) error {
		// With no index, the scan of the texts serves until the table changes.
		if text, ok := r.ranker.(*textRanker); ok && stamp != r.searched {
			text.close()
		}
		r.searched = stamp
		return r.ranked.open()
	})
}
