// Package tied starts children that cannot outlive belay, even if it is killed.
package tied

import "os/exec"

// Start starts cmd as cmd.Start does, and ties it to this process: when this
// process ends, however that comes about, the child and the children that it
// has started are killed. The child gets a process group of its own, so a
// Ctrl+C in the terminal does not reach it. The caller still calls cmd.Wait.
func Start(cmd *exec.Cmd) error { return start(cmd) }

// Kill kills a child of Start and the children that it has started, and frees
// what watched them. Call it also for a child that has ended by itself.
func Kill(cmd *exec.Cmd) error { return kill(cmd) }

// Hold is a looser tie, for a child that has been started: if this process ends before
// release is called, the child is asked to end too, with its process group if it leads a
// session. On Windows it does nothing.
func Hold(cmd *exec.Cmd) (release func()) { return hold(cmd) }
