package main

/*
static volatile unsigned long sink;

// Optimised C takes the frame pointer for one more register.
__attribute__((noinline)) void c_work(void) {
	for (int i = 0; i < 300000; i++) {
		__asm__ volatile("mov $1, %%ebp" ::: "rbp");
		sink += i;
	}
}
*/
import "C"

import (
	"runtime"
	"syscall"
	"time"
)

var sink int

func step(s, i int) int {
	return (s*31 + i) % 1000003 % 99991 // the hot line
}

//go:noinline
func churn() {
	for i := 0; i < 50000; i++ {
		sink = step(sink, i)
	}
}

//go:noinline
func callC() { C.c_work() }

//go:noinline
func readClock() {
	for i := 0; i < 5000; i++ {
		sink += time.Now().Second()
	}
}

//go:noinline
func lookAtStack() {
	var pcs [32]uintptr
	for i := 0; i < 1000; i++ {
		sink += runtime.Callers(0, pcs[:])
	}
}

func main() {
	var usage syscall.Rusage
	for usage.Utime.Nano() < 300e6 {
		churn()
		callC()
		readClock()
		lookAtStack()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}
