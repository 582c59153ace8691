package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

// selections emits the kernels that pack chosen lanes together. AVX-512 has
// instructions for that; AVX2 looks the lanes up in a table.
func selections() {
	counting := GLOBL("counting", RODATA|NOPTR) // the bytes 0 to 63
	for i := range 8 {
		DATA(8*i, U64(0x0706050403020100+0x0808080808080808*uint64(i)))
	}
	setBits := GLOBL("setBits", RODATA|NOPTR) // for each byte, the positions of its bits
	for bits := range 256 {
		var positions uint64
		for i := 7; i >= 0; i-- {
			if bits>>i&1 != 0 {
				positions = positions<<8 | uint64(i)
			}
		}
		DATA(8*bits, U64(positions))
	}
	for _, kind := range [][2]string{{"Scores", "float32"}, {"Sums", "float64"}} {
		keep(kind[0]+"AVX2", kind[1], func(k keeper) { k.byTable(setBits) })
		keep(kind[0]+"AVX512", kind[1], keeper.byCompressing)
	}
	expand("AVX2", func(base Register) expandWord { return expandByTable(base, setBits) })
	expand("AVX512", func(base Register) expandWord { return expandByCompressing(base, counting) })
}

const greaterOrEqual = U8(0x1d)

// keeper holds the registers of a keep kernel, whose stores never get ahead of its loads.
type keeper struct {
	keptDocs, keptSums, docs, values, n, i, kept Register
	narrow                                       bool // the values are float32
}

func keep(name, valueType string, emit func(keeper)) {
	TEXT("keep"+name, NOSPLIT, "func(keptDocs []uint32, keptSums []float64, docs []uint32, values []"+valueType+", least float64) int")
	Pragma("noescape")
	k := keeper{narrow: valueType == "float32"}
	k.keptDocs, k.keptSums = Load(Param("keptDocs").Base(), GP64()), Load(Param("keptSums").Base(), GP64())
	k.docs, k.n = slice("docs")
	k.values, k.i, k.kept = Load(Param("values").Base(), GP64()), zero(), zero()
	emit(k)
	Store(k.kept, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// byTable handles four values at a time, and so only a multiple of four.
func (k keeper) byTable(setBits Mem) {
	least, table := YMM(), GP64()
	VBROADCASTSD(Load(Param("least"), XMM()), least)
	LEAQ(setBits, table)
	loop(k.i, k.n, 4, func() {
		v, passed, order, lanes := YMM(), YMM(), YMM(), GP64()
		if k.narrow {
			VCVTPS2PD(at(k.values, k.i, 4), v)
		} else {
			VMOVUPD(at(k.values, k.i, 8), v)
		}
		VCMPPD(greaterOrEqual, least, v, passed)
		VMOVMSKPS(passed, lanes.As32()) // two bits for each value
		VPMOVZXBD(at(table, lanes, 8), order)
		VPERMD(v, order, v)
		VMOVMSKPD(passed, lanes.As32())
		d := XMM()
		VMOVDQU(at(k.docs, k.i, 4), d)
		VPMOVZXBD(at(table, lanes, 8), order.AsX())
		VPERMILPS(order.AsX(), d, d)
		VMOVDQU(d, at(k.keptDocs, k.kept, 4))
		VMOVUPD(v, at(k.keptSums, k.kept, 8))
		POPCNTL(lanes.As32(), lanes.As32())
		ADDQ(lanes, k.kept)
	})
}

// byCompressing handles eight values at a time. The mask of those that remain
// guards the loads and the stores.
func (k keeper) byCompressing() {
	least, eight := ZMM(), GP64()
	VBROADCASTSD(Load(Param("least"), XMM()), least)
	MOVQ(U32(8), eight)
	all := constant(0xff)
	loop(k.i, k.n, 8, func() {
		r, present, passed, d, v := GP64(), K(), K(), YMM(), ZMM()
		MOVQ(k.n, r)
		SUBQ(k.i, r)
		CMPQ(r, eight)
		CMOVQGT(eight, r)
		BZHIL(r.As32(), all, r.As32())
		KMOVW(r.As32(), present)
		VMOVDQU32_Z(at(k.docs, k.i, 4), present, d)
		if k.narrow {
			VCVTPS2PD_Z(at(k.values, k.i, 4), present, v)
		} else {
			VMOVUPD_Z(at(k.values, k.i, 8), present, v)
		}
		VCMPPD(greaterOrEqual, least, v, present, passed)
		VPCOMPRESSD(d, passed, d)
		VCOMPRESSPD(v, passed, v)
		VMOVDQU32(d, present, at(k.keptDocs, k.kept, 4))
		VMOVUPD(v, present, at(k.keptSums, k.kept, 8))
		KMOVW(passed, r.As32())
		POPCNTL(r.As32(), r.As32())
		ADDQ(r, k.kept)
	})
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

// fewBits is the most bits of a word that are found one by one.
const fewBits = 2

// expandByTable takes a byte at a time, with no branch on how many bits each has.
func expandByTable(base Register, setBits Mem) expandWord {
	table, eight := GP64(), broadcast(constant(8))
	LEAQ(setBits, table)
	return func(word, count Register, out Mem) {
		CMPQ(count, U8(fewBits))
		JGT(LabelRef("bytes"))
		for j := range fewBits {
			r := GP64()
			TZCNTQ(word, r)
			ADDL(base, r.As32())
			MOVL(r.As32(), out.Offset(4*j))
			BLSRQ(word, word)
		}
		JMP(LabelRef("next"))

		Label("bytes")
		p, bases := GP64(), broadcast(base)
		LEAQ(out, p)
		for range 8 {
			bits, v := GP64(), YMM()
			MOVBLZX(word.(GPVirtual).As8(), bits.As32())
			SHRQ(U8(8), word)
			VPMOVZXBD(at(table, bits, 8), v)
			VPADDD(bases, v, v)
			VPADDD(eight, bases, bases)
			VMOVDQU(v, Mem{Base: p})
			POPCNTL(bits.As32(), bits.As32())
			LEAQ(at(p, bits, 4), p)
		}
		Label("next")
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
