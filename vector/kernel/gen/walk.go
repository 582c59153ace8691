package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

// insert emits Queue.Insert. Going from the end towards the front, slot i becomes
// max(min(old[i], key), old[i-1]). Keys order alike as integers and as float64,
// and only the latter have a minimum and a maximum in AVX2.
func insert(s isa, t tables) {
	function("insert"+s.name, "func(buf *uint64, end int, keys *uint64, n int, lists *uint32, stride int)")
	buf, end, keys, left := param("buf"), param("end"), param("keys"), param("n")
	lists, stride, empty := param("lists"), param("stride"), address(t.emptySlots)

	Label("key")
	key, keyLanes, list := GP64(), s.vec(), GP64()
	MOVQ(Mem{Base: keys}, key)
	VBROADCASTSD(Mem{Base: keys}, keyLanes)
	MOVL(key.As32(), list.As32())
	IMULQ(stride, list)
	PREFETCHT0(Mem{Base: lists, Index: list, Scale: 4})
	PREFETCHT0(Mem{Base: lists, Index: list, Scale: 4, Disp: 64})

	block, unused := GP64(), GP64()
	MOVQ(end, block)
	ANDQ(I8(-lineBytes/8), block)
	MOVQ(block, unused)
	SUBQ(end, unused)
	LEAQ(Mem{Base: buf, Index: block, Scale: 8}, block)
	load := func(disp int) VecVirtual {
		v := s.vec()
		VMOVUPD(Mem{Base: block, Disp: disp}, v)
		return v
	}
	var line []VecVirtual
	for disp := 0; disp < lineBytes; disp += s.bytes {
		slots := load(disp)
		VMAXPD(Mem{Base: empty, Index: unused, Scale: 8, Disp: lineBytes + disp}, slots, slots)
		line = append(line, slots)
	}

	Label("block")
	last := len(line) - 1
	registers := append([]VecVirtual{load(-s.bytes)}, line...)
	for i := last; i >= 0; i-- {
		previous, current, shifted := registers[i], line[i], s.vec()
		if s.wide() {
			VALIGNQ(U8(7), previous, current, shifted)
		} else {
			VPERM2F128(U8(0x21), current, previous, shifted)
			VSHUFPD(U8(5), current, shifted, shifted)
		}
		VMINPD(keyLanes, current, current)
		VMAXPD(shifted, current, current)
		VMOVUPD(current, Mem{Base: block, Disp: i * s.bytes})
	}
	VMOVAPD(registers[0], line[last])
	SUBQ(U8(lineBytes), block)
	for i, slots := range line[:last] {
		VMOVUPD(Mem{Base: block, Disp: i * s.bytes}, slots)
	}
	CMPQ(Mem{Base: block, Disp: lineBytes - 8}, key)
	JHI(LabelRef("block"))

	INCQ(end)
	ADDQ(U8(8), keys)
	DECQ(left)
	JNZ(LabelRef("key"))
	leave()
}

func prefetch() {
	function("prefetchAMD64", "func(data *byte, stride int, rows *uint32, n int)")
	prefetchRows(param("data"), param("stride"), param("rows"), param("n"))
	RET()

	function("prefetchOnceAMD64", "func(data *byte, n int)")
	prefetchLines(param("data"), param("n"), PREFETCHNTA)
	RET()
}

// prefetchLines requests the cache lines that hold size bytes from start, which it overwrites.
func prefetchLines(start, size Register, request func(Op)) {
	end := address(Mem{Base: start, Index: size, Scale: 1})
	ANDQ(I8(-64), start)
	Label("line")
	request(Mem{Base: start})
	ADDQ(U8(64), start)
	CMPQ(start, end)
	JCS(LabelRef("line"))
}

// prefetchRows requests every cache line of n rows; n is positive.
func prefetchRows(data, stride, rows, n Register) {
	i, line := zeroGP(), GP64()
	Label("row")
	MOVL(Mem{Base: rows, Index: i, Scale: 4}, line.As32())
	IMULQ(stride, line)
	ADDQ(data, line)
	prefetchLines(line, stride, PREFETCHT0)
	INCQ(i)
	CMPQ(i, n)
	JLT(LabelRef("row"))
}

// unvisited has no branch on a mark, because none could be predicted.
func unvisited() {
	function("unvisitedAMD64", "func(links *uint32, n int, marks *byte, epoch byte, fresh *uint32, codes *byte, stride, fetch int) int")
	links, left, marks, fresh := param("links"), param("n"), param("marks"), param("fresh")
	epoch, count := Load(Param("epoch"), GP64()).(GPVirtual), zeroGP()
	loop := func(label, next string, unroll int) {
		Label(label)
		CMPQ(left, U8(unroll))
		JLT(LabelRef(next))
		for i := range unroll {
			row, mark := GP64(), GP32()
			MOVL(Mem{Base: links, Disp: 4 * i}, row.As32())
			MOVBLZX(Mem{Base: marks, Index: row, Scale: 1}, mark)
			MOVB(epoch.As8(), Mem{Base: marks, Index: row, Scale: 1})
			MOVL(row.As32(), Mem{Base: fresh, Index: count, Scale: 4})
			SUBL(epoch.As32(), mark)
			NEGL(mark) // carries unless zero
			ADCQ(U8(0), count)
		}
		ADDQ(U8(4*unroll), links)
		SUBQ(U8(unroll), left)
		JMP(LabelRef(label))
	}
	loop("unrolled", "single", 8)
	loop("single", "filtered", 1)

	Label("filtered")
	Store(count, ReturnIndex(0))
	fetch := param("fetch")
	CMPQ(fetch, count)
	CMOVQLT(fetch, count)
	TESTQ(count, count)
	JLE(LabelRef("done"))
	prefetchRows(param("codes"), param("stride"), fresh, count)
	Label("done")
	RET()
}
