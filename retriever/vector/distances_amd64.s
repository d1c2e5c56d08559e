#include "textflag.h"

// COUNT sets out to the number of bits, in one word of eight codes, that differ from signs under mask.
#define COUNT(offset, signs, mask, out) \
	VMOVDQU64  offset(SI), out;         \
	VPTERNLOGQ $0x28, mask, signs, out; \
	VPOPCNTQ   out, out

// func addDistancesWide(sums *[64]uint16, b *block, p *pattern, set uint64, radius uint16) (near uint64)
TEXT ·addDistancesWide(SB), NOSPLIT, $0-48
	MOVQ sums+0(FP), DI
	MOVQ b+8(FP), SI
	MOVQ p+16(FP), AX

	VPBROADCASTQ 0(AX), Z16
	VPBROADCASTQ 8(AX), Z17
	VPBROADCASTQ 16(AX), Z18
	VPBROADCASTQ 24(AX), Z19
	VPBROADCASTQ 32(AX), Z20
	VPBROADCASTQ 40(AX), Z21
	VPBROADCASTQ 48(AX), Z22
	VPBROADCASTQ 56(AX), Z23
	VPBROADCASTQ 64(AX), Z24
	VPBROADCASTQ 72(AX), Z25
	VPBROADCASTQ 80(AX), Z26
	VPBROADCASTQ 88(AX), Z27
	XORQ         CX, CX

group:
	COUNT(0, Z16, Z22, Z0)
	COUNT(64, Z17, Z23, Z1)
	COUNT(128, Z18, Z24, Z2)
	COUNT(192, Z19, Z25, Z3)
	COUNT(256, Z20, Z26, Z4)
	COUNT(320, Z21, Z27, Z5)
	VPADDQ  Z1, Z0, Z0
	VPADDQ  Z3, Z2, Z2
	VPADDQ  Z5, Z4, Z4
	VPADDQ  Z2, Z0, Z0
	VPADDQ  Z4, Z0, Z0
	VPMOVQW Z0, X0
	VPADDW  (DI)(CX*1), X0, X0
	VMOVDQU X0, (DI)(CX*1)
	ADDQ    $384, SI
	ADDQ    $16, CX
	CMPQ    CX, $128
	JNE     group

	MOVWLZX      radius+32(FP), AX
	VPBROADCASTW AX, Z0
	VPCMPUW      $5, (DI), Z0, K1   // radius >= sum
	VPCMPUW      $5, 64(DI), Z0, K2
	KUNPCKDQ     K1, K2, K1
	KMOVQ        K1, AX
	ANDQ         set+24(FP), AX
	MOVQ         AX, near+40(FP)
	VZEROUPPER
	RET
