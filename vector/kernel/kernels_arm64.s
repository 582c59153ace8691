// NEON kernels. These are written by hand, as avo does not target arm64. The Go
// twins say what each computes; dispatch_arm64.go says what each may assume.

#include "textflag.h"

// Vector instructions that the assembler lacks. They take register numbers, with
// the result last: SUB4S(a, b, d) sets Vd to Va - Vb.
#define OP3(code, n, m, d) WORD $((code)|((m)<<16)|((n)<<5)|(d))
#define ADD4S(n, m, d) OP3(0x4e20d400, n, m, d)      // FADD
#define SUB4S(n, m, d) OP3(0x4ea0d400, n, m, d)      // FSUB
#define MUL4S(n, m, d) OP3(0x6e20dc00, n, m, d)      // FMUL
#define MULADD4S(n, m, d) OP3(0x4e20cc00, n, m, d)   // FMLA
#define ABSDIFF4S(n, m, d) OP3(0x6ea0d400, n, m, d)  // FABD
#define ADDPAIRS4S(n, m, d) OP3(0x6e20d400, n, m, d) // FADDP
#define MAX4S(n, m, d) OP3(0x4e20f400, n, m, d)      // FMAX
#define MIN4S(n, m, d) OP3(0x4ea0f400, n, m, d)      // FMIN
#define MAX2D(n, m, d) OP3(0x4e60f400, n, m, d)      // FMAX
#define MIN2D(n, m, d) OP3(0x4ee0f400, n, m, d)      // FMIN
#define MAXOF4S(n, d) OP3(0x6e30f800, n, 0, d)       // FMAXV
#define NEG4S(n, d) OP3(0x6ea0f800, n, 0, d)         // FNEG
#define ABS4S(n, d) OP3(0x4ea0f800, n, 0, d)         // FABS
#define ROUND4S(n, d) OP3(0x4e21a800, n, 0, d)       // FCVTNS
#define FLOAT4S(n, d) OP3(0x4e21d800, n, 0, d)       // SCVTF
#define DOT16B(n, m, d) OP3(0x4e809400, n, m, d)     // SDOT
#define SHIFT16B(n, m, d) OP3(0x6e204400, n, m, d)   // USHL
#define COPY(n, d) OP3(0x4ea01c00, n, n, d)          // ORR

// EACH applies an instruction to three runs of four registers.
#define EACH(op, n, m, d) op(n, m, d); op(n+1, m+1, d+1); op(n+2, m+2, d+2); op(n+3, m+3, d+3)

// EACHWITH is EACH with one register as every second operand.
#define EACHWITH(op, n, m, d) op(n, m, d); op(n+1, m, d+1); op(n+2, m, d+2); op(n+3, m, d+3)

#define EACH1(op, n, d) op(n, d); op(n+1, d+1); op(n+2, d+2); op(n+3, d+3)

#define XOR(n, m, d) OP3(0x6e201c00, n, m, d)  // EOR
#define MASK(n, m, d) OP3(0x4e201c00, n, m, d) // AND
#define CLEAR4(d) EACH(XOR, d, d, d)

// TOTAL adds the 16 floats of a run into the first lane of its first register.
#define TOTAL(d) \
	ADD4S(d, d+1, d); ADD4S(d+2, d+3, d+2); ADD4S(d, d+2, d); \
	ADDPAIRS4S(d, d, d); ADDPAIRS4S(d, d, d)

#define BEGIN_SUM \
	MOVD a+0(FP), R0; MOVD b+8(FP), R1; MOVD n+16(FP), R2; CLEAR4(16)

#define LOAD_GROUPS \
	VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]; \
	VLD1.P 64(R1), [V4.S4, V5.S4, V6.S4, V7.S4]

// func sumSquaredDiffsNEON(a, b *float32, n int) float32
TEXT ·sumSquaredDiffsNEON(SB), NOSPLIT, $0-28
	BEGIN_SUM

group:
	LOAD_GROUPS
	EACH(SUB4S, 0, 4, 0)
	EACH(MULADD4S, 0, 0, 16)
	SUBS  $16, R2
	BGT   group
	TOTAL(16)
	FMOVS F16, ret+24(FP)
	RET

// func sumProductsNEON(a, b *float32, n int) float32
TEXT ·sumProductsNEON(SB), NOSPLIT, $0-28
	BEGIN_SUM

group:
	LOAD_GROUPS
	EACH(MULADD4S, 0, 4, 16)
	SUBS  $16, R2
	BGT   group
	TOTAL(16)
	FMOVS F16, ret+24(FP)
	RET

// func sumAbsDiffsNEON(a, b *float32, n int) float32
TEXT ·sumAbsDiffsNEON(SB), NOSPLIT, $0-28
	BEGIN_SUM

group:
	LOAD_GROUPS
	EACH(ABSDIFF4S, 0, 4, 0)
	EACH(ADD4S, 0, 16, 16)
	SUBS  $16, R2
	BGT   group
	TOTAL(16)
	FMOVS F16, ret+24(FP)
	RET

// func sumCosineTermsNEON(a, b *float32, n int) (ab, aa, bb float32)
TEXT ·sumCosineTermsNEON(SB), NOSPLIT, $0-36
	BEGIN_SUM
	CLEAR4(20)
	CLEAR4(24)

group:
	LOAD_GROUPS
	EACH(MULADD4S, 0, 4, 16)
	EACH(MULADD4S, 0, 0, 20)
	EACH(MULADD4S, 4, 4, 24)
	SUBS  $16, R2
	BGT   group
	TOTAL(16)
	TOTAL(20)
	TOTAL(24)
	FMOVS F16, ab+24(FP)
	FMOVS F20, aa+28(FP)
	FMOVS F24, bb+32(FP)
	RET

// func dotsNEON(codes *byte, stride int, levels *int8, rows *uint32, n int, dots *uint64, bits int)
TEXT ·dotsNEON(SB), NOSPLIT, $0-56
	MOVD  codes+0(FP), R0
	MOVD  stride+8(FP), R1
	MOVD  levels+16(FP), R2
	MOVD  rows+24(FP), R3
	MOVD  n+32(FP), R4
	MOVD  dots+40(FP), R5
	MOVD  bits+48(FP), R6
	MOVD  $1, R7
	LSL   R6, R7
	SUB   $1, R7
	VDUP  R7, V28.B16      // the mask of a plane
	NEG   R6, R7
	VDUP  R7, V29.B16      // the shift to the next plane
	VMOVI $0x80, V30.B16

row:
	MOVWU.P 4(R3), R7
	MADD    R1, R0, R7, R7 // the row's code
	MOVD    R2, R8         // the query, in step with it
	ADD     R1, R7, R9     // the code's end
	CLEAR4(16)
	CMP     $8, R6
	BEQ     bytes

line:
	VLD1.P 64(R7), [V0.B16, V1.B16, V2.B16, V3.B16]
	MOVD   R8, R10
	MOVD   $8, R11

plane:
	VLD1 (R10), [V4.B16, V5.B16, V6.B16, V7.B16]
	EACHWITH(MASK, 0, 28, 8)
	EACH(DOT16B, 4, 8, 16)
	EACHWITH(SHIFT16B, 0, 29, 0)
	ADD  R1, R10
	SUBS R6, R11
	BGT  plane
	ADD  $64, R8
	CMP  R9, R7
	BLO  line
	B    total

	// SDOT takes signed bytes, so levels are lowered by 128. What that takes off
	// the product is the query times -128, summed in V20 to V23.
bytes:
	CLEAR4(20)

byteLine:
	VLD1.P 64(R7), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1.P 64(R8), [V4.B16, V5.B16, V6.B16, V7.B16]
	EACHWITH(XOR, 0, 30, 0)
	EACH(DOT16B, 4, 0, 16)
	EACHWITH(DOT16B, 4, 30, 20)
	CMP    R9, R7
	BLO    byteLine
	VSUB   V20.S4, V16.S4, V16.S4
	VSUB   V21.S4, V17.S4, V17.S4
	VSUB   V22.S4, V18.S4, V18.S4
	VSUB   V23.S4, V19.S4, V19.S4

total:
	VADD    V17.S4, V16.S4, V16.S4
	VADD    V19.S4, V18.S4, V18.S4
	VADD    V18.S4, V16.S4, V16.S4
	VADDV   V16.S4, V16
	FMOVD.P F16, 8(R5)
	SUBS    $1, R4
	BGT     row
	RET

// func prefetchNEON(data *byte, stride int, rows *uint32, n int)
TEXT ·prefetchNEON(SB), NOSPLIT, $0-32
	MOVD data+0(FP), R0
	MOVD stride+8(FP), R1
	MOVD rows+16(FP), R2
	MOVD n+24(FP), R3

row:
	MOVWU.P 4(R2), R4
	MADD    R1, R0, R4, R4
	ADD     R1, R4, R5
	AND     $-64, R4

line:
	PRFM (R4), PLDL1KEEP
	ADD  $64, R4
	CMP  R5, R4
	BLO  line
	SUBS $1, R3
	BGT  row
	RET

// func insertNEON(buf *uint64, end int, keys *uint64, n int, lists *uint32, stride int)
//
// Going from the end towards the front, four slots at a time, slot i becomes
// max(min(old[i], key), old[i-1]). Keys order alike as integers and as float64.
TEXT ·insertNEON(SB), NOSPLIT, $0-48
	MOVD buf+0(FP), R0
	MOVD end+8(FP), R1
	MOVD keys+16(FP), R2
	MOVD n+24(FP), R3
	MOVD lists+32(FP), R4
	MOVD stride+40(FP), R5
	LSL  $2, R5
	MOVD $0x7ff0000000000000, R6
	VDUP R6, V30.D2              // above every key
	VDUP R6, V31.D2

key:
	MOVD.P 8(R2), R6
	VDUP   R6, V16.D2
	MOVWU  R6, R7
	MADD   R5, R4, R7, R7
	PRFM   (R7), PLDL1KEEP
	PRFM   64(R7), PLDL1KEEP
	ADD    R1<<3, R0, R7
	VST1   [V30.D2, V31.D2], (R7)
	AND    $-4, R1, R7
	ADD    R7<<3, R0, R7
	VLD1   (R7), [V0.D2, V1.D2]

block:
	SUB  $32, R7, R8
	VLD1 (R8), [V2.D2, V3.D2]
	VEXT $8, V0.B16, V3.B16, V4.B16
	VEXT $8, V1.B16, V0.B16, V5.B16
	MIN2D(0, 16, 0)
	MIN2D(1, 16, 1)
	MAX2D(0, 4, 4)
	MAX2D(1, 5, 5)
	VST1 [V4.D2, V5.D2], (R7)
	COPY(2, 0)
	COPY(3, 1)
	MOVD 24(R8), R9
	MOVD R8, R7
	CMP  R6, R9
	BHI  block
	ADD  $1, R1
	SUBS $1, R3
	BGT  key
	RET

// func affineNEON(dst, src, shift *float32, n int, scale float32)
TEXT ·affineNEON(SB), NOSPLIT, $0-36
	MOVD  dst+0(FP), R3
	MOVD  src+8(FP), R0
	MOVD  shift+16(FP), R1
	MOVD  n+24(FP), R2
	FMOVS scale+32(FP), F16
	VDUP  V16.S[0], V16.S4

group:
	LOAD_GROUPS
	EACH1(NEG4S, 4, 4)
	EACHWITH(MULADD4S, 0, 16, 4)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R3)
	SUBS   $16, R2
	BGT    group
	RET

// func maxAbsNEON(v *float32, n int) float32
TEXT ·maxAbsNEON(SB), NOSPLIT, $0-20
	MOVD v+0(FP), R0
	MOVD n+8(FP), R2
	CLEAR4(16)

group:
	VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	EACH1(ABS4S, 0, 0)
	EACH(MAX4S, 0, 16, 16)
	SUBS   $16, R2
	BGT    group
	MAX4S(16, 17, 16)
	MAX4S(18, 19, 18)
	MAX4S(16, 18, 16)
	MAXOF4S(16, 16)
	FMOVS  F16, ret+16(FP)
	RET

// func quantizeNEON(levels *byte, v *float32, n int, gain, zero, top float32) (vc, cc float32)
TEXT ·quantizeNEON(SB), NOSPLIT, $0-48
	MOVD  levels+0(FP), R1
	MOVD  v+8(FP), R0
	MOVD  n+16(FP), R2
	FMOVS gain+24(FP), F28
	FMOVS zero+28(FP), F29
	FMOVS top+32(FP), F30
	VDUP  V28.S[0], V28.S4
	VDUP  V29.S[0], V29.S4
	VDUP  V30.S[0], V30.S4
	XOR(31, 31, 31)
	CLEAR4(16)
	CLEAR4(20)

group:
	VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	EACHWITH(MUL4S, 0, 28, 4)
	EACHWITH(ADD4S, 4, 29, 4)
	EACHWITH(MAX4S, 4, 31, 4)
	EACHWITH(MIN4S, 4, 30, 4)
	EACH1(ROUND4S, 4, 4)
	EACH1(FLOAT4S, 4, 8)
	EACHWITH(SUB4S, 8, 29, 8)
	EACH(MULADD4S, 0, 8, 16)
	EACH(MULADD4S, 8, 8, 20)
	VUZP1  V5.H8, V4.H8, V4.H8
	VUZP1  V7.H8, V6.H8, V6.H8
	VUZP1  V6.B16, V4.B16, V4.B16
	VST1.P [V4.B16], 16(R1)
	SUBS   $16, R2
	BGT    group
	TOTAL(16)
	TOTAL(20)
	FMOVS  F16, vc+40(FP)
	FMOVS  F20, cc+44(FP)
	RET

// func centreNEON(dst *int8, levels *byte, n int) int32
TEXT ·centreNEON(SB), NOSPLIT, $0-28
	MOVD  dst+0(FP), R0
	MOVD  levels+8(FP), R1
	MOVD  n+16(FP), R2
	VMOVI $0x80, V28.B8    // the upper half stays zero
	VMOVI $1, V29.B16
	XOR(16, 16, 16)

word:
	FMOVD.P 8(R1), F0
	XOR(0, 28, 0)
	FMOVD.P F0, 8(R0)
	DOT16B(0, 29, 16)
	SUBS    $8, R2
	BGT     word
	VADDV   V16.S4, V16
	FMOVS   F16, ret+24(FP)
	RET

#define SWAP1(n, d) OP3(0x4ea00800, n, 0, d) // REV64 on words
#define SWAP2(n, d) OP3(0x6e004000, n, n, d) // EXT by 8 bytes

// BUTTERFLY replaces two registers by their sum and their difference.
#define BUTTERFLY(a, b, spare) SUB4S(a, b, spare); ADD4S(a, b, a); COPY(spare, b)

// MIXGROUP flips signs in the run that starts at g, and transforms its 16 floats.
#define MIXGROUP(g) \
	VLD1.P 64(R8), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	EACH(MUL4S, g, 16, 20); \
	EACH1(SWAP1, 20, 16); \
	EACHWITH(MULADD4S, 20, 28, 16); \
	EACH1(SWAP2, 16, g); \
	EACHWITH(MULADD4S, 16, 29, g); \
	BUTTERFLY(g, g+1, 16); BUTTERFLY(g+2, g+3, 17); \
	BUTTERFLY(g, g+2, 16); BUTTERFLY(g+1, g+3, 17)

#define FIELD(offset, base, r) MOVWU offset(R1), r; ADD r<<2, base, r

// func rotateNEON(v *float32, steps *uint32, n int, signs *float32)
TEXT ·rotateNEON(SB), NOSPLIT, $0-32
	MOVD  v+0(FP), R0
	MOVD  steps+8(FP), R1
	MOVD  n+16(FP), R2
	MOVD  signs+24(FP), R3
	VMOVQ $0xbf8000003f800000, $0xbf8000003f800000, V28 // 1, -1, 1, -1
	VMOVQ $0x3f8000003f800000, $0xbf800000bf800000, V29 // 1, 1, -1, -1

step:
	FIELD(0, R0, R4)
	FIELD(4, R0, R5)
	FIELD(8, R0, R6)
	FIELD(12, R0, R7)
	FIELD(16, R3, R8)
	VLD1 (R4), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1 (R5), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1 (R6), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1 (R7), [V12.S4, V13.S4, V14.S4, V15.S4]
	MIXGROUP(0)
	MIXGROUP(4)
	MIXGROUP(8)
	MIXGROUP(12)
	EACH(BUTTERFLY, 0, 4, 16)
	EACH(BUTTERFLY, 8, 12, 16)
	EACH(BUTTERFLY, 0, 8, 16)
	EACH(BUTTERFLY, 4, 12, 16)
	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R4)
	VST1 [V4.S4, V5.S4, V6.S4, V7.S4], (R5)
	VST1 [V8.S4, V9.S4, V10.S4, V11.S4], (R6)
	VST1 [V12.S4, V13.S4, V14.S4, V15.S4], (R7)
	ADD  $20, R1
	SUBS $1, R2
	BGT  step
	RET
