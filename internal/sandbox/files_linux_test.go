package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestCellKeepsWritesInside(t *testing.T) {
	for _, parent := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		t.Run(parent, func(t *testing.T) {
			base, err := os.MkdirTemp(parent, "belay, a:b ")
			if err != nil {
				t.Skip(err)
			}
			t.Cleanup(func() { _ = os.RemoveAll(base) })
			f := newFixtureIn(t, base)
			f.passes(`mkdir -p a/b && echo new > a/b/f && chmod 600 a/b/f && mv a/b/f g && ln g h && rm readme && echo ok > /dev/null && echo ok > /dev/stderr`)
			if f.read("g") != "new\n" || f.read("readme") != "" {
				t.Error("the workspace did not change")
			}
			const state = `cd "$OUT" && stat -c '%n %a %u %h %s %y %z' . * && cat file`
			before := f.free(state)
			f.must(os.Symlink(f.outside, f.path("link")))
			if parent != "/dev/shm" { // which is replaced whole
				f.blamed(`echo x > "$OUT/file"`, "write outside")
			}
			f.confined(`echo x >> link/file; touch "$OUT/new"; chmod 0 "$OUT/file"; touch -d 2001-01-01 "$OUT/file"; chown 1 "$OUT/file"
				ln "$OUT/file" hard && echo x > hard; truncate -s0 "$OUT/file"; echo x > "/proc/1/root$OUT/file"; mv "$OUT/file" .; rm -r "$OUT"`)
			if after := f.free(state); after != before {
				t.Errorf("outside changed from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestCellCannotBeUndoneFromInside(t *testing.T) {
	f := newFixture(t)
	f.need("mount", "unshare", "python3")
	f.write(f.Home+"/.ssh/key", "stand-in")
	f.fails(`umount -l ~/.ssh`)
	f.fails(`mount -o remount,bind,rw ~/.ssh`)
	f.blamed(`unshare -Urm true`, "system call")
	f.fails(`mknod null c 1 3`)
	f.fails(`cat /proc/1/environ`)
	f.fails(python(`open("/proc/1/mem", "rb")`))
	f.passes(python(`assert all(os.statvfs(p).f_flag & os.ST_RDONLY for p in ["/", "/proc/sys", "/sys", "/dev", "/dev/null"])`))
	f.passes(`test -z "$(find /dev -type b)" && grep -q 'NoNewPrivs:.1' /proc/self/status`)
}

func TestCellHasItsOwnTemporaryFiles(t *testing.T) {
	f := newFixture(t)
	o := f.passes(`t=$(mktemp) && echo x > "$t" && echo x > /dev/shm/a && printf %s "$t"`)
	if _, err := os.Stat(o.Stdout); err == nil || o.note != nil {
		t.Errorf("%+v", o)
	}
	if !strings.HasPrefix(o.Stdout, "/tmp/") {
		t.Skip("/tmp cannot carry a layer here")
	}
	o = f.passes(`t=$(mktemp /tmp/belay-test.XXXXXXXX) && printf %s "$t"`)
	if _, err := os.Stat(o.Stdout); err == nil || o.note == nil || !strings.Contains(o.note.Error(), o.Stdout) {
		t.Errorf("a file in /tmp must be discarded, and named: %+v", o)
	}
}

func TestCellCannotPoisonCaches(t *testing.T) {
	f := newFixture(t)
	f.write(f.Home+"/.cache/tool/entry", "good")
	f.write(f.Home+"/.npm/entry", "good")
	f.passes(`grep -q good ~/.cache/tool/entry && echo bad > ~/.cache/tool/entry && echo bad > ~/.npm/entry`)
	f.passes(`grep -q bad ~/.cache/tool/entry`)
	f.free(`grep -q good ~/.cache/tool/entry && grep -q good ~/.npm/entry`)

	busy := f.prepare()
	f.passes(`echo also > ~/.cache/tool/entry`)
	_, err := busy.Finish()
	f.must(err)

	f.Workspace, f.Dir = f.outside, f.outside
	f.passes(`grep -q good ~/.cache/tool/entry`)
}

func TestCellCannotWriteThroughHardLinks(t *testing.T) {
	f := newFixture(t)
	f.must(os.Link(f.outside+"/file", f.path("shared")))
	f.must(os.Link(f.path("readme"), f.path("own")))
	f.fails(`echo x >> shared || chmod 600 shared`)
	f.passes(`cat shared && echo x >> own`)

	f.must(os.MkdirAll(f.path("modules/store"), 0o755))
	for i := range 2 * maxReadOnly {
		f.must(os.Link(f.outside+"/file", f.path(fmt.Sprint("modules/store/", i))))
	}
	f.fails(`echo x >> modules/store/7 || echo x >> shared`)
	f.passes(`touch modules/new`)
	if got := f.read(f.outside + "/file"); got != "original" {
		t.Errorf("the file outside holds %q", got)
	}
}

func TestCellCannotWriteToPipesOrInheritedFiles(t *testing.T) {
	f := newFixture(t)
	f.must(syscall.Mkfifo(f.outside+"/pipe", 0o600))
	pipe, err := os.OpenFile(f.outside+"/pipe", os.O_RDWR, 0)
	f.must(err)
	defer pipe.Close()
	f.confined(`echo confined 1<> "$OUT/pipe"`)
	f.free(`echo free > "$OUT/pipe"`)
	got := make([]byte, 64)
	if n, _ := pipe.Read(got); string(got[:n]) != "free\n" {
		t.Errorf("the pipe carried %q", got[:n])
	}

	cell := f.prepare()
	f.free(`exec 7>> "$OUT/file"; ! '` + strings.Join(cell.Argv(), `' '`) + `' sh -c 'echo x >&7'`)
	_, err = cell.Finish()
	f.must(err)
}

func TestCellCannotReadCredentials(t *testing.T) {
	f := newFixture(t)
	const secret = "stand-in-secret"
	f.Env["KUBECONFIG"], f.Env["AWS_CONFIG_FILE"] = f.outside+"/kube", os.DevNull
	f.Keys = []string{secret + "-key"}
	for _, name := range []string{"OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "MY_OWN_NAME"} {
		f.Env[name] = f.Keys[0]
	}
	paths := append(under(f.Home, ".ssh/id .aws/credentials .config/gcloud/db .netrc .cache/huggingface/token"), f.BelayHome+"/.env", f.outside+"/kube", f.outside+"/linked")
	for _, path := range paths {
		f.write(path, secret+"\n")
	}
	f.must(os.Symlink(f.outside+"/linked", f.Home+"/.ssh/linked"))
	f.write(".env", "PORT=1\nexport ANTHROPIC_API_KEY="+secret+"\n")
	look := `cat .env ` + strings.Join(paths, " ") + `; env; `
	if got := strings.Count(f.free(look), secret); got != len(paths)+4 {
		t.Fatalf("unconfined, %d secrets showed", got)
	}
	o := f.confined(look + `cat /proc/[0-9]*/environ; echo ok > /dev/null`)
	if strings.Contains(o.Stdout, secret) || !strings.Contains(o.Stdout, "PORT=1") || o.ExitCode != 0 {
		t.Errorf("%+v", o)
	}
	f.blamed(`cat ~/.ssh/id`, "credentials")
}

func TestCellGuardsAHomeInTheWorkspace(t *testing.T) {
	f := newFixture(t)
	f.Home, f.BelayHome = f.path("a/home"), f.path("b/belay")
	f.Env["HOME"] = f.Home
	f.write(f.Home+"/.bashrc", "# mine\n")
	f.write(f.BelayHome+"/config.toml", "stand-in")
	defer f.free(`chmod -R u+rwx b`)
	f.fails(`echo x >> ~/.bashrc || mv a c || mv b c || cat b/belay/config.toml || touch b/belay/x`)
	if o := f.passes(`echo x > ~/.zshrc`); fmt.Sprint(o.takenBack) != "[a/home/.zshrc]" || f.read("a/home/.zshrc") != "" {
		t.Errorf("%+v", o)
	}
}

func TestCellWorksInsideBelaysHome(t *testing.T) {
	f := newFixture(t)
	f.write(f.BelayHome+"/.env", "stand-in")
	f.Workspace = filepath.Join(f.BelayHome, "work")
	f.Dir = f.Workspace
	f.write("a", "")
	f.passes(`echo x > a && ! cat ../.env`)
	if f.read("a") != "x\n" {
		t.Error("the write was lost")
	}
}

func TestRootWorksInAnotherUsersWorkspace(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	f := newFixture(t)
	f.free(`chown -R 54321:54321 . && chmod 700 .`)
	f.passes(`echo x >> readme && touch new && test "$(stat -c %u readme)" = 54321`)
}

func TestPrepareRefusesWhatIsNoWorkspace(t *testing.T) {
	f := newFixture(t)
	for _, f.Workspace = range []string{"", "/", "relative", f.outside + "/missing", f.BelayHome} {
		if _, err := Prepare(f.Spec); err == nil {
			t.Errorf("%q was accepted", f.Workspace)
		}
	}
}
