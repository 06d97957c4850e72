package box

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	Main(func() error {
		sh := exec.Command("bash", "-eux")
		sh.Stdin, sh.Stdout, sh.Stderr = os.Stdin, os.Stdout, os.Stderr
		return sh.Run()
	})
	m.Run()
}

// open makes a directory that anybody could write to, were it not for the box.
func open(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "box")
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestABoxChangesOnlyItsHome(t *testing.T) {
	if err := exec.Command("unshare", "-Urmpf", "--mount-proc", "true").Run(); err != nil {
		t.Skip("no user namespaces:", err)
	}
	lent, other, disk := open(t), open(t), open(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	t.Setenv("SOME_KEY", "secret")
	cmd, err := Command(t.Context(), Spec{ReadOnly: []string{lent}, Disk: disk})
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`
		no() { if ("$@"); then exit 1; fi; }
		test -d %[1]s
		no touch %[1]s/file
		no mount -o remount,rw,bind %[1]s
		no test -e %[2]s
		no bash -c ': </dev/tcp/127.0.0.1/%[3]d'
		no test -w /proc/sys/vm/swappiness
		no printenv SOME_KEY
		test "$(whoami)" = user
		grep -q %[4]s /proc/1/cmdline
		touch /tmp/scratch ~/made`, lent, other, listener.Addr().(*net.TCPAddr).Port, builder))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if _, err := os.Stat(filepath.Join(disk, "made")); err != nil {
		t.Error(err)
	}
}
