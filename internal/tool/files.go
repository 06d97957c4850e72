package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/nearest"
	"belay/internal/plain"
)

// maxFile is the size up to which a file is held in memory, and so can be edited.
const maxFile = 16 << 20

// A place is a path that a call names.
type place struct {
	abs  string // as it was given, made absolute
	real string // with its links followed
	name string // as it is shown
}

// place reads the path argument, which defaults to the shell's directory.
func (c call) place(ctx context.Context) (place, error) {
	given := c.text("path")
	if len(given) > 4096 || strings.Contains(given, "\x00") {
		return place{}, errors.New("path is not a file name")
	}
	if c.info.OS == "windows" {
		given = strings.ReplaceAll(given, `\`, "/")
	}
	if rest, ok := strings.CutPrefix(given, "$HOME/"); ok {
		given = "~/" + rest
	}
	abs := c.state.Abs(given)
	real, err := c.view.Resolve(ctx, abs)
	return place{abs: abs, real: real, name: c.shown(abs)}, err
}

// paths are both names of a place, since either may be one that the policy cares about.
func (p place) paths() []string { return slices.Compact([]string{p.abs, p.real}) }

// shown shortens a path below the shell's directory.
func (c call) shown(abs string) string {
	if abs == c.state.Dir {
		return "."
	}
	if rest, ok := strings.CutPrefix(abs, c.state.Dir+"/"); ok && !strings.HasPrefix(rest, "~") {
		return rest
	}
	return abs
}

func (c call) title(words ...string) string { return c.tool + " " + plain.Quote(words...) }

// reading plans a look at the path argument.
func (c call) reading(ctx context.Context, look func(context.Context, place) (string, error)) (gate.Action, error) {
	p, err := c.place(ctx)
	return gate.Action{Title: c.title(p.name), Reads: p.paths(), Do: func(ctx context.Context) (string, error) {
		text, err := look(ctx, p)
		return text, c.explain(ctx, p, err)
	}}, err
}

// explain gives a file system's error a remedy that a model can act on.
func (c call) explain(ctx context.Context, p place, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return hint.Errorf("if the task calls for it, use run_command with sudo", "%s: permission denied", p.name)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	siblings, _ := c.host.FS().ReadDir(ctx, path.Dir(p.real))
	var names []string
	for _, e := range siblings {
		names = append(names, e.Name)
	}
	remedy := "the shell is in " + c.state.Dir + "; list_dir shows what is there"
	if near := nearest.Name(path.Base(p.abs), names); near != "" && near != path.Base(p.abs) {
		remedy = "did you mean " + path.Join(path.Dir(p.name), near) + "?"
	}
	return hint.Errorf(remedy, "%s does not exist", p.name)
}

// regular describes a file, and refuses what is not an ordinary one.
func (c call) regular(ctx context.Context, p place) (host.Entry, error) {
	e, err := c.view.Stat(ctx, p.real)
	switch {
	case err != nil:
	case e.Mode.IsDir():
		err = hint.Errorf("name a file in it; list_dir shows them", "%s is a directory", p.name)
	case !e.Mode.IsRegular():
		err = fmt.Errorf("%s is a device, pipe or socket, not a file", p.name)
	}
	return e, err
}

// open reads a file until ctx ends: some, such as /proc/kmsg, never do.
func (c call) open(ctx context.Context, file string, offset int64, use func(io.Reader) error) error {
	r, err := c.view.Open(ctx, file, offset)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { r.Close() })
	err = use(r)
	if !stop() {
		return ctx.Err()
	}
	r.Close()
	return err
}

// load reads at most limit bytes from an offset.
func (c call) load(ctx context.Context, file string, offset, limit int64) (data []byte, err error) {
	err = c.open(ctx, file, offset, func(r io.Reader) error {
		data, err = io.ReadAll(io.LimitReader(r, limit))
		return err
	})
	return data, err
}

func (c call) exists(ctx context.Context, file string) bool {
	_, err := c.host.FS().Stat(ctx, file)
	return err == nil
}

// which finds a program on the shell's PATH without running anything. It is "" if there is none.
func (c call) which(ctx context.Context, program string) string {
	separator := ":"
	if c.info.OS == "windows" {
		separator, program = ";", program+".exe"
	}
	for dir := range strings.SplitSeq(c.state.Env["PATH"]+separator+c.state.Env["Path"], separator) {
		if file := dir + "/" + program; dir != "" && c.exists(ctx, c.state.Abs(file)) {
			return file
		}
	}
	return ""
}
