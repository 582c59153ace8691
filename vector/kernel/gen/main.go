// Command gen writes the amd64 kernels with avo. Run it by go generate in the
// parent package, whose Go twins say what each kernel computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo programs read as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	. "github.com/mmcloughlin/avo/reg"     //nolint:staticcheck
)

// isa is a vector instruction set.
type isa struct {
	name  string
	bytes int // in a register
	vec   func() VecVirtual
}

var (
	avx2   = isa{"AVX2", 32, YMM}
	avx512 = isa{"AVX512", 64, ZMM}
)

func (s isa) wide() bool { return s.bytes == 64 }

func main() {
	tables := declareTables()
	for _, s := range []isa{avx2, avx512} {
		floatSums(s, tables)
		for _, bits := range []int{1, 4, 8} {
			score(s, bits, tables)
		}
		insert(s, tables)
		rotate(s, tables)
	}
	prefetch()
	unvisited()
	affine()
	maxAbs()
	quantize()
	centre()
	Generate()
}

type tables struct {
	leadingLanes Mem // 8 set words, then 8 clear
	emptySlots   Mem // 8 zero keys, then 8 above every key
	butterflies  Mem // 4 rows of 16 floats: -1 where bit (row) of the lane is set, else 1
	wordOnes     Mem // 16 words of 1
	keptKeys     Mem // 16 rows of 8 bytes: the 32-bit lanes of the keys whose bits are set in (row)
}

func declareTables() (t tables) {
	t.leadingLanes = GLOBL("leadingLanes", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(0xffffffff*uint32(1-i/8)))
	}
	t.emptySlots = GLOBL("emptySlots", RODATA|NOPTR)
	for i := range 16 {
		DATA(8*i, U64(0x7ff0000000000000*uint64(i/8)))
	}
	t.butterflies = GLOBL("butterflies", RODATA|NOPTR)
	for i := range 4 * 16 {
		DATA(4*i, F32(1-2*(i%16>>(i/16)&1)))
	}
	t.wordOnes = GLOBL("wordOnes", RODATA|NOPTR)
	for i := range 4 {
		DATA(8*i, U64(0x0001000100010001))
	}
	t.keptKeys = GLOBL("keptKeys", RODATA|NOPTR)
	for kept := range 16 {
		var lanes uint64
		for key := 3; key >= 0; key-- {
			if kept>>key&1 != 0 {
				lanes = lanes<<16 | uint64(0x0100+0x0202*key)
			}
		}
		DATA(8*kept, U64(lanes))
	}
	return t
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func param(name string) Register { return Load(Param(name), GP64()) }

func paramAddress(name string) Mem {
	p, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}

func address(m Mem) Register {
	r := GP64()
	LEAQ(m, r)
	return r
}

func zeroGP() GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func (s isa) zero() VecVirtual {
	v := s.vec()
	VXORPS(v, v, v)
	return v
}

// splat fills a register with one 32-bit pattern.
func (s isa) splat(pattern uint32) VecVirtual {
	r, v := GP32(), s.vec()
	MOVL(U32(pattern), r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// splatParam fills v with a 32-bit parameter.
func splatParam(name string, v VecVirtual) VecVirtual {
	VBROADCASTSS(paramAddress(name), v)
	return v
}

// narrow combines the 128-bit parts of v by op, and returns the result.
func (s isa) narrow(v VecVirtual, op func(...Op)) Register {
	half := YMM()
	if s.wide() {
		VEXTRACTF64X4(U8(1), v, half)
		op(half, v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), half.AsX())
	op(half.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

// fold combines all 32-bit lanes of v by op into its first.
func (s isa) fold(v VecVirtual, op func(...Op)) Register {
	x, other := s.narrow(v, op), XMM()
	for _, swap := range []U8{0x4e, 0xb1} {
		VPSHUFD(swap, x, other)
		op(other, x, x)
	}
	return x
}

// leave returns the given results.
func leave(results ...Register) {
	VZEROUPPER()
	for i, r := range results {
		Store(r, ReturnIndex(i))
	}
	RET()
}
