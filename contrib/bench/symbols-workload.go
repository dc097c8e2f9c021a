// Spends so many milliseconds of CPU time in the standard library.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sort"
	"strconv"
	"syscall"
)

type row struct {
	ID   int
	Name string
	Tags []int
}

func milliseconds() int {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return int((usage.Utime.Nano() + usage.Stime.Nano()) / 1e6)
}

func main() {
	limit, _ := strconv.Atoi(os.Args[1])
	word := regexp.MustCompile(`\w+`)
	var rows []row

	for i := 0; i < 2000; i++ {
		rows = append(rows, row{i, fmt.Sprint("row ", i), make([]int, i%20)})
	}
	for milliseconds() < limit {
		text, _ := json.Marshal(rows)
		sort.Strings(word.FindAllString(string(text), -1))
		json.Unmarshal(text, new([]row))
	}
}
