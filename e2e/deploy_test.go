package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/e2e/rig"
	"belay/internal/remote/sshtest"
)

// asContainer gives the entry point its own /etc, /run, accounts and processes, and an sshd on
// loopback. Nothing of the machine's is changed, and all that it starts ends with it.
const asContainer = `set -e
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs none /var/log
cp -a /etc /run/etc
mount --bind /run/etc /etc
printf 'root:x:0:0::%s:/bin/sh\nsshd:x:54320:65534::/run/sshd:/bin/false\n' "$HOME" > /etc/passwd
printf 'root:*:20000::::::\nsshd:*:20000::::::\n' > /etc/shadow
printf 'ListenAddress 127.0.0.1:%s\nUsePAM yes\n' "$0" > /etc/ssh/sshd_config
exec "$@"`

type container struct {
	*rig.Service
	sshPort string
}

func startContainer(w *rig.World, env ...string) container {
	unshare := rig.Need(w.T, "unshare")
	rig.Need(w.T, "/usr/sbin/sshd")
	isolate := []string{unshare, "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Getuid() != 0 || exec.Command(unshare, append(isolate[1:], "true")...).Run() != nil {
		w.T.Skip("the entry point runs only as root, in namespaces of its own")
	}
	entrypoint, err := os.ReadFile("../deploy/entrypoint")
	if err != nil {
		w.T.Fatal(err)
	}
	w.Write("entrypoint", string(entrypoint))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.T.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	cmd := w.Command()
	cmd.Path, cmd.Env = unshare, append(cmd.Env, env...)
	cmd.Args = append(isolate, "sh", "-c", asContainer, port, "sh", w.Path("entrypoint"), "--host", "127.0.0.1", "--port", "0")
	return container{w.ServeWith(cmd), port}
}

// login reports whether root gets in with a password or a key.
func (c container) login(password string, options ...string) bool {
	rig.Until(func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+c.sshPort)
		return err == nil && conn.Close() == nil
	})
	c.Write("askpass", "#!/bin/sh\necho '"+password+"'\n")
	_ = os.Chmod(c.Path("askpass"), 0o700)
	ssh := exec.Command("ssh", append(options, "-F", "none", "-p", c.sshPort, "-o", "IdentitiesOnly=yes", "-o", "IdentityFile="+c.Path("none"),
		"-o", "UserKnownHostsFile="+c.Path("known"), "-o", "HostKeyAlias=container", "-o", "StrictHostKeyChecking=accept-new",
		"-o", "NumberOfPasswordPrompts=1", "root@127.0.0.1", "env")...)
	ssh.Env = []string{"SSH_ASKPASS=" + c.Path("askpass"), "SSH_ASKPASS_REQUIRE=force"}
	out, _ := ssh.CombinedOutput()
	c.T.Logf("ssh: %s", out)
	rig.Lacks(c.T, string(out), "API_KEY", "SSH_PASSWORD", "HAS CHANGED")
	return strings.Contains(string(out), "USER=root")
}

func TestTheImagesEntryPoint(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	c := startContainer(w)
	rig.Has(t, c.Printed(), "sshd is off")
	send(c.Service, "run: touch ../unattended").Want(t, state, "completed")
	w.Want("~/unattended", "")

	c = startContainer(w, "SSH_HOST=localhost", "SSH_PASSWORD=a pass:word", "AGENT_AUTO_APPROVE=false")
	rig.Has(t, c.Printed(), "acting on local")
	send(c.Service, "run: touch ../attended").Want(t, state, "input-required")
	if !c.login("a pass:word") || c.login("another") {
		t.Fatal("the password, and only that, should let root in")
	}

	if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", w.Path("key")).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	far := server(w, sshtest.Options{Auth: "password"})
	c = startContainer(w, "SSH_AUTHORIZED_KEYS="+w.Read("key.pub"),
		"SSH_HOST="+sshtest.Alias, fmt.Sprint("SSH_PORT=", far.Port), "SSH_USER="+far.User, "SSH_PASSWORD="+far.Password)
	send(c.Service, "run: touch there").Want(t, state, "input-required")
	if !c.login("", "-i", w.Path("key")) || c.login(far.Password) {
		t.Fatal("the key should let root in, and another machine's password should not")
	}
}
