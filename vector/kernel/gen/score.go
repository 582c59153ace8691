package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

// pacedRows is the constant of that name in package kernel.
const pacedRows = 8

// batch holds the addresses of four rows.
type batch [4]Register

// score emits Codes.Score for one code width. It takes four rows at a time,
// which share the loads of the query and the final reduction. A short last
// batch repeats its last row and drops the extra results.
func score(s isa, bits int, t tables) {
	function(fmt.Sprintf("score%d%s", bits, s.name), "func(codes *byte, stride, planeSize int, levels *int8, "+
		"rows *uint32, n, later int, keys *uint64, norm, scale float32, offset int32, limit float32) int")
	stride, rows, left, out := param("stride"), param("rows"), param("n"), param("keys")
	products := productsFor(s, bits, stride, t)

	Label("batch")
	ids, base, last := XMM(), param("codes"), address(Mem{Base: left, Disp: -1})
	locate := func(first int, use func(r int, id Register)) (codes batch) {
		for r := range codes {
			code := GP64()
			MOVL(U32(first+r), code.As32())
			CMPQ(code, last)
			CMOVQGT(last, code)
			MOVL(Mem{Base: rows, Index: code, Scale: 4}, code.As32())
			use(r, code.As32())
			IMULQ(stride, code)
			ADDQ(base, code)
			codes[r] = code
		}
		return codes
	}
	codes := locate(0, func(r int, id Register) {
		if r == 0 {
			VMOVD(id, ids)
		} else {
			VPINSRD(U8(r), id, ids, ids)
		}
	})
	fetch := func(addresser) {}
	if !s.wide() {
		ADDQ(paramAddress("later"), last)
		next := locate(pacedRows, func(int, Register) {})
		fetch = func(at addresser) {
			for _, code := range next {
				PREFETCHT0(at(code))
			}
		}
	}
	dots := products(codes, fetch)
	fetch(func(code Register) Mem { return tailOf(code, stride) })
	scores := finishScores(codes, stride, dots)
	emit(s, t, scores, ids, left, out)
	ADDQ(U8(16), rows)
	SUBQ(U8(4), left)
	JGT(LabelRef("batch"))

	SUBQ(param("keys"), out)
	SHRQ(U8(3), out)
	leave(out)
}

func tailOf(code, stride Register) Mem { return Mem{Base: code, Index: stride, Scale: 1, Disp: -8} }

func finishScores(codes batch, stride, dots Register) VecVirtual {
	tail := func(r int) Mem { return tailOf(codes[r], stride) }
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
func emit(s isa, t tables, scores, ids VecVirtual, left, out Register) {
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
	VINSERTI128(U8(1), high, low, low)
	if s.wide() {
		mask := K()
		KMOVW(lanes.As32(), mask)
		VPCOMPRESSQ_Z(low, mask, low)
	} else {
		order := YMM()
		VPMOVZXBD(Mem{Base: address(t.keptKeys), Index: lanes, Scale: 8}, order)
		VPERMD(low, order, low)
	}
	VMOVUPS(low, Mem{Base: out})
	POPCNTQ(lanes, lanes)
	LEAQ(Mem{Base: out, Index: lanes, Scale: 8}, out)
}
