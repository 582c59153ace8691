package cores

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWorkersPanicIsAnError(t *testing.T) {
	for faulty := range 3 {
		err := InParallel(3, func(worker int) error {
			if worker == faulty {
				panic("fault")
			}
			return nil
		})
		require.ErrorContains(t, err, "internal error: fault")
	}
}
