//go:build linux

package policy

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"belay/internal/host"
)

// disk is the real file system, counting the questions put to it.
type disk struct{ calls *int }

func (d disk) Resolve(p string) (string, error) {
	*d.calls++
	return host.LocalFS{}.Resolve(context.Background(), p)
}

func (d disk) ReadDir(p string) ([]host.Entry, error) {
	*d.calls++
	return host.LocalFS{}.ReadDir(context.Background(), p)
}

func (d disk) Stat(p string) (host.Entry, error) {
	*d.calls++
	return host.LocalFS{}.Stat(context.Background(), p)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch lays out a home, a workspace and a directory outside it. They lie so deep that no generated run of ".." leaves the top.
func scratch(t *testing.T) (top string, c Context) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	base := top + "/1/2/3/4/5/6/7/8"
	for _, name := range []string{"ws/a.txt", "ws/b.txt", "ws/s p.txt", "ws/.dot", "ws/d/c.txt", "ws/d/e/f.log", "ws/empty/", "out/o.txt", "out/sub/a.txt", "home/h.txt"} {
		must(t, os.MkdirAll(filepath.Dir(base+"/"+name+"x"), 0o755))
		if !strings.HasSuffix(name, "/") {
			must(t, os.WriteFile(base+"/"+name, []byte("b\na\n"), 0o644))
		}
	}
	for link, target := range map[string]string{"ws/lout": "../out/sub", "ws/lfile.txt": "../out/o.txt", "ws/lin": "d", "ws/dangling": "../out/new", "ws/d/back.txt": "../../out/o.txt"} {
		must(t, os.Symlink(target, base+"/"+link))
	}
	env := map[string]string{"HOME": base + "/home", "PATH": "/usr/bin:/bin", "OUT": base + "/out"}
	return top, Context{
		State:     host.State{Shell: "bash", Dir: base + "/ws", Home: base + "/home", User: "u", Env: env},
		Workspace: base + "/ws", BelayHome: base + "/home/.belay", OS: "linux", Files: disk{new(int)},
	}
}

func fingerprint(t *testing.T, top string) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(top, func(p string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		all[p] = info.Mode().String()
		if link, _ := os.Readlink(p); link != "" {
			all[p] += link
		} else if info.Mode().IsRegular() {
			contents, _ := os.ReadFile(p)
			all[p] += fmt.Sprint(info.ModTime(), info.Sys().(*syscall.Stat_t).Ino, string(contents))
		}
		return nil
	}))
	return all
}

// Every path here is relative or starts in the scratch directory, and climbs at most one level.
var (
	somePaths = strings.Split(`a.txt|b.txt|'s p.txt'|new|d|d/|d/e|d/c.txt|d/new|empty|n1/n2|*.txt|d/*|*/*.txt|[ab].txt|?.txt|.d*|none*|{a,z}.txt|d/{c.txt,y}|lout|lout/|lout/a.txt|lout/../o.txt|lfile.txt|lin|lin/c.txt|`+
		`dangling|../out/o.txt|../out/sub|~/h.txt|~/x|"$OUT"/o.txt|"$PWD/a.txt"|./d/../b.txt|a.txt.bak|new/a.txt|l*`, "|")
	someCommands = []string{
		"rm P", "rm -rf P", "rm -f P P", "rmdir P", "rmdir -p P", "mkdir P", "mkdir -p P", "mkdir -p P/x/y", "touch P", "touch -h P", "truncate -s 1 P", "chmod 700 P", "chmod -R g+w P",
		"cp P P", "cp -r P P", "cp -a P P", "cp -b P P", "cp -f P P", "cp -t P P", "cp -rT P P", "cp --parents d/c.txt P", "cp P P P", "cp -r d/. P", "cp --remove-destination P P",
		"mv P P", "mv -b P P", "mv -T P P", "mv -t P P", "mv P P P", "ln -s P P", "ln -sf P P", "ln -sfn P P", "ln -s P", "ln P P", "install P P", "install -D P P/z", "install -d P",
		"sed -i s/a/c/ P", "sed -i.bak s/a/c/ P", "sed --follow-symlinks -i s/a/c/ P", "sed -n 'w new' P", "sort -o P P", "uniq P P", "echo x > P", "echo x >> P", "echo x | tee P P", "cat P 2> P",
		"dd if=a.txt of=P", "gzip P", "gzip -kf P", "gzip -f P; gunzip -f P.gz", "split -l1 P P", "tar cf P a.txt", "tar cf t.tar a.txt d && tar xf t.tar -C P", `awk '{print > "new"}' P`,
		"find P -name '*.txt' -delete", "find P -type f -exec chmod 600 {} +", `find P -name 'd' -exec cp -r {} {}.bak \;`, `find P -name '*.txt' -exec mv {} P \;`, "find P -name '*.txt' | xargs rm",
		"find P -name '*.txt' -print0 | xargs -0 sed -i.b s/a/c/", "echo P | xargs touch", `for f in P P; do cp "$f" "${f%.txt}.md"; done`, `for f in P; do rm -r $f; done`, `v=P; touch "$v"`,
		"sh -c 'touch P'", `touch "$(dirname P)/made"`, "cat P", "ls P | wc -l", "grep -c a P",
	}
	someShapes = []string{"C", "C", "C", "C; C", "C && C", "cd P && C", "cd P; C", "(cd P; C); C", "if test -d P; then C; else C; fi", "for i in 1 2; do C; done", "env A=1 true | C"}
)

func generate(r *rand.Rand) string {
	fill := func(text, hole string, from []string) string {
		pieces := strings.Split(text, hole)
		for i := range pieces[1:] {
			if !strings.HasSuffix(pieces[i], "$") {
				pieces[i] += from[r.IntN(len(from))]
			} else {
				pieces[i] += hole
			}
		}
		return strings.Join(pieces, "")
	}
	return fill(fill(someShapes[r.IntN(len(someShapes))], "C", someCommands), "P", somePaths)
}

var (
	runs = flag.Int("runs", 300, "how many generated commands to run in bash")
	seed = flag.Uint64("seed", 1, "the seed that generates them")
)

// TestWriteSetsAgainstBash holds each verdict against what bash really changes.
func TestWriteSetsAgainstBash(t *testing.T) {
	if _, err := osexec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	r, exact, changing := rand.New(rand.NewPCG(*seed, 2)), 0, 0
	for i := range *runs {
		command := generate(r)
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			top, c := scratch(t)
			v, before := Judge(command, c), fingerprint(t, top)
			if v.Class == Catastrophic {
				t.Fatalf("%s is refused: %s", command, v.Reason)
			}
			bash := osexec.Command("bash", "--norc", "-c", command)
			bash.Dir, bash.Env = c.Dir, []string{"HOME=" + c.Home, "PATH=" + c.Env["PATH"], "OUT=" + c.Env["OUT"]}
			_ = bash.Run() // many fail, which is part of the test
			after, changed := fingerprint(t, top), false
			for _, side := range []map[string]string{before, after} {
				for p := range side {
					if before[p] == after[p] {
						continue
					}
					changed = true
					inside, named := host.Within(p, c.Workspace), slices.ContainsFunc(v.Writes, func(w string) bool { return host.Within(p, w) })
					if v.Class == Read || !named && (!v.Hidden || !inside && !v.HiddenOutside) || !inside && v.Class == Contained && !v.Blind {
						t.Fatalf("%s changed %s, but is %s, hidden %v %v, blind %v, with writes %s", command, strings.TrimPrefix(p, filepath.Dir(c.Dir)), v.Class, v.Hidden, v.HiddenOutside, v.Blind,
							strings.ReplaceAll(fmt.Sprint(v.Writes), filepath.Dir(c.Dir), ""))
					}
				}
			}
			if changed {
				if changing++; !v.Hidden {
					exact++
				}
			}
		})
	}
	t.Logf("%d commands changed something; %d of them had a complete write-set", changing, exact)
	if exact*2 < changing {
		t.Errorf("only %d of %d write-sets are complete", exact, changing)
	}
}
