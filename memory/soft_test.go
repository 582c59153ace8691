package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSoftKeepsWhatIsUsedAndNoMore(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var used, idle Soft[[100]int]
	used.Set(new([100]int))
	idle.Set(new([100]int))
	for range 3 {
		cycle := shelf.cycle.Load()
		runtime.GC()
		require.Eventually(t, func() bool { return shelf.cycle.Load() > cycle }, time.Minute, time.Millisecond)
		require.NotNil(t, used.Get())
	}
	require.Nil(t, idle.Get())
}
