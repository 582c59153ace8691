package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

// rotate emits Rotation.Apply, with each step's 64 floats in registers.
func rotate(s isa, t tables) {
	function("rotate"+s.name, "func(v *float32, steps *uint32, n int, signs *float32)")
	v, step, left, signs := param("v"), param("steps"), param("n"), param("signs")
	// Each of these brings a lane's partner, 1, 2, 4 or 8 lanes away, to its place.
	swaps := []func(from, to Op){
		func(from, to Op) { VPERMILPS(U8(0xb1), from, to) },
		func(from, to Op) { VPERMILPS(U8(0x4e), from, to) },
		func(from, to Op) { VPERM2F128(U8(1), from, from, to) },
	}
	if s.wide() {
		swaps = append(swaps[:2],
			func(from, to Op) { VSHUFF32X4(U8(0xb1), from, from, to) },
			func(from, to Op) { VSHUFF32X4(U8(0x4e), from, from, to) })
	}
	var directions []VecVirtual
	for i := range swaps {
		directions = append(directions, s.vec())
		VMOVUPS(t.butterflies.Offset(64*i), directions[i])
	}

	Label("step")
	field := func(i int) Register {
		r := GP64()
		MOVL(Mem{Base: step, Disp: 4 * i}, r.As32())
		return r
	}
	var block []VecVirtual
	var homes []Mem
	firstSign := field(4)
	for g := range 4 {
		start := field(g)
		for disp := 0; disp < 64; disp += s.bytes {
			x, home := s.vec(), Mem{Base: v, Index: start, Scale: 4, Disp: disp}
			VMOVUPS(home, x)
			VMULPS(Mem{Base: signs, Index: firstSign, Scale: 4, Disp: 64*g + disp}, x, x)
			for i, swap := range swaps {
				partner := s.vec()
				swap(x, partner)
				VFMADD213PS(partner, directions[i], x)
			}
			block, homes = append(block, x), append(homes, home)
		}
	}
	for span := 1; span < len(block); span *= 2 {
		for i := range block {
			if i&span == 0 {
				difference := s.vec()
				VSUBPS(block[i+span], block[i], difference)
				VADDPS(block[i+span], block[i], block[i])
				block[i+span] = difference
			}
		}
	}
	for i, x := range block {
		VMOVUPS(x, homes[i])
	}
	ADDQ(U8(20), step)
	DECQ(left)
	JNZ(LabelRef("step"))
	leave()
}

// eachGroup emits a loop over n floats, 16 at a time. body is given the index
// of the first, and a function that addresses either half of them in an array.
func eachGroup(n Register, body func(i Register, at func(array Register, half int) Mem)) {
	i := zeroGP()
	Label("group")
	body(i, func(array Register, half int) Mem { return Mem{Base: array, Index: i, Scale: 4, Disp: 32 * half} })
	ADDQ(U8(16), i)
	CMPQ(i, n)
	JLT(LabelRef("group"))
}

func affine() {
	function("affineAVX2", "func(dst, src, shift *float32, n int, scale float32)")
	dst, src, shift, scale := param("dst"), param("src"), param("shift"), splatParam("scale", YMM())
	eachGroup(param("n"), func(_ Register, at func(Register, int) Mem) {
		for half := range 2 {
			x := YMM()
			VMOVUPS(at(src, half), x)
			VFMSUB213PS(at(shift, half), scale, x)
			VMOVUPS(x, at(dst, half))
		}
	})
	leave()
}

func maxAbs() {
	function("maxAbsAVX2", "func(v *float32, n int) float32")
	v, magnitude := param("v"), avx2.splat(0x7fffffff)
	largest := []VecVirtual{avx2.zero(), avx2.zero()}
	eachGroup(param("n"), func(_ Register, at func(Register, int) Mem) {
		for half, sofar := range largest {
			x := YMM()
			VANDPS(at(v, half), magnitude, x)
			VPMAXUD(x, sofar, sofar)
		}
	})
	VPMAXUD(largest[1], largest[0], largest[0])
	leave(avx2.fold(largest[0], VPMAXUD))
}

func quantize() {
	function("quantizeAVX2", "func(levels *byte, v *float32, n int, gain, zero, top float32) (vc, cc float32)")
	levels, v, bottom := param("levels"), param("v"), avx2.zero()
	gain, zero, top := splatParam("gain", YMM()), splatParam("zero", YMM()), splatParam("top", YMM())
	vc, cc := []VecVirtual{avx2.zero(), avx2.zero()}, []VecVirtual{avx2.zero(), avx2.zero()}
	eachGroup(param("n"), func(i Register, at func(Register, int) Mem) {
		whole := []VecVirtual{YMM(), YMM()}
		for half, level := range whole {
			c := YMM()
			VMULPS(at(v, half), gain, level)
			VADDPS(zero, level, level)
			VMAXPS(bottom, level, level)
			VMINPS(top, level, level)
			VCVTPS2DQ(level, level)
			VCVTDQ2PS(level, c)
			VSUBPS(zero, c, c)
			VFMADD231PS(at(v, half), c, vc[half])
			VFMADD231PS(c, c, cc[half])
		}
		packed, upper := whole[0], XMM()
		VPACKUSDW(whole[1], packed, packed)
		VPERMQ(U8(0xd8), packed, packed)
		VEXTRACTI128(U8(1), packed, upper)
		VPACKUSWB(upper, packed.AsX(), upper)
		VMOVDQU(upper, Mem{Base: levels, Index: i, Scale: 1})
	})
	VADDPS(vc[1], vc[0], vc[0])
	VADDPS(cc[1], cc[0], cc[0])
	leave(avx2.fold(vc[0], VADDPS), avx2.fold(cc[0], VADDPS))
}

func centre() {
	function("centreAVX2", "func(dst *int8, levels *byte, n int) int32")
	dst, levels, n, i := param("dst"), param("levels"), param("n"), zeroGP()
	topBits, nothing, sums := avx2.splat(0x80808080), avx2.zero(), avx2.zero()
	loop := func(label, next string, size int) {
		x, flipped := YMM(), YMM()
		from, to := Mem{Base: levels, Index: i, Scale: 1}, Mem{Base: dst, Index: i, Scale: 1}
		Label(label)
		CMPQ(address(Mem{Base: i, Disp: size}), n)
		JGT(LabelRef(next))
		if size == 32 {
			VMOVDQU(from, x)
			VPXOR(topBits, x, flipped)
			VMOVDQU(flipped, to)
		} else {
			VMOVQ(from, x.AsX())
			VPXOR(topBits, x, flipped)
			VMOVQ(flipped.AsX(), to)
		}
		VPSADBW(nothing, x, x)
		VPADDD(x, sums, sums)
		ADDQ(U8(size), i)
		JMP(LabelRef(label))
	}
	loop("register", "word", 32)
	loop("word", "done", 8)

	Label("done")
	sum := GP64()
	VMOVD(avx2.fold(sums, VPADDD), sum.As32())
	SHLQ(U8(7), n)
	SUBQ(n, sum)
	leave(sum.As32())
}
