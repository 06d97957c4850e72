package jail

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"sync"
	"syscall"
)

const (
	sealed   = attrReadOnly | attrNoSUID | attrNoDev
	tempName = "belay-confined"
	// scratch is where layers and stand-ins are made, in memory. The new /dev covers it.
	scratch = "/dev/pts"
)

// A view is the file system as the command sees it.
type view struct {
	writable []string // for Landlock
	temp     string   // the private temporary directory
	tmpLayer *os.Root // what was written to /tmp
}

// build takes copies of what must stay writable, seals everything, and mounts the copies on top.
func (v *view) build(plan Plan) error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("making mounts private", err)
	}
	if err := mount("tmpfs", scratch, syscall.MS_NODEV, "mode=700"); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(scratch+"/directory", 0), os.WriteFile(scratch+"/file", nil, 0o444)); err != nil {
		return err
	}
	v.temp = "/dev/shm"
	trees, errs := make([]tree, len(plan)), make([]error, len(plan))
	var slow sync.WaitGroup
	for i, s := range plan {
		take := func() { trees[i], errs[i] = v.source(s, scratch+"/"+strconv.Itoa(i)) }
		if s.Op == Shadow {
			slow.Go(take)
		} else {
			take()
		}
	}
	slow.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := setAttributes(atFDCWD, "/", attrReadOnly|attrNoSUID, atRecursive); err != nil {
		return err
	}
	if err := v.system(); err != nil {
		return err
	}
	for i, s := range plan {
		// What has vanished since the plan was made needs no protection.
		if err := v.apply(s, trees[i]); err != nil && (s.Op == Writable || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// source copies what a step will mount, while that is still in reach. Zero means nothing.
func (v *view) source(s Step, spare string) (tree, error) {
	switch s.Op {
	case Writable:
		return clone(s.Path, attrNoSUID|attrNoDev)
	case Replace:
		if err := os.WriteFile(spare, []byte(s.Arg), 0o400); err != nil {
			return 0, err
		}
		return clone(spare, sealed)
	case Hide:
		if info, err := os.Stat(s.Path); err == nil && info.IsDir() {
			return clone(scratch+"/directory", sealed)
		}
		return clone(scratch+"/file", sealed)
	case Shadow:
		// Not every file system can carry a layer, or lie under one. Then the path stays read-only.
		merged := spare + "/merged"
		if os.MkdirAll(merged, 0o700) == nil && (s.Arg != "" && overlay(s.Path, s.Arg, merged) == nil || overlay(s.Path, spare, merged) == nil) {
			if s.Path == "/tmp" {
				v.adoptTmp(merged, spare+"/upper")
			}
			return clone(merged, 0)
		}
	}
	return 0, nil
}

// overlay mounts lower on at, with the writes kept in layer. Sockets and pipes in lower lead nowhere through it.
func overlay(lower, layer, at string) error {
	_, _ = os.Mkdir(layer+"/upper", 0o700), os.Mkdir(layer+"/work", 0o700)
	// "volatile" spares a sync of the whole disk at every exit, and leaves this mark against a second mount.
	mark := layer + "/work/work/incompat/volatile"
	_, _ = syscall.Unlink(mark+"/dirty"), syscall.Rmdir(mark)
	options := "userxattr,volatile"
	for _, dir := range [][2]string{{"lowerdir", lower}, {"upperdir", layer + "/upper"}, {"workdir", layer + "/work"}} {
		// Descriptors, since a comma or a colon in a path would be read as syntax.
		fd, err := syscall.Open(dir[1], oPath|syscall.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer syscall.Close(fd)
		options += "," + dir[0] + "=/proc/self/fd/" + strconv.Itoa(fd)
	}
	return mount("overlay", at, syscall.MS_NODEV, options)
}

func (v *view) adoptTmp(merged, upper string) {
	v.tmpLayer, _ = os.OpenRoot(upper)
	if syscall.Chmod(merged, 0o1777) == nil && os.Mkdir(merged+"/"+tempName, 0o700) == nil && syscall.Chmod(merged+"/"+tempName, 0o1777) == nil {
		v.temp = "/tmp/" + tempName
	}
}

func (v *view) apply(s Step, t tree) (err error) {
	switch s.Op {
	case ReadOnly:
		t, err = clone(s.Path, sealed)
	case Pin:
		t, err = clone(s.Path, 0)
	case Clear:
		return mount("tmpfs", s.Path, syscall.MS_NODEV, "mode=755")
	case Writable:
		err = os.MkdirAll(s.Path, 0o755) // under a cleared directory, or the new /dev/shm
	}
	if err != nil || t == 0 {
		return err
	}
	if err = t.attach(s.Path); err == nil && (s.Op == Writable || s.Op == Shadow) {
		v.writable = append(v.writable, s.Path)
	}
	return err
}

// system mounts a /proc that shows only the command's processes, and a /dev with no disk and nobody else's terminal.
func (v *view) system() error {
	devices := map[string]tree{}
	for _, name := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"} {
		if t, err := clone(name, 0); err == nil {
			devices[name] = t
		}
	}
	err := errors.Join(
		setAttributes(atFDCWD, "/", attrNoDev, atRecursive),
		// Read-only, since root needs no capability to write to /proc/sys.
		mount("proc", "/proc", syscall.MS_RDONLY|syscall.MS_NODEV|syscall.MS_NOEXEC, ""),
		mount("tmpfs", "/dev", syscall.MS_NODEV, "mode=755"),
	)
	if err != nil {
		return err
	}
	for name, t := range devices {
		err = errors.Join(err, syscall.Mknod(name, syscall.S_IFREG, 0), t.attach(name))
	}
	for name, to := range map[string]string{"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx"} {
		err = errors.Join(err, os.Symlink(to, "/dev/"+name))
	}
	v.writable = append(v.writable, "/dev")
	return errors.Join(err,
		os.Mkdir("/dev/pts", 0o755), mount("devpts", "/dev/pts", syscall.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620"),
		os.Mkdir("/dev/shm", 0o755), mount("tmpfs", "/dev/shm", syscall.MS_NODEV, "mode=1777"),
		setAttributes(atFDCWD, "/dev", attrReadOnly, 0),
	)
}

// discarded names some files that the command wrote to /tmp by name, where a later command may look for them.
func (v *view) discarded() []string {
	if v.tmpLayer == nil {
		return nil
	}
	var paths []string
	_ = fs.WalkDir(v.tmpLayer.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		kind, _, _ := cut(path, '_') // every JVM writes to hsperfdata_USER
		switch {
		case len(paths) == maxDiscarded:
			return fs.SkipAll
		case err != nil, path == tempName, entry.IsDir() && kind == "hsperfdata":
			return fs.SkipDir
		case entry.Type().IsRegular():
			paths = append(paths, "/tmp/"+path)
		}
		return nil
	})
	return paths
}
