//go:build linux

package undo

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"belay/internal/undo/disk"
)

// onItsOwnDisks runs the calling test again in a process whose mounts nobody else sees. It reports whether this is that process.
func onItsOwnDisks(t *testing.T) bool {
	const mark = "UNDO_OWN_DISKS"
	if os.Getenv(mark) != "" {
		return true
	}
	t.Parallel()
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), mark+"=1"), &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil || err == nil && strings.Contains(string(out), "--- SKIP") {
		t.Skipf("no disk can be mounted here: %v\n%s", err, out)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

// smallWorld lies on a disk of 8 MB, with its store.
func smallWorld(t *testing.T) *world {
	root := realPath(t.TempDir())
	if err := syscall.Mount("small", root, "tmpfs", 0, "size=8m"); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(root, syscall.MNT_DETACH) })
	w := worldAt(t, root)
	w.must(os.MkdirAll(w.ws, 0o755))
	w.sh("seq 1000 > a; mkdir d; seq 50000 > d/f; head -c 1500000 /dev/urandom > log")
	return w
}

func TestActionFillsTheDisk(t *testing.T) {
	if !onItsOwnDisks(t) {
		return
	}
	for _, c := range []struct {
		name, fill, says string
		scope            Scope
	}{
		{"a new file", "/dev/urandom > fill", "redo will lack fill", paths("a", "d", "fill")},
		{"an old file", "/dev/urandom >> log", "redo will lack log", paths("a", "d", "log")},
		{"contents that compress", "/dev/zero > fill", "removed fill", whole},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := smallWorld(t)
			before := w.fingerprint()
			w.act(c.scope, "echo 1 > a; rm -r d; ! cat "+c.fill)
			w.sh("! cat /dev/zero > ../../another-program")
			w.says(w.undo().String(), c.says)
			w.isAt(before, "after undo")
			w.sound()
		})
	}
	t.Run("a file that may be the user's", func(t *testing.T) {
		w := smallWorld(t)
		p := w.begin(whole, "killed")
		w.sh("echo 1 > a; ! cat /dev/urandom > fill")
		p.claim.abandon()
		w.undo("fill")
		w.undoWith(w.forced(), "fill")
		w.prints("wc -l < a; ls", "1000 a d fill log")
	})
	t.Run("a file that the user has edited since", func(t *testing.T) {
		w := smallWorld(t)
		w.act(paths("fill"), "! cat /dev/urandom > fill")
		w.sh("truncate -s -10 fill")
		w.undoWith(w.forced(), "fill")
	})
	t.Run("a whole copy, whose original is gone", func(t *testing.T) {
		w := smallWorld(t)
		w.write("data", noise(1, 2<<20))
		w.act(paths("backup"), "cp data backup")
		w.sh("rm data; head -c 2000000 /dev/zero > other")
		w.undoWith(w.forced(), "backup")
	})
	t.Run("the snapshot fills it", func(t *testing.T) {
		w := smallWorld(t)
		w.write("big", noise(1, 4<<20))
		free := disk.Free(w.root)
		w.store.Warm(t.Context(), w.place)
		if _, err := w.store.Begin(t.Context(), w.place, whole, Intent{}, nil); !errors.Is(err, syscall.ENOSPC) || disk.Free(w.root) < free-100_000 {
			t.Fatal(err, free, disk.Free(w.root))
		}
	})
}

func TestLargeFilesAreCloned(t *testing.T) {
	needs(t, "mkfs.xfs", "mount")
	if !onItsOwnDisks(t) {
		return
	}
	root, image := realPath(t.TempDir()), t.TempDir()+"/image"
	if out, err := exec.Command("sh", "-ec", `truncate -s 320M "$0"; mkfs.xfs -qm reflink=1 "$0"; mount -o loop "$0" "$1"`, image, root).CombinedOutput(); err != nil {
		t.Skipf("%v\n%s", err, out)
	}
	t.Cleanup(func() { _ = syscall.Unmount(root, syscall.MNT_DETACH) })
	w := worldAt(t, root)
	w.must(os.MkdirAll(w.ws, 0o755))
	w.write("big", noise(1, 20<<20))
	w.sh("sync -f .")
	free := disk.Free(root)
	w.act(whole, "true")
	if used := free - disk.Free(root); used > 10<<20 {
		t.Errorf("the snapshot took %d bytes of the disk", used)
	}
	w.roundTrip(whole, "echo edit | dd of=big bs=1 seek=5000000 conv=notrunc")
	w.roundTrip(paths("big"), "rm big")
	w.sound()
}
