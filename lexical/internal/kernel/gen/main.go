// Command gen writes the amd64 kernels with avo. Run it by go generate in the
// parent package, whose Go twins say what each kernel computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

func main() {
	counting := GLOBL("counting", RODATA|NOPTR) // the bytes 0 to 63
	for i := range 8 {
		DATA(8*i, U64(0x0706050403020100+0x0808080808080808*uint64(i)))
	}
	unpack(false)
	unpack(true)
	scores()
	find()
	findDense()
	keep("keepScoresAVX512", "float32")
	keep("keepSumsAVX512", "float64")
	prefetch()
	expand("AVX2", expandByCounting)
	expand("AVX512", func(base Register) expandWord { return expandByCompressing(base, counting) })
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

// keep handles eight values at a time. The mask of those that remain guards
// the loads and the stores, which never get ahead of the loads.
func keep(name, valueType string) {
	TEXT(name, NOSPLIT, "func(keptDocs []uint32, keptSums []float64, docs []uint32, values []"+valueType+", least float64) int")
	Pragma("noescape")
	keptDocs, keptSums := Load(Param("keptDocs").Base(), GP64()), Load(Param("keptSums").Base(), GP64())
	docs, n := slice("docs")
	values, least, eight := Load(Param("values").Base(), GP64()), ZMM(), GP64()
	VBROADCASTSD(Load(Param("least"), XMM()), least)
	MOVQ(U32(8), eight)
	all, i, kept := constant(0xff), zero(), zero()
	loop(i, n, 8, func() {
		r, present, passed, d, v := GP64(), K(), K(), YMM(), ZMM()
		MOVQ(n, r)
		SUBQ(i, r)
		CMPQ(r, eight)
		CMOVQGT(eight, r)
		BZHIL(r.As32(), all, r.As32())
		KMOVW(r.As32(), present)
		VMOVDQU32_Z(at(docs, i, 4), present, d)
		if valueType == "float32" {
			VCVTPS2PD_Z(at(values, i, 4), present, v)
		} else {
			VMOVUPD_Z(at(values, i, 8), present, v)
		}
		const greaterOrEqual = 0x1d
		VCMPPD(U8(greaterOrEqual), least, v, present, passed)
		VPCOMPRESSD(d, passed, d)
		VCOMPRESSPD(v, passed, v)
		VMOVDQU32(d, present, at(keptDocs, kept, 4))
		VMOVUPD(v, present, at(keptSums, kept, 8))
		KMOVW(passed, r.As32())
		POPCNTL(r.As32(), r.As32())
		ADDQ(r, kept)
	})
	Store(kept, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func prefetch() {
	TEXT("prefetch", NOSPLIT, "func(p *byte)")
	Pragma("noescape")
	PREFETCHT0(Mem{Base: pointer("p")})
	RET()
}

// expandWord writes one word's count of set bits to out, and moves on by 64.
type expandWord func(word, count Register, out Mem)

func expand(isa string, setUp func(base Register) expandWord) {
	TEXT("expand"+isa, NOSPLIT, "func(dst []uint32, words []uint64, base uint32) (written, read int)")
	Pragma("noescape")
	dst, limit := slice("dst")
	words, n := slice("words")
	SUBQ(U8(64), limit)
	step, i, written := setUp(Load(Param("base"), GP32())), zero(), zero()
	loop(i, n, 1, func() {
		CMPQ(written, limit)
		JGT(LabelRef("done"))
		word, count := GP64(), GP64()
		MOVQ(at(words, i, 8), word)
		POPCNTQ(word, count)
		step(word, count, at(dst, written, 4))
		ADDQ(count, written)
	})
	Store(written, Return("written"))
	Store(i, Return("read"))
	VZEROUPPER()
	RET()
}

// expandByCounting takes bits four at a time, needed or not, to branch less.
func expandByCounting(base Register) expandWord {
	return func(word, _ Register, out Mem) {
		p := GP64()
		LEAQ(out, p)
		Label("more")
		for j := range 4 {
			r := GP64()
			TZCNTQ(word, r)
			ADDL(base, r.As32())
			MOVL(r.As32(), Mem{Base: p, Disp: 4 * j})
			BLSRQ(word, word)
		}
		LEAQ(Mem{Base: p, Disp: 16}, p)
		JNE(LabelRef("more"))
		ADDL(U8(64), base)
	}
}

func expandByCompressing(base Register, counting Mem) expandWord {
	bytes, bases, stride := ZMM(), ZMM(), ZMM()
	VMOVDQU64(counting, bytes)
	VPBROADCASTD(base, bases)
	VPBROADCASTD(constant(64), stride)
	return func(word, count Register, out Mem) {
		set, offsets, v := K(), ZMM(), ZMM()
		KMOVQ(word, set)
		VPCOMPRESSB_Z(bytes, set, offsets)
		for quarter := range 4 {
			VEXTRACTI32X4(U8(quarter), offsets, v.AsX())
			VPMOVZXBD(v.AsX(), v)
			VPADDD(bases, v, v)
			VMOVDQU32(v, out.Offset(64*quarter))
			if quarter == 0 {
				CMPQ(count, U8(16))
				JLE(LabelRef("next"))
			}
		}
		Label("next")
		VPADDD(stride, bases, bases)
	}
}
