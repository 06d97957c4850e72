// Command undo measures snapshots and restores beside a shadow git repository, restic and
// a bare walk. Every measurement is a fresh process, timed from outside unless it says otherwise.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/plain"
)

const (
	rounds    = 7
	edits     = 100
	edited    = "1/src/net/http/server.go"
	memoryCap = "under 150 MB"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == "child" {
		if err := child(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	full := flag.Bool("full", false, "add ten copies of the tree and a 2 GB file (minutes, and 12 GB of disk)")
	flag.Parse()
	fmt.Println("| Case | belay | Shadow git | restic | Bare walk | Target |\n|---|---|---|---|---|---|")
	err := inScratch(func(b *bench) { b.tree(1) })
	if *full {
		err = errors.Join(err, inScratch(func(b *bench) { b.tree(10) }), inScratch((*bench).largeFile))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A bench is a scratch directory. After its first error it does nothing more.
type bench struct {
	dir string
	err error
}

func inScratch(measure func(*bench)) error {
	dir, err := os.MkdirTemp("", "belay-bench-undo-")
	if err != nil {
		return err
	}
	b := &bench{dir: dir}
	if b.dir, b.err = filepath.EvalSymlinks(dir); b.err == nil {
		b.err = os.Mkdir(b.path("ws"), 0o755)
	}
	measure(b)
	return errors.Join(b.err, os.RemoveAll(dir))
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// A result is one process's cost.
type result struct {
	wall, cpu time.Duration
	inner     time.Duration // by its own clock
	memory    int64
}

func (r result) String() string {
	if r.wall == 0 {
		return "not installed"
	}
	return fmt.Sprintf("%s (%s CPU)", short(r.wall), short(r.cpu))
}

func short(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func (b *bench) run(name string, args ...string) (r result) {
	if _, err := exec.LookPath(name); err != nil || b.err != nil {
		return r
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = b.path("ws")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + b.path("git"),
		"GIT_WORK_TREE=" + cmd.Dir, "RESTIC_REPOSITORY=" + b.path("restic"), "RESTIC_PASSWORD=bench"}
	start := time.Now()
	out, err := cmd.CombinedOutput()
	if r.wall = time.Since(start); err != nil {
		b.err = fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, out)
		return r
	}
	r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	_, _ = fmt.Sscanf(string(out), childReport, &r.inner, &r.memory) // only a child prints it
	return r
}

func (b *bench) self(job, store string, args ...string) result {
	self, err := os.Executable()
	b.err = errors.Join(b.err, err)
	return b.run(self, slices.Concat([]string{"child", job, b.path(store)}, args)...)
}

func (b *bench) shadowGit() result {
	add, write := b.run("git", "add", "-A"), b.run("git", "write-tree")
	return result{wall: add.wall + write.wall, cpu: add.cpu + write.cpu}
}

func (b *bench) restic() result { return b.run("restic", "backup", "-q", ".") }

// medians runs the contenders in turn, so that a busy spell hits them alike.
func medians(contenders ...func() result) []result {
	runs := make([][]result, len(contenders))
	for range rounds {
		for i, run := range contenders {
			runs[i] = append(runs[i], run())
		}
	}
	middle := make([]result, len(contenders))
	for i, r := range runs {
		slices.SortFunc(r, func(a, b result) int { return int(a.wall - b.wall) })
		middle[i] = r[rounds/2]
	}
	return middle
}

func (b *bench) row(cells ...any) {
	if b.err == nil {
		fmt.Printf("| %v | %v | %v | %v | %v | %v |\n", cells...)
	}
}

func ratio(a, b result) string {
	if a.wall == 0 || b.wall == 0 {
		return "not measured"
	}
	return fmt.Sprintf("%.2f×", a.wall.Seconds()/b.wall.Seconds())
}

func (b *bench) tree(copies int) {
	count, size := b.copyGo(copies)
	b.row(fmt.Sprintf("**%d files, %s**", count, plain.Bytes(size)), "", "", "", "", "")
	b.run("git", "init", "-q")
	b.run("restic", "init", "-q")
	b.run("sync")
	stores := 0
	named := medians(func() result {
		stores++
		return b.self("edit", fmt.Sprint("new-store-", stores), edited)
	})[0]
	first := b.self("snapshot", "store")
	git := b.shadowGit()
	b.row("First snapshot", first, git, b.restic(), "", fmt.Sprintf("3× faster than git: %s", ratio(git, first)))
	b.row("Store", b.stored("store"), b.stored("git"), b.stored("restic"), "", "no larger than git's")

	b.run("sync")
	m := medians(func() result { return b.self("snapshot", "store") }, b.shadowGit, func() result { return b.self("walk", "") })
	b.row("Later snapshot", m[0], m[1], b.restic(), m[2], fmt.Sprintf("within 1.5× of the walk: %s; below git: %s", ratio(m[0], m[2]), ratio(m[0], m[1])))
	whole := b.self("edit-workspace", "store", edited)
	b.row("Whole action: snapshot, edit, record", whole, "", "", "", "")

	b.commitShadow()
	m = medians(func() result {
		b.self("edit", "store", edited)
		return b.self("undo", "store")
	}, func() result {
		b.err = errors.Join(b.err, appendLine(filepath.Join(b.path("ws"), edited)))
		reset, clean := b.run("git", "read-tree", "-u", "--reset", "HEAD"), b.run("git", "clean", "-qfd")
		return result{wall: reset.wall + clean.wall, cpu: reset.cpu + clean.cpu}
	})
	b.row("Restore one file", m[0], m[1], "", "", "follows the change")

	start, _ := b.sizeOf("store")
	var times []time.Duration
	for range edits {
		times = append(times, b.self("edit", "store", edited).inner)
	}
	end, _ := b.sizeOf("store")
	slices.Sort(times)
	b.row("Action naming one file, from opening the store to its record", fmt.Sprintf("%s; %s with a new store", short(times[edits/2]), short(named.inner)), "", "", "", "under 10 ms")
	b.row(fmt.Sprintf("Growth for %d one-line edits", edits), plain.Bytes(end-start), "", "", "", "about the edits' size")
	b.row("Peak memory", plain.Bytes(max(first.memory, whole.memory)), "", "", "", memoryCap)
}

// commitShadow gives the shadow repository a HEAD to go back to.
func (b *bench) commitShadow() {
	b.shadowGit()
	b.run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "snapshot")
}

func (b *bench) largeFile() {
	b.writeLarge("large", 2<<30-1<<20)
	b.row("**One file of 2 GB**", "", "", "", "", "")
	first := b.self("snapshot", "store")
	b.row("First snapshot", first, "", "", "", "")
	b.self("remove", "store", "large")
	back := b.self("undo", "store")
	b.row("Restore", back, "", "", "", "")
	b.row("Peak memory", plain.Bytes(max(first.memory, back.memory)), "", "", "", memoryCap)
}
