package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

// term adds the contribution of one register of each vector to the sums. It
// may overwrite a and b.
type term func(a, b VecVirtual, sums []VecVirtual)

func squaredDiff(a, b VecVirtual, sums []VecVirtual) {
	VSUBPS(b, a, a)
	VFMADD231PS(a, a, sums[0])
}

// squaredDiffsOfRows emits sumSquaredDiffs for many rows, whose sums then overlap in time.
func squaredDiffsOfRows(s isa, t tables) {
	function("sumSquaredDiffsOfRows"+s.name, "func(point []float32, data *byte, stride int, rows []uint32, sums *float32)")
	data, stride, sums := param("data"), param("stride"), param("sums")
	rows, count, i := Load(Param("rows").Base(), GP64()), Load(Param("rows").Len(), GP64()), zeroGP()
	Label("row")
	row := GP64()
	MOVL(Mem{Base: rows, Index: i, Scale: 4}, row.As32())
	IMULQ(stride, row)
	ADDQ(data, row)
	totals := sumTerms(s, t, Load(Param("point").Base(), GP64()), row, Load(Param("point").Len(), GP64()), 1, 4, squaredDiff)
	VMOVSS(totals[0], Mem{Base: sums, Index: i, Scale: 4})
	INCQ(i)
	CMPQ(i, count)
	JLT(LabelRef("row"))
	leave()
}

func floatSums(s isa, t tables) {
	squaredDiffsOfRows(s, t)
	floatSum(s, t, "sumSquaredDiffs", "float32", 1, 4, func() term { return squaredDiff })
	floatSum(s, t, "sumProducts", "float32", 1, 4, func() term {
		return func(a, b VecVirtual, sums []VecVirtual) { VFMADD231PS(a, b, sums[0]) }
	})
	floatSum(s, t, "sumAbsDiffs", "float32", 1, 4, func() term {
		magnitude := s.splat(0x7fffffff)
		return func(a, b VecVirtual, sums []VecVirtual) {
			VSUBPS(b, a, a)
			VANDPS(magnitude, a, a)
			VADDPS(a, sums[0], sums[0])
		}
	})
	floatSum(s, t, "sumCosineTerms", "(ab, aa, bb float32)", 3, 3, func() term {
		return func(a, b VecVirtual, sums []VecVirtual) {
			VFMADD231PS(a, b, sums[0])
			VFMADD231PS(a, a, sums[1])
			VFMADD231PS(b, b, sums[2])
		}
	})
}

// floatSum emits a function that sums a term over two vectors.
func floatSum(s isa, t tables, name, results string, sums, chains int, setUp func() term) {
	function(name+s.name, "func(a, b []float32) "+results)
	a, b := Load(Param("a").Base(), GP64()), Load(Param("b").Base(), GP64())
	left := Load(Param("a").Len(), GP64())
	leave(sumTerms(s, t, a, b, left, sums, chains, setUp())...)
}

// sumTerms adds in several independent chains, to hide the latency of the additions.
// It uses up its registers.
func sumTerms(s isa, t tables, a, b, left Register, sums, chains int, add term) (totals []Register) {
	lanes := s.bytes / 4
	acc := make([][]VecVirtual, chains)
	for c := range acc {
		for range sums {
			acc[c] = append(acc[c], s.zero())
		}
	}
	loop := func(label, next string, registers int) {
		Label(label)
		CMPQ(left, U32(registers*lanes))
		JLT(LabelRef(next))
		for c := range registers {
			x, y := s.vec(), s.vec()
			VMOVUPS(Mem{Base: a, Disp: c * s.bytes}, x)
			VMOVUPS(Mem{Base: b, Disp: c * s.bytes}, y)
			add(x, y, acc[c])
		}
		ADDQ(U32(registers*s.bytes), a)
		ADDQ(U32(registers*s.bytes), b)
		SUBQ(U32(registers*lanes), left)
		JMP(LabelRef(label))
	}
	loop("unrolled", "single", chains)
	loop("single", "tail", 1)

	Label("tail")
	TESTQ(left, left)
	JZ(LabelRef("done"))
	x, y := s.vec(), s.vec()
	if s.wide() {
		mask := leadingMask(left)
		VMOVUPS_Z(Mem{Base: a}, mask, x)
		VMOVUPS_Z(Mem{Base: b}, mask, y)
	} else {
		mask := YMM()
		NEGQ(left)
		VMOVUPS(Mem{Base: address(t.leadingLanes), Index: left, Scale: 4, Disp: 32}, mask)
		VMASKMOVPS(Mem{Base: a}, mask, x)
		VMASKMOVPS(Mem{Base: b}, mask, y)
	}
	add(x, y, acc[1])

	Label("done")
	for i, total := range acc[0] {
		for _, chain := range acc[1:] {
			VADDPS(chain[i], total, total)
		}
		totals = append(totals, s.fold(total, VADDPS))
	}
	return totals
}

// leadingMask selects the first n lanes, for n below 256.
func leadingMask(n Register) OpmaskVirtual {
	ones, mask := GP64(), K()
	MOVQ(I32(-1), ones)
	BZHIQ(n, ones, ones)
	KMOVW(ones.As32(), mask)
	return mask
}
