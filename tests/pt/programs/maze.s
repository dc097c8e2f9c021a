# Code for hand-written traces, which is never run. Each instruction has a label.
# With TWIN defined, it is another program at the same addresses.
	.macro function name
	.type \name, @function
\name:	.cfi_startproc
	.endm
	.macro endfunction name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.text
	.globl _start
function _start
	call main
start1:	hlt
endfunction _start

function main
	nop
.ifdef TWIN
main1:	.nops 5
.else
main1:	call leaf
.endif
main2:	jz main4
main3:	nop
main4:	call *%rax
main5:	syscall
main6:	jnz main
main7:	ret
endfunction main

function leaf
	nop
leaf1:	jz leaf
leaf2:	ret
endfunction leaf

function relay
	call leaf
relay1:	call *%rax
relay2:	ret
endfunction relay

function retpoline
	call retpoline1
trap:	jmp trap
retpoline1:
	ret
endfunction retpoline

function transaction
	xbegin fallback
tx1:	ptwrite %rax
tx2:	jz tx3
tx3:	xend
tx4:	syscall
fallback:
	syscall
endfunction transaction

function handler
	nop
iret1:	iretq
sysret1:
	sysretq
enter1:	vmlaunch
endfunction handler

function oddities
	call here
here:	jmp there
there:	jmp here
recurse:
	call recurse
# One instruction in 64-bit mode, and two in 32-bit mode.
modal:	.byte 0x40
modal1:	nop
modal2:	int $0x80
junk:	nop
junk1:	.byte 0x06
endfunction oddities

	.section .note.GNU-stack, "", @progbits
