package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

// score emits Codes.Score for one code width. It takes four rows at a time,
// which share the loads of the query and the final reduction. A short last
// batch repeats its last row and drops the extra results.
func score(s isa, bits int) {
	function(fmt.Sprintf("score%d%s", bits, s.name), "func(codes *byte, stride int, levels *int8, "+
		"rows *uint32, n int, keys *uint64, norm, scale float32, offset int32, limit float32) int")
	stride, rows, left, out := param("stride"), param("rows"), param("n"), param("keys")
	multiplyAdd := planeProduct(s, bits)

	Label("batch")
	var codes [4]Register
	ids, base, last := XMM(), param("codes"), address(Mem{Base: left, Disp: -1})
	for r := range codes {
		code := GP64()
		MOVL(U32(r), code.As32())
		CMPQ(code, last)
		CMOVQGT(last, code)
		MOVL(Mem{Base: rows, Index: code, Scale: 4}, code.As32())
		if r == 0 {
			VMOVD(code.As32(), ids)
		} else {
			VPINSRD(U8(r), code.As32(), ids, ids)
		}
		IMULQ(stride, code)
		ADDQ(base, code)
		codes[r] = code
	}
	dots := dotProducts(s, bits, codes, stride, multiplyAdd)
	scores := finishScores(codes, stride, dots)
	emit(s, scores, ids, left, out)
	ADDQ(U8(16), rows)
	SUBQ(U8(4), left)
	JGT(LabelRef("batch"))

	SUBQ(param("keys"), out)
	SHRQ(U8(3), out)
	leave(out)
}

// product adds one plane of code, times weights, to the 32-bit lanes of sum.
type product func(code VecVirtual, plane int, weights, sum VecVirtual)

func planeProduct(s isa, bits int) product {
	extract := func(code VecVirtual, shift int, mask VecVirtual) VecVirtual {
		levels := s.vec()
		if shift > 0 {
			VPSRLW(U8(shift), code, levels)
			code = levels
		}
		VANDPS(mask, code, levels)
		return levels
	}
	if s.wide() && bits == 8 {
		return func(code VecVirtual, _ int, weights, sum VecVirtual) { VPDPBUSD(weights, code, sum) }
	}
	mask := s.splat(0x01010101 * (1<<min(bits, 4) - 1))
	if s.wide() {
		return func(code VecVirtual, plane int, weights, sum VecVirtual) {
			VPDPBUSD(weights, extract(code, plane*bits, mask), sum)
		}
	}
	ones := s.splat(0x00010001)
	widen := func(levels, weights, factor, sum VecVirtual) {
		VPMADDUBSW(weights, levels, levels)
		VPMADDWD(factor, levels, levels)
		VPADDD(levels, sum, sum)
	}
	if bits < 8 {
		return func(code VecVirtual, plane int, weights, sum VecVirtual) {
			widen(extract(code, plane*bits, mask), weights, ones, sum)
		}
	}
	// VPMADDUBSW would saturate on whole bytes, so it takes them a nibble at a time.
	sixteens := s.splat(0x00100010)
	return func(code VecVirtual, _ int, weights, sum VecVirtual) {
		widen(extract(code, 0, mask), weights, ones, sum)
		widen(extract(code, 4, mask), weights, sixteens, sum)
	}
}

// dotProducts returns the four rows' inner products with the query.
func dotProducts(s isa, bits int, codes [4]Register, stride Register, multiplyAdd product) Register {
	var sums, loaded [4]VecVirtual
	for r := range sums {
		sums[r], loaded[r] = s.zero(), s.vec()
	}
	at := zeroGP()
	Label("register")
	for r, code := range codes {
		VMOVUPS(Mem{Base: code, Index: at, Scale: 1}, loaded[r])
	}
	levels := param("levels")
	for plane := range 8 / bits {
		if plane > 0 {
			ADDQ(stride, levels)
		}
		weights := s.vec()
		VMOVUPS(Mem{Base: levels, Index: at, Scale: 1}, weights)
		for r := range codes {
			multiplyAdd(loaded[r], plane, weights, sums[r])
		}
	}
	ADDQ(U8(s.bytes), at)
	CMPQ(at, stride)
	JLT(LabelRef("register"))

	// Transpose while adding, until lane r of each 128-bit part belongs to row r.
	merge := func(a, b VecVirtual, low, high func(...Op)) VecVirtual {
		upper := s.vec()
		high(b, a, upper)
		low(b, a, a)
		VPADDD(upper, a, a)
		return a
	}
	first := merge(sums[0], sums[1], VPUNPCKLDQ, VPUNPCKHDQ)
	second := merge(sums[2], sums[3], VPUNPCKLDQ, VPUNPCKHDQ)
	return s.narrow(merge(first, second, VPUNPCKLQDQ, VPUNPCKHQDQ), VPADDD)
}

func finishScores(codes [4]Register, stride, dots Register) VecVirtual {
	tail := func(r int) Mem { return Mem{Base: codes[r], Index: stride, Scale: 1, Disp: -8} }
	first, second, norms, scales := XMM(), XMM(), XMM(), XMM()
	VMOVQ(tail(0), first)
	VMOVHPS(tail(1), first, first)
	VMOVQ(tail(2), second)
	VMOVHPS(tail(3), second, second)
	VSHUFPS(U8(0x88), second, first, norms)
	VSHUFPS(U8(0xdd), second, first, scales)
	VADDPS(splatParam("norm", XMM()), norms, norms)
	VMULPS(splatParam("scale", XMM()), scales, scales)

	VPADDD(dots, dots, dots)
	VPSUBD(splatParam("offset", XMM()), dots, dots)
	VCVTDQ2PS(dots, dots)
	VMULPS(dots, scales, scales)
	VSUBPS(scales, norms, norms)
	VXORPS(scales, scales, scales)
	VMAXPS(scales, norms, norms)
	return norms
}

// emit appends to out, without a branch, the keys among the first left that are within the limit.
func emit(s isa, scores, ids VecVirtual, left, out Register) {
	const lessOrEqual = U8(2)
	within, lanes := XMM(), GP64()
	VCMPPS(lessOrEqual, splatParam("limit", XMM()), scores, within)
	VMOVMSKPS(within, lanes.As32())
	valid := GP64()
	MOVL(U32(4), valid.As32())
	CMPQ(left, valid)
	CMOVQLT(left, valid)
	BZHIQ(valid, lanes, lanes)

	low, high := YMM(), XMM()
	VPUNPCKHDQ(scores, ids, high)
	VPUNPCKLDQ(scores, ids, low.AsX())
	if s.wide() {
		mask := K()
		KMOVW(lanes.As32(), mask)
		VINSERTI128(U8(1), high, low, low)
		VPCOMPRESSQ_Z(low, mask, low)
		VMOVUPS(low, Mem{Base: out})
		POPCNTQ(lanes, lanes)
		LEAQ(Mem{Base: out, Index: lanes, Scale: 8}, out)
		return
	}
	for r := range 4 {
		pair := []Register{low.AsX(), high}[r/2]
		VPEXTRQ(U8(r%2), pair, Mem{Base: out})
		MOVQ(lanes, valid)
		ANDQ(U8(1), valid)
		LEAQ(Mem{Base: out, Index: valid, Scale: 8}, out)
		SHRQ(U8(1), lanes)
	}
}
