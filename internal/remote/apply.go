package remote

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/plain"
	"belay/internal/undo/files"
)

const (
	// maxBatch bounds a script, all of which the target's shell holds in memory.
	maxBatch = 2 << 20
	// fewChanges is how many files are synced one by one; past it, their volume is.
	fewChanges = 64
)

// A restore is an Apply on its way.
type restore struct {
	system
	changes []files.Change
	failed  map[int]error
	unmade  map[string]error // what stands where a directory should be may be a symlink
}

// A batch is the changes that one request makes.
type batch struct {
	script  strings.Builder
	indexes []int
	uploads []contents
	written []string
}

// Apply takes one round trip for every maxBatch bytes of script, and one more if a file is too large to go inline.
func (s system) Apply(ctx context.Context, changes []files.Change) (map[int]error, error) {
	r := &restore{system: s, changes: changes, failed: map[int]error{}, unmade: map[string]error{}}
	for next := 0; next < len(changes); {
		b := &batch{}
		b.script.WriteString("exec 2>&1; umask 077\n")
		for ; next < len(changes) && b.script.Len() < maxBatch; next++ {
			if err := r.add(b, next); err != nil {
				r.fail(next, err)
			}
		}
		stopped, err := r.run(ctx, b)
		if err != nil {
			return r.failed, err
		}
		if stopped >= 0 {
			next = stopped + 1
		}
	}
	return r.failed, nil
}

func (r *restore) fail(i int, err error) {
	if r.failed[i] = err; r.changes[i].Op == files.Mkdir {
		r.unmade[r.changes[i].Entry.Path] = err
	}
}

// halts reports whether the script must not go on if c fails: what follows
// could land behind a symlink, or take this file's bytes for its own.
func halts(c files.Change) bool { return c.Op == files.Mkdir || writes(c) && c.Entry.Size > maxInline }

func writes(c files.Change) bool {
	return c.Op == files.Overwrite || c.Op == files.Put && c.Entry.Kind == files.File
}

func (r *restore) add(b *batch, i int) error {
	c := r.changes[i]
	dir, _ := files.Split(c.Entry.Path)
	if err := cmp.Or(r.unmade[dir], checkPaths(c.Entry.Path, cmp.Or(c.From, "/"))); err != nil {
		return err
	}
	script, err := changeScript(c)
	if err != nil {
		return err
	}
	b.script.WriteString("_temp=" + plain.Quote(cmp.Or(c.Temp, files.TempName)) + "; " + script + "; _e=$?; _outcome $_e\n")
	if halts(c) {
		b.script.WriteString("[ $_e = 0 ] || exit 0\n")
	}
	b.indexes = append(b.indexes, i)
	if writes(c) {
		b.written = append(b.written, c.Entry.Path)
		if data := (contents{c.Entry.Size, c.Write}); data.streamed() {
			b.uploads = append(b.uploads, data)
		}
	}
	return nil
}

// run returns the index of the change at which the script halted, or -1.
func (r *restore) run(ctx context.Context, b *batch) (stopped int, err error) {
	if len(b.written) > fewChanges {
		b.script.WriteString(plain.Quote("_sync", "-f", b.written[0], b.written[len(b.written)-1]))
	} else {
		b.script.WriteString(calls("_sync -d", b.written))
	}
	stdin, uploaded := upload(b.uploads)
	re := r.host.stream(ctx, request{script: b.script.String(), stdin: stdin, sudo: r.sudo, once: true})
	defer re.stop()
	stopped = -1
	for _, i := range b.indexes {
		var s step
		if s, err = re.step(); err != nil {
			break
		}
		if s.failure == nil {
			continue
		}
		r.fail(i, s.failure)
		if halts(r.changes[i]) {
			stopped = i
			break
		}
	}
	if err == nil {
		err = re.finish()
	}
	if source := uploaded(); source != nil && stopped >= 0 && r.failed[stopped].Error() == "the contents were cut short" {
		r.failed[stopped] = source
	}
	return stopped, err
}

func changeScript(c files.Change) (string, error) {
	e := c.Entry
	switch {
	case c.Op == files.Remove:
		return plain.Quote("_remove", e.Path), nil
	case c.Op == files.Mkdir:
		return plain.Quote("mkdir", e.Path), nil
	case c.Op == files.HardLink:
		return plain.Quote("_link", e.Path, c.From), nil
	case c.Op == files.SetMeta:
		return metaScript(e) + plain.Quote("_meta", e.Path), nil
	case c.Op == files.Put && e.Kind == files.Symlink:
		return metaScript(e) + plain.Quote("_make", e.Path, "ln", "-s", "--", e.Link), nil
	case c.Op == files.Put && e.Kind == files.FIFO:
		return metaScript(e) + plain.Quote("_make", e.Path, "mkfifo"), nil
	case !writes(c):
		return "", fmt.Errorf("%q is of a kind that cannot be made", e.Path)
	}
	fill, how, err := contents{e.Size, c.Write}.script()
	call := []string{"_put", e.Path, how}
	if c.Op == files.Overwrite {
		call[0] = "_overwrite"
	}
	if e.Lacks&files.Xattrs != 0 {
		call = append(call, "inherit")
	}
	return fill + metaScript(e) + plain.Quote(call...), err
}

// metaScript defines _meta, which goes on past what is refused and then fails.
func metaScript(e *files.Entry) string {
	test := cmp.Or(map[files.Kind]string{files.File: "-f", files.Dir: "-d", files.Symlink: "-h", files.FIFO: "-p"}[e.Kind], "-e")
	script := `_meta() { _still "$1" ` + test + " || return; _bad=0 _drop=0\n"
	step := func(function string, args ...string) {
		script += function + ` "$1" ` + plain.Quote(args...) + " || _bad=1\n"
	}
	if e.Holes > 0 {
		script += "fallocate -d \"$1\" 2>/dev/null\n"
	}
	if e.Lacks&files.Owner == 0 {
		script += fmt.Sprintf("_own \"$1\" %d %d\n", e.UID, e.GID)
	}
	if e.Lacks&files.Xattrs == 0 {
		escape := strings.NewReplacer(`\`, `\134`, "\n", `\012`, "\r", `\015`, "=", `\075`).Replace
		var names []string
		for _, a := range e.Xattrs {
			names = append(names, escape(a.Name))
		}
		step("_strip", names...)
		// Backwards, because an ACL ("system.") may take away the permission that "user." needs.
		for i, a := range slices.Backward(e.Xattrs) {
			step("_attr", names[i], hex.EncodeToString([]byte(a.Value)))
		}
	}
	if e.Kind != files.Symlink {
		step("_mode", fmt.Sprintf("0%o", e.Mode))
	}
	at := time.Unix(0, e.MTime).UTC()
	step("_time", at.Format("2006-01-02 15:04:05.000000000 +0000"), at.Format("200601021504.05"))
	return script + "return $_bad; }\n"
}
