# Symbols of every shape. Each instruction is one byte long.
	.macro function name, size
	.type \name, @function
	.size \name, \size
\name:
	.endm

	.text
	.globl _start, __public, public
	function _start, 2
	nop
	nop
	nop			# padding

	function a, 2
	function __public, 2
	function public, 2
	nop
	nop

	function enclosing, 4
	nop
label:
	nop
	function inner, 1
	nop
	nop

unsized:
	nop
	nop

	function unique.llvm.1234567, 1
	nop
