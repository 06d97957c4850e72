//go:build linux || darwin

package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const noFollow = unix.O_NOFOLLOW | unix.O_NONBLOCK

func mkfifo(path string) error { return unix.Mkfifo(path, 0o600) }

// setMeta gives path the metadata of want, touching only what differs.
func setMeta(path string, want *Entry) error {
	var now Entry
	if err := lstat(path, &now); err != nil {
		return err
	}
	if now.Kind != want.Kind {
		return errReplaced
	}
	mode, disturbed := want.Mode, false
	if want.Lacks&Owner == 0 && (now.UID != want.UID || now.GID != want.GID) {
		disturbed = true // chown clears the set-id bits
		if unix.Lchown(path, int(want.UID), int(want.GID)) != nil {
			// A set-id bit must not pass to another owner.
			if now.UID != want.UID {
				mode &^= unix.S_ISUID
			}
			if unix.Lchown(path, -1, int(want.GID)) != nil && want.Kind == File {
				mode &^= unix.S_ISGID
			}
		}
	}
	var errs []error
	if want.Lacks&Xattrs == 0 {
		if have, err := readXattrs(path); err != nil || !slices.Equal(have, want.Xattrs) {
			disturbed = true
			if now.Kind != Symlink && now.Mode&0o600 != 0o600 {
				_ = unix.Chmod(path, now.Mode|0o600) // attributes need write permission
			}
			errs = append(errs, setXattrs(path, have, want.Xattrs))
		}
	}
	if want.Kind != Symlink && (disturbed || now.Mode != mode) {
		errs = append(errs, unix.Chmod(path, mode))
	}
	if now.MTime != want.MTime {
		errs = append(errs, setMTime(path, want.MTime))
	}
	return errors.Join(errs...)
}

func setMTime(path string, mtime int64) error {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return err
	}
	err := unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{st.Atim, unix.NsecToTimespec(mtime)}, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.EPERM) && int(st.Uid) != euid() {
		return nil // like the owner, the time of another's file comes back only where permitted
	}
	return err
}

func setXattrs(path string, have, want []Xattr) error {
	var errs []error
	note := func(name string, err error) {
		// The system sets these labels itself, and may allow nobody else to.
		if err != nil && name != "security.selinux" && !strings.HasPrefix(name, "com.apple.") {
			errs = append(errs, fmt.Errorf("attribute %s: %s", name, Reason(err)))
		}
	}
	for _, a := range have {
		if !slices.ContainsFunc(want, func(b Xattr) bool { return a.Name == b.Name }) {
			note(a.Name, unix.Lremovexattr(path, a.Name))
		}
	}
	// Backwards, because an ACL ("system.") may take away the permission that "user." needs.
	for _, a := range slices.Backward(want) {
		if !slices.Contains(have, a) {
			note(a.Name, unix.Lsetxattr(path, a.Name, []byte(a.Value), 0))
		}
	}
	return errors.Join(errs...)
}
