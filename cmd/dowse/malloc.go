package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"dowse/internal/cores"
)

// tuneMalloc starts the program afresh with settings that glibc reads only at the
// start. Pebble's cache and memtables come from malloc, and each thread's arena would
// come to keep as much as the whole cache. Setting MALLOC_ARENA_MAX overrides it.
func tuneMalloc() {
	const arenas, coresPerArena = "MALLOC_ARENA_MAX", 8
	if _, set := os.LookupEnv(arenas); set || runtime.GOOS != "linux" {
		return
	}
	program, err := os.Executable()
	if err != nil {
		return
	}
	// Failing costs only memory.
	_ = syscall.Exec(program, os.Args, append(os.Environ(),
		fmt.Sprint(arenas, "=", max(1, cores.Count()/coresPerArena)),
		// A memtable gets a mapping of its own, which goes back to the system with it.
		fmt.Sprint("MALLOC_MMAP_THRESHOLD_=", 4<<20), fmt.Sprint("MALLOC_TRIM_THRESHOLD_=", 16<<20)))
}
