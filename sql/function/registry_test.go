package function

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryFunctionHasOneBodyAndIsFoundBySignature(t *testing.T) {
	for _, f := range All() {
		bodies := truth(f.Kernel != nil) + truth(f.NewAggregate != nil) + truth(f.OpenRows != nil) + truth(f.Window)
		assert.EqualValues(t, 1, bodies, f.Signature())
		assert.Same(t, f, BySignature(f.Signature()))
		assert.Contains(t, []int{0, len(f.Args)}, len(f.ArgNames), f.Signature())
	}
}
