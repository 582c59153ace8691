package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWordKeysAreSpacys(t *testing.T) {
	// The value that spaCy's manual gives for its string store.
	require.Equal(t, uint64(3197928453018144401), wordKey("coffee"))
}
