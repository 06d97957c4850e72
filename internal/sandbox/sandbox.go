// Package sandbox has the operating system hold a command to what undo covers.
//
// A confined command changes only the workspace, a private temporary directory and its own
// layer over the tool caches. It reaches no network, socket or process of the host, cannot read
// the usual credentials, and leaves git nothing to run. docs/security.md gives the limits.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/hint"
	"belay/internal/sandbox/jail"
)

// Main takes over if this process is the confinement helper. Call it first in main.
func Main() { jail.Enter() }

// Available says why this system cannot confine, with a remedy, or returns nil. It looks once.
func Available() error { return available() }

var available = sync.OnceValue(probe)

// A Spec describes the shell that a command will run in.
type Spec struct {
	Workspace, Dir, Home, BelayHome string
	Env                             map[string]string // the shell's exports
	Keys                            []string          // belay's keys: a variable that holds one is left out, whatever its name
}

// A Cell is the confinement of one command.
type Cell struct {
	dir     string // the cell's own files
	argv    []string
	watch   *watch
	release func()
}

// A layout is what a cell must enforce, whatever the system. Its paths hold no symbolic links.
type layout struct {
	workspace string
	store     string   // where cells and cache layers are kept
	hidden    []string // credentials
	readOnly  []string // in the workspace
	unset     []string // variables
}

const unconfinedHint = "run it unconfined instead"

// Prepare makes a Cell. Call Finish once its command has ended.
func Prepare(s Spec) (*Cell, error) {
	workspace, err := filepath.EvalSymlinks(s.Workspace)
	if err != nil || !filepath.IsAbs(workspace) || workspace == filepath.Dir(workspace) || !filepath.IsAbs(s.BelayHome) {
		return nil, hint.Errorf("name a project's directory with --workspace", "%q cannot be a workspace with belay's home at %q", s.Workspace, s.BelayHome)
	}
	l := layout{workspace: workspace, store: filepath.Join(s.BelayHome, "sandbox"), unset: secretVariables(s)}
	c := &Cell{release: func() {}}
	if c.dir, err = newCellDir(l.store); err != nil {
		return nil, hint.Errorf("check that belay's home is writable", "no room for the confinement's files: %w", err)
	}
	l.store, l.hidden = resolve(l.store), credentials(s)
	if c.watch, l.readOnly, err = startWatch(l, homes(s)); err == nil {
		err = c.confine(s, l)
	}
	if err != nil {
		c.discard()
		return nil, err
	}
	return c, nil
}

// Argv is the prefix that confines the argv after it.
func (c *Cell) Argv() []string { return c.argv }

// Finish takes back what the command left for git or a shell to run, and names those paths. The error
// is for the user to read: it also tells of stopped background processes and discarded files.
func (c *Cell) Finish() (takenBack []string, err error) {
	if !c.ended(time.Second) {
		takenBack, err = c.watch.takeBack()
		go func() {
			for !c.ended(time.Minute) {
			}
			_, _ = c.watch.takeBack()
			c.discard()
		}()
		return takenBack, errors.Join(err, errors.New("it stays confined, so no other command can reach its ports"))
	}
	defer c.discard()
	takenBack, err = c.watch.takeBack()
	return takenBack, errors.Join(err, c.losses())
}

// losses tells what ended with the command, which its output would not show.
func (c *Cell) losses() error {
	report, _ := os.ReadFile(filepath.Join(c.dir, jail.ReportFile))
	var notes, files []string
	for entry := range strings.SplitSeq(string(report), "\x00") {
		if entry == jail.Stopped {
			notes = append(notes, "what it left running in the background was stopped")
		} else if entry != "" {
			files = append(files, fmt.Sprintf("%q", entry))
		}
	}
	if files != nil {
		notes = append(notes, "what it wrote to /tmp was discarded: "+strings.Join(files, ", "))
	}
	if notes == nil {
		return nil
	}
	return hint.Errorf("start and use a server in one command, and keep files in the workspace", "it ran confined, so %s", strings.Join(notes, ", and "))
}

func (c *Cell) discard() {
	c.release()
	_ = os.RemoveAll(c.dir)
}
