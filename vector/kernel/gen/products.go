package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

const lineBytes = 64

// products emits the inner products of four rows with the query, a row to a lane.
// It calls fetch once for each cache line of a row.
type products func(codes batch, fetch func(addresser)) Register

// productsFor emits what all batches of a call share.
func productsFor(s isa, bits int, stride Register, t tables) products {
	if bits == 8 && !s.wide() {
		return byteProductsAVX2(t)
	}
	return planeProducts(s, bits, stride, t)
}

// planeProducts multiplies each plane of the codes by its own weights. Without
// VNNI it sums a line in 16 bits, which levels of at most four bits cannot overflow.
func planeProducts(s isa, bits int, stride Register, t tables) products {
	var mask VecVirtual
	if bits < 8 {
		mask = s.splat(0x01010101 * (1<<bits - 1))
	}
	extract := func(code VecVirtual, plane int) VecVirtual {
		if bits == 8 {
			return code
		}
		levels := s.vec()
		if plane > 0 {
			VPSRLW(U8(plane*bits), code, levels)
			code = levels
		}
		if s.wide() {
			VANDPS(mask, code, levels)
		} else {
			VPAND(mask, code, levels)
		}
		return levels
	}
	return func(codes batch, fetch func(addresser)) Register {
		sums := [4]VecVirtual{s.zero(), s.zero(), s.zero(), s.zero()}
		eachLine(s, "line", fetch, func(registers []addresser) {
			var loaded, lineSums [4]VecVirtual
			multiplyAdd := func(r int, levels, weights VecVirtual) {
				if s.wide() {
					VPDPBUSD(weights, levels, sums[r])
				} else if VPMADDUBSW(weights, levels, levels); lineSums[r] == nil {
					lineSums[r] = levels
				} else {
					VPADDW(levels, lineSums[r], lineSums[r])
				}
			}
			for _, at := range registers {
				for r, code := range codes {
					loaded[r] = s.vec()
					VMOVUPS(at(code), loaded[r])
				}
				levels := param("levels")
				for plane := range 8 / bits {
					if plane > 0 {
						ADDQ(stride, levels)
					}
					weights := s.vec()
					VMOVUPS(at(levels), weights)
					for r := range codes {
						multiplyAdd(r, extract(loaded[r], plane), weights)
					}
				}
			}
			if !s.wide() {
				for r, words := range lineSums {
					addWords(words, t.wordOnes, sums[r])
				}
			}
		})
		return sumEach(s, sums)
	}
}

// byteProductsAVX2 works around VPMADDUBSW, which saturates on whole bytes unless
// the unsigned one is at most 128. So that one is the weight's magnitude, and
// the signed one is level-128, or 127-level under a negative weight: one XOR makes
// either. The sum is then off by what a row of zeros gets.
func byteProductsAVX2(t tables) products {
	topBits, ones := avx2.splat(0x80808080), YMM()
	VMOVUPS(t.wordOnes, ones)
	nothing := avx2.zero()
	eachRegister := func(label string, fetch func(addresser), body func(at addresser, magnitudes, flips VecVirtual)) {
		levels := param("levels")
		eachLine(avx2, label, fetch, func(registers []addresser) {
			for _, at := range registers {
				magnitudes, flips := YMM(), YMM()
				VMOVUPS(at(levels), magnitudes)
				VPCMPGTB(magnitudes, nothing, flips)
				VPXOR(topBits, flips, flips)
				VPABSB(magnitudes, magnitudes)
				body(at, magnitudes, flips)
			}
		})
	}
	excess := avx2.zero()
	eachRegister("zeros", func(addresser) {}, func(_ addresser, magnitudes, flips VecVirtual) {
		VPMADDUBSW(flips, magnitudes, flips)
		addWords(flips, ones, excess)
	})
	excesses := avx2.fold(excess, VPADDD)

	return func(codes batch, fetch func(addresser)) Register {
		sums := [4]VecVirtual{avx2.zero(), avx2.zero(), avx2.zero(), avx2.zero()}
		eachRegister("line", fetch, func(at addresser, magnitudes, flips VecVirtual) {
			for r, code := range codes {
				words := YMM()
				VPXOR(at(code), flips, words)
				VPMADDUBSW(words, magnitudes, words)
				addWords(words, ones, sums[r])
			}
		})
		dots := sumEach(avx2, sums)
		VPSUBD(excesses, dots, dots)
		return dots
	}
}

// addresser points at the same register's worth of any row.
type addresser func(row Register) Mem

// eachLine emits a loop over the cache lines of rows, which leaves out the
// registers that hold no level. body emits the work on a line's registers.
func eachLine(s isa, label string, fetch func(addresser), body func(registers []addresser)) {
	offset := zeroGP()
	at := func(disp int) addresser {
		return func(row Register) Mem { return Mem{Base: row, Index: offset, Scale: 1, Disp: disp} }
	}
	registers := []addresser{at(0)}
	if !s.wide() { // an odd register goes first
		registers = append(registers, at(s.bytes))
		TESTQ(U32(s.bytes), address(Mem{Base: param("planeSize"), Disp: -1}))
		JNZ(LabelRef(label))
		fetch(registers[0])
		body(registers[:1])
		ADDQ(U8(s.bytes), offset)
		JMP(LabelRef(label + "Test"))
	}
	Label(label)
	fetch(registers[len(registers)-1])
	body(registers)
	ADDQ(U8(lineBytes), offset)
	Label(label + "Test")
	CMPQ(offset, paramAddress("planeSize"))
	JLT(LabelRef(label))
}

// addWords adds 16-bit lanes, which it overwrites, to the 32-bit lanes of sum.
func addWords(words VecVirtual, ones Op, sum VecVirtual) {
	VPMADDWD(ones, words, words)
	VPADDD(words, sum, sum)
}

// sumEach returns, in lane r, the total of the lanes of sums[r].
func sumEach(s isa, sums [4]VecVirtual) Register {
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
