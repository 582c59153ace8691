package kernel

// Every count here must be positive, and one of floats a multiple of Group.

//go:noescape
func sumSquaredDiffsNEON(a, b *float32, n int) float32

//go:noescape
func sumProductsNEON(a, b *float32, n int) float32

//go:noescape
func sumAbsDiffsNEON(a, b *float32, n int) float32

//go:noescape
func sumCosineTermsNEON(a, b *float32, n int) (ab, aa, bb float32)

//go:noescape
func dotsNEON(codes *byte, stride int, levels *int8, rows *uint32, n int, dots *uint64, bits int)

//go:noescape
func prefetchNEON(data *byte, stride int, rows *uint32, n int)

//go:noescape
func insertNEON(buf *uint64, end int, keys *uint64, n int, lists *uint32, stride int)

//go:noescape
func affineNEON(dst, src, shift *float32, n int, scale float32)

//go:noescape
func maxAbsNEON(v *float32, n int) float32

//go:noescape
func quantizeNEON(levels *byte, v *float32, n int, gain, zero, top float32) (vc, cc float32)

//go:noescape
func centreNEON(dst *int8, levels *byte, n int) int32

//go:noescape
func rotateNEON(v *float32, steps *uint32, n int, signs *float32)
