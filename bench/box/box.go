// Package box runs a benchmark's own program again, inside a throwaway machine made of Linux namespaces.
//
// A box sees the system's programs and /etc read-only, and of the machine's other files only what it is lent.
// It has a loopback network, processes, /tmp and a home of its own, no privilege, and nothing of the caller's
// environment. All of it ends with the program. It is a guard against accidents, not against an attack on the kernel.
package box

import (
	"fmt"
	"os"

	"belay/internal/hint"
)

// Home is the home directory inside.
const Home = "/home/user"

// The program learns which stage it is from the name that it is started by.
const (
	builder = "box-builder"
	tenant  = "box-tenant"
)

// A Spec says what a box is lent.
type Spec struct {
	ReadOnly []string // absolute paths, which keep their place
	Disk     string   // an empty directory that becomes the home; "" keeps the home in memory
}

// Main must be called first in main or TestMain. Inside a box it calls inside and exits; outside it returns.
func Main(inside func() error) {
	var err error
	switch os.Args[0] {
	case builder:
		err = build()
	case tenant:
		err = inside()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, hint.Text(err))
		os.Exit(1)
	}
	os.Exit(0)
}
