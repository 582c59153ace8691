// Package keytag gives hash tables a word that stands for a byte string. A short
// string is all in its tag, so that most probes compare no text.
package keytag

import (
	"hash/maphash"
)

// hashed marks the tag of a string of eight bytes or more.
const hashed = 1 << 63

var seed = maphash.MakeSeed()

// Of returns a string's tag. Equal strings have equal tags within one process.
func Of(key string) uint64 {
	n := len(key)
	if n >= 8 {
		return maphash.String(seed, key) | hashed
	}
	var text uint64 // read as pieces that may overlap
	if n >= 4 {
		text = word(key) | word(key[n-4:])<<(8*(n-4)&63)
	} else if n > 0 {
		text = uint64(key[0]) | uint64(key[n/2])<<8 | uint64(key[n-1])<<16
	}
	return text | uint64(n)<<56
}

func word(s string) uint64 {
	return uint64(uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0]))
}

// IsExact reports whether only one string has the tag.
func IsExact(tag uint64) bool { return tag < hashed }
