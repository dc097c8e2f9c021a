/* Never run: arm64.t forges samples in it. The labels at_* and after_* are its addresses. */
#define FUNCTION(name) .globl name; .type name, %function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

FUNCTION(_start)
	.cfi_undefined x30
	bl	outer
after_start:
	b	_start
END(_start)

/* Its return address is signed, and its frame record lies at the bottom of 48 bytes. */
FUNCTION(outer)
	paciasp
	.cfi_negate_ra_state
	stp	x29, x30, [sp, #-48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
at_prologue:
	mov	x29, sp
	bl	leaf
after_outer:
	cbz	x0, at_prologue
	bl	imported
	brk	#0
END(outer)

FUNCTION(leaf)
at_leaf:
	add	x0, x0, #1
	ret
END(leaf)

	.type	bare, %function
bare:
	stp	x29, x30, [sp, #-32]!
	mov	x29, sp
at_bare:
	brk	#0
	.size	bare, . - bare

	.type	sigreturn, %function
	nop
sigreturn:
	mov	x8, #139
	svc	#0
	.size	sigreturn, . - sigreturn
