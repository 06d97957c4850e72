// Package host describes a place where actions land: this machine, a server or
// a container. Tools, the gate and undo are written once against it.
package host

import (
	"context"
	"errors"
	"io"
	"time"
)

// LocalName is the target name of this machine.
const LocalName = "local"

// A Host runs commands, one at a time, in a shell whose directory and exports
// carry over from one command to the next.
type Host interface {
	// Name is the target as the user names it: "local", "prod-web", "docker:db".
	Name() string
	Info(ctx context.Context) (Info, error)
	// State describes the shell as it is now. It is called before every action, so it is cheap.
	State(ctx context.Context) (State, error)
	// Run returns an error only if the command could not be run or followed.
	// A cancelled ctx stops the command and sets Result.Interrupted.
	Run(ctx context.Context, c Command) (Result, error)
	FS() FS
	Close() error
}

// ErrOutcomeUnknown means that the link dropped while a command ran. It must not be run again unasked.
var ErrOutcomeUnknown = errors.New("the connection was lost, so the command's outcome is unknown")

// Info is a host's dialect.
type Info struct {
	Hostname       string `json:"hostname" toml:"hostname"`
	OS             string `json:"os" toml:"os"` // linux, darwin, windows, freebsd
	Distro         string `json:"distro" toml:"distro"`
	Version        string `json:"version" toml:"version"`
	Kernel         string `json:"kernel" toml:"kernel"`
	Arch           string `json:"arch" toml:"arch"`
	PackageManager string `json:"package_manager" toml:"package_manager"`
	Init           string `json:"init" toml:"init"`
	Tools          string `json:"tools" toml:"tools"` // gnu, bsd, busybox
}

// State is what decides the meaning of a command's text.
type State struct {
	Shell     string // the dialect that reads commands: bash, zsh, fish, sh, pwsh
	Dir       string
	Home      string
	User      string
	Env       map[string]string // exported variables
	Aliases   map[string]string
	Functions map[string]bool
}

// A Command is shell text to run.
type Command struct {
	Text string
	// Wrap, if set, is an argv prefix: Text then runs in a child shell started
	// through it, with this shell's directory and exports. Confinement uses it.
	Wrap      []string
	Timeout   time.Duration // 0: none
	MaxOutput int           // bytes kept of each stream, head and tail; 0: DefaultMaxOutput
	// OnTimeout, if set, is asked what to do at each time-out. Otherwise the command is stopped.
	OnTimeout func(ctx context.Context) TimeoutChoice
	// Stdin, Stdout and Stderr are optional live streams. A host with a terminal ignores
	// Stdin and Stderr: it has the keyboard, and copies the raw output to Stdout.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A TimeoutChoice is what becomes of a command that has run out of time.
type TimeoutChoice int

// The choices at a time-out.
const (
	Stop TimeoutChoice = iota
	Wait
	Background
)

// A Result is how a command ended. Its texts are valid UTF-8 without terminal sequences.
type Result struct {
	Stdout, Stderr string // Stderr is empty where a terminal merges the two
	ExitCode       int
	Truncated      bool
	TimedOut       bool
	Interrupted    bool
	Backgrounded   bool   // it still runs
	Note           string // what else the model should know, such as "it asked for a password"
}
