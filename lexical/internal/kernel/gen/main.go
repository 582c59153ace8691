// Command gen writes the amd64 kernels with avo. Run it by go generate in the
// parent package, whose Go twins say what each kernel computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

func main() {
	unpack(false)
	unpack(true)
	scores()
	find()
	findDense()
	prefetch()
	selections()
	Generate()
}

func pointer(name string) Register { return Load(Param(name), GP64()) }

func slice(name string) (base, length Register) {
	return Load(Param(name).Base(), GP64()), Load(Param(name).Len(), GP64())
}

func zero() GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

func broadcast(value Op) VecVirtual {
	v := YMM()
	VMOVD(value, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func constant(value uint32) GPVirtual {
	r := GP32()
	MOVL(U32(value), r)
	return r
}

func at(base, index Register, scale uint8) Mem { return Mem{Base: base, Index: index, Scale: scale} }

// loop runs body while i is less than n, adding step each time.
func loop(i, n Register, step uint8, body func()) {
	JMP(LabelRef("test"))
	Label("loop")
	body()
	ADDQ(U8(step), i)
	Label("test")
	CMPQ(i, n)
	JLT(LabelRef("loop"))
	Label("done")
}

func unpack(sums bool) {
	if sums {
		TEXT("unpackSumsAVX2", NOSPLIT, "func(dst []uint32, src *byte, plan *[16]uint32, width, base uint32)")
	} else {
		TEXT("unpackAVX2", NOSPLIT, "func(dst []uint32, src *byte, plan *[16]uint32, width uint32)")
	}
	Pragma("noescape")
	dst, n := slice("dst")
	src, plan, width, half := pointer("src"), pointer("plan"), GP64(), GP64()
	Load(Param("width"), width.As32())
	MOVQ(width, half)
	SHRQ(U8(1), half)
	shuffle, shifts, mask, one := YMM(), YMM(), YMM(), broadcast(constant(1))
	VMOVDQU(Mem{Base: plan}, shuffle)
	VMOVDQU(Mem{Base: plan, Disp: 32}, shifts)
	VPSLLVD(broadcast(width.As32()), one, mask)
	VPSUBD(one, mask, mask)
	var total, lastLane VecVirtual
	if sums {
		total, lastLane = broadcast(Load(Param("base"), GP32())), broadcast(constant(7))
	}
	i := zero()
	loop(i, n, 8, func() {
		v, t := YMM(), YMM()
		VMOVDQU(Mem{Base: src}, v.AsX())
		VINSERTI128(U8(1), at(src, half, 1), v, v)
		ADDQ(width, src)
		VPSHUFB(shuffle, v, v)
		VPSRLVD(shifts, v, v)
		VPAND(mask, v, v)
		VPADDD(one, v, v)
		if sums {
			for _, bytes := range []U8{4, 8} { // within each half
				VPSLLDQ(bytes, v, t)
				VPADDD(t, v, v)
			}
			VPSHUFD(U8(0xff), v, t) // then the low half's sum into the high half
			VPERM2I128(U8(0x08), t, t, t)
			VPADDD(t, v, v)
			VPERMD(v, lastLane, t)
			VPADDD(total, v, v)
			VPADDD(t, total, total)
		}
		VMOVDQU(v, at(dst, i, 4))
	})
	VZEROUPPER()
	RET()
}

// insertLanes builds a vector from eight loads, which beats a gather instruction on AMD.
func insertLanes(lane func(i int) Mem) VecVirtual {
	v, high := YMM(), XMM()
	for i := range 8 {
		half := []Register{v.AsX(), high}[i/4]
		if i%4 == 0 {
			VMOVSS(lane(i), half)
		} else {
			VINSERTPS(U8(i%4<<4), lane(i), half, half)
		}
	}
	VINSERTF128(U8(1), high, v, v)
	return v
}

func scores() {
	TEXT("scoresAVX2", NOSPLIT, "func(dst []float32, docs, tfs *uint32, norms *uint8, inverse *[256]float32, weight float32)")
	Pragma("noescape")
	dst, n := slice("dst")
	docs, tfs, norms, inverse := pointer("docs"), pointer("tfs"), pointer("norms"), pointer("inverse")
	weight, one := YMM(), broadcast(constant(0x3f800000))
	VBROADCASTSS(Load(Param("weight"), XMM()), weight)
	i := zero()
	loop(i, n, 8, func() {
		v := insertLanes(func(lane int) Mem {
			r := GP64()
			MOVL(at(docs, i, 4).Offset(4*lane), r.As32())
			MOVBLZX(at(norms, r, 1), r.As32())
			return at(inverse, r, 4)
		})
		tf := YMM()
		VCVTDQ2PS(at(tfs, i, 4), tf)
		VMULPS(tf, v, v)
		VADDPS(one, v, v)
		VDIVPS(v, weight, v)
		VSUBPS(v, weight, v)
		VMOVUPS(v, at(dst, i, 4))
	})
	VZEROUPPER()
	RET()
}

// find counts the smaller among every eighth document, then among the eight that leaves.
func find() {
	TEXT("findAVX2", NOSPLIT, "func(block *[128]uint32, last, firstRank uint32, docs []uint32, from int, hits, ranks []uint32) (next, found int)")
	Pragma("noescape")
	block, i := pointer("block"), pointer("from")
	last, firstRank := Load(Param("last"), GP32()), Load(Param("firstRank"), GP32())
	docs, n := slice("docs")
	hits, ranks, found := Load(Param("hits").Base(), GP64()), Load(Param("ranks").Base(), GP64()), zero()
	low := insertLanes(func(lane int) Mem { return Mem{Base: block, Disp: 32*lane + 28} })
	high := insertLanes(func(lane int) Mem { return Mem{Base: block, Disp: 256 + 32*lane + 28} })
	loop(i, n, 1, func() {
		CMPL(at(docs, i, 4), last)
		JHI(LabelRef("done"))
		doc, a, b, index, r := YMM(), YMM(), YMM(), GP64(), GP64()
		VPBROADCASTD(at(docs, i, 4), doc)
		VPCMPGTD(low, doc, a)
		VPCMPGTD(high, doc, b)
		VPACKSSDW(b, a, a)
		VPMOVMSKB(a, index.As32())
		POPCNTL(index.As32(), index.As32()) // twice the eights passed
		SHLL(U8(2), index.As32())
		VMOVDQU(at(block, index, 4), a)
		VPCMPEQD(a, doc, a)
		VMOVMSKPS(a, r.As32())
		ADDL(firstRank, index.As32())
		MOVL(i.(GPVirtual).As32(), at(hits, found, 4))
		lane := GP32()
		TZCNTL(r.As32(), lane)
		ADDL(lane, index.As32())
		MOVL(index.As32(), at(ranks, found, 4))
		POPCNTL(r.As32(), r.As32())
		ADDQ(r, found)
	})
	Store(i, Return("next"))
	Store(found, Return("found"))
	VZEROUPPER()
	RET()
}

func findDense() {
	TEXT("findDenseBMI2", NOSPLIT, "func(words []uint64, before, docs, hits, ranks []uint32) int")
	Pragma("noescape")
	words, before := Load(Param("words").Base(), GP64()), Load(Param("before").Base(), GP64())
	docs, n := slice("docs")
	hits, ranks := Load(Param("hits").Base(), GP64()), Load(Param("ranks").Base(), GP64())
	i, found := zero(), zero()
	loop(i, n, 1, func() {
		shift, index, word := GP64(), GP64(), GP64()
		MOVL(at(docs, i, 4), shift.As32())
		MOVQ(shift, index)
		SHRQ(U8(6), index)
		NOTL(shift.As32())
		SHLXQ(shift, at(words, index, 8), word) // the document's bit is now the top one
		POPCNTQ(word, shift)
		ADDL(at(before, index, 4), shift.As32())
		DECL(shift.As32())
		MOVL(i.As32(), at(hits, found, 4))
		MOVL(shift.As32(), at(ranks, found, 4))
		SHRQ(U8(63), word)
		ADDQ(word, found)
	})
	Store(found, ReturnIndex(0))
	RET()
}

func prefetch() {
	TEXT("prefetch", NOSPLIT, "func(p *byte)")
	Pragma("noescape")
	PREFETCHT0(Mem{Base: pointer("p")})
	RET()
}
