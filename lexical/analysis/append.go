package analysis

// Clear empties t, for Append.
func (t *Tokens) Clear() { t.reset(Document) }

// Append copies in another text's tokens, at least gap positions after t's own,
// so that no phrase spans the two.
func (t *Tokens) Append(other *Tokens, gap int32) {
	offset := int32(len(t.bytes))
	t.bytes = append(t.bytes, other.bytes...)
	t.Terms = appendShifted(t.Terms, other.Terms, offset, gap)
	t.Bigrams = appendShifted(t.Bigrams, other.Bigrams, offset, gap)
	t.Length += other.Length
	t.Words += other.Words
}

func appendShifted(dst, tokens []Token, offset, gap int32) []Token {
	start := len(dst)
	dst = append(dst, tokens...)
	if start > 0 {
		gap += dst[start-1].Position + 1
	} else {
		gap = 0
	}
	for i := start; i < len(dst); i++ {
		dst[i].lo += offset
		dst[i].hi += offset
		dst[i].Position += gap
	}
	return dst
}
