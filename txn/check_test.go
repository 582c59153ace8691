package txn

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/types"
	"dowse/storage"
)

func TestBackupHoldsOneMoment(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 2000, strings.Repeat("large", 400)) })
	want, archive := f.committed(), ""
	f.commit(func(backup *Tx) {
		for id := int64(1999); ; id-- {
			piece, err := backup.Archive().Next()
			require.NoError(t, err)
			if archive += piece; piece == "" {
				require.Less(t, id, int64(1998), "the archive should take several pieces")
				return
			}
			f.commit(func(tx *Tx) { require.NoError(t, f.writer(tx).Delete([]int64{id})) })
		}
	})

	dir, middle := t.TempDir(), len(archive)/2
	for _, damaged := range []string{
		"", archive[:middle], archive[:len(archive)-1], archive[:middle] + string([]byte{^archive[middle]}) + archive[middle+1:],
	} {
		require.Error(t, storage.Restore(t.Context(), strings.NewReader(damaged), dir))
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, left)
	}
	require.NoError(t, storage.Restore(t.Context(), strings.NewReader(archive), dir))
	require.ErrorContains(t, storage.Restore(t.Context(), strings.NewReader(archive), dir), "is not empty")
	restored := f.in(openDB(t, Options{Dir: dir}))
	require.Equal(t, want, restored.committed())
	require.Empty(t, restored.db.Check(t.Context()))
}

func TestCheckFindsDamage(t *testing.T) {
	for want, damage := range map[string]func(f *fixture, b *storage.Batch){
		"lacks row 2": func(f *fixture, b *storage.Batch) {
			b.Delete(entrySpace(f.byKey.Storage), appendIndexKey(nil, f.byKey.Keys[0], types.Value{Int: 2}))
		},
		"has 4 entries for 3 rows": func(f *fixture, b *storage.Batch) { b.Set(entrySpace(f.byAmount.Storage), rowKey(9), nil) },
		"it has 2 rows, but 3":     func(f *fixture, b *storage.Batch) { b.Delete(rowSpace(f.table.Storage), rowKey(1)) },
		"is missing from row 3":    func(f *fixture, b *storage.Batch) { b.Delete(valueSpace(f.table.Storage, 3), rowKey(3)) },
	} {
		f := newFixture(t, openDB(t, Options{}))
		f.commit(func(tx *Tx) { f.load(tx, 1, 4, strings.Repeat("large", 400)) })
		require.NoError(t, f.db.install(func(c *commit) error {
			damage(f, c.batch)
			return nil
		}))
		require.ErrorContains(t, errors.Join(f.db.Check(t.Context())...), want)
	}
}
