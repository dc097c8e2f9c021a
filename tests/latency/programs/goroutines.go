// Goroutines whose stacks grow, and which change threads, within a call.
package main

import "time"

//go:noinline
func handle(depth int) int {
	var room [512]int
	room[depth] = depth
	if depth == 0 {
		time.Sleep(5 * time.Millisecond)
		return 0
	}
	return handle(depth-1) + room[depth]
}

func main() {
	done := make(chan int)
	for i := 0; i < 8; i++ {
		go func() { done <- handle(9) }()
	}
	for i := 0; i < 8; i++ {
		if <-done != 45 {
			panic("wrong sum")
		}
	}
}
