//go:build linux

package remote_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/remote"
	"belay/internal/remote/sshtest"
)

type keyring struct {
	sync.Map
	missing error
}

func (k *keyring) CheckKeyring() error { return k.missing }

func (k *keyring) Get(name string) (string, error) {
	value, _ := k.Load(name)
	secret, _ := value.(string)
	return secret, nil
}

func (k *keyring) SetKeyringOnly(name, value string) error {
	k.Store(name, value)
	return nil
}

func (k *keyring) Delete(name string) error {
	k.Map.Delete(name)
	return nil
}

func TestOneLoginServesEverything(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Auth: "password"})
	o, user, vault := options(s), answering("wrong", s.Password, "yes"), &keyring{}
	o.Ask, o.Vault = user, vault
	h := dial(t, o)
	wantOutput(t, h, "id -un", s.User)
	wantOutput(t, dial(t, o), "echo second", "second")
	argv := h.TerminalArgv(`test -t 0 && echo "it's a terminal"`)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = h.TerminalEnv()
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), "it's a terminal") {
		t.Errorf("the terminal printed %q: %v", out, err)
	}
	if asked := user.wasAsked(t, "password", "password", "keyring"); !asked[0].Secret || s.Connections() != 1 {
		t.Errorf("%d connections, after %+v", s.Connections(), asked)
	}

	s.Cut()
	eventually(t, "a new link", func() bool { return h.Ping(t.Context()) == nil })
	user.wasAsked(t, "password", "password", "keyring")
	later := remote.Options{Home: s.Dir + "/later", Env: s.Env(), Vault: vault}
	wantOutput(t, dial(t, later), "echo from the keyring", "from the keyring")

	if strings.Contains(fmt.Sprint(argv, cmd.Env), s.Password) {
		t.Error("the password is in ssh's arguments or environment")
	}
	check(t, filepath.WalkDir(s.Dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && strings.Contains(text(t, path), s.Password) {
			t.Errorf("%s holds the password", path)
		}
		return err
	}))
}

func TestPasswordWithNobodyThere(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Auth: "password"})
	o := options(s)
	if _, err := tryDial(t, o); !errors.Is(err, event.ErrNobody) {
		t.Fatal(err)
	}
	o.Password = "wrong"
	_, err := tryDial(t, o)
	wantError(t, err, "not accepted")
	o.Password = s.Password
	wantOutput(t, dial(t, o), "id -un", s.User)
}

type absent struct {
	event.Nobody
	asked func()
}

func (a absent) Ask(ctx context.Context, _ event.Question) (string, error) {
	a.asked()
	<-ctx.Done()
	return "", ctx.Err()
}

func TestCancellingALogin(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{UnknownHost: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := options(s)
	o.Ask = absent{asked: cancel}
	if _, err := remote.Dial(ctx, remote.Target{Name: sshtest.Alias}, o); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestPassphraseAndSecondFactorAreAskedOnce(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Auth: "publickey,keyboard-interactive", Passphrase: "open sesame"})
	o, user := options(s), answering("open sesame", s.Password)
	o.Ask, o.Vault = user, &keyring{missing: errors.ErrUnsupported} // so there is no offer to remember anything
	h := dial(t, o)
	check(t, h.FS().WriteFile(t.Context(), s.Home+"/big", strings.NewReader(strings.Repeat("x", 1<<20))))
	wantOutput(t, h, "wc -c <big", "1048576")
	user.wasAsked(t, "passphrase", "Password")
}

func TestHostKeys(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{UnknownHost: true})
	o := options(s)
	_, err := tryDial(t, o)
	wantError(t, err, "is not known")
	o.Ask = answering("no")
	if _, err = tryDial(t, o); err == nil || text(t, s.KnownHosts) != "" {
		t.Fatalf("after a no: %v, and known_hosts is %q", err, text(t, s.KnownHosts))
	}
	user := answering("yes")
	o.Ask = user
	dial(t, o)
	user.wasAsked(t, "SHA256:")
	if key := strings.Fields(text(t, s.Dir+"/host_key.pub"))[1]; !strings.Contains(text(t, s.KnownHosts), key) {
		t.Fatal("the key was not written")
	}

	other := fmt.Sprintf("[127.0.0.1]:%d %s", s.Port, text(t, s.KeyPath+".pub"))
	check(t, os.WriteFile(s.KnownHosts, []byte(other), 0o600))
	for _, strictness := range []string{"ask", "no"} {
		check(t, s.Configure("StrictHostKeyChecking "+strictness))
		user = answering("yes")
		_, err = tryDial(t, remote.Options{Home: s.Dir + "/" + strictness, Env: s.Env(), Ask: user})
		wantError(t, err, "has changed")
		user.wasAsked(t)
	}
}

func TestJumpHostThroughIncludeAndMatch(t *testing.T) {
	t.Parallel()
	jump := sshtest.Start(t, sshtest.Options{Auth: "password"})
	s := sshtest.Start(t, sshtest.Options{Auth: "password"})
	included := jump.Stanza("bastion") + "Match originalhost " + sshtest.Alias + "\n ProxyJump bastion\n"
	check(t, os.WriteFile(s.Dir+"/included", []byte(included), 0o600))
	check(t, s.Configure("Include "+s.Dir+"/included"))
	o, user := options(s), answering(jump.Password, s.Password)
	o.Ask = user
	h := dial(t, o)
	wantOutput(t, h, "pwd", s.Home)
	if user.wasAsked(t, "password", "password"); jump.Connections() != 1 {
		t.Errorf("%d connections to the jump host", jump.Connections())
	}
}

func TestProxyCommandAndAgent(t *testing.T) {
	t.Parallel()
	jump, s := sshtest.Start(t, sshtest.Options{}), sshtest.Start(t, sshtest.Options{})
	socket := s.Dir + "/agent"
	agent := exec.Command("ssh-agent", "-D", "-a", socket)
	check(t, agent.Start())
	t.Cleanup(func() { _, _ = agent.Process.Kill(), agent.Wait() })
	eventually(t, "the agent takes the key", func() bool {
		add := exec.Command("ssh-add", s.KeyPath)
		add.Env = []string{"SSH_AUTH_SOCK=" + socket}
		return add.Run() == nil
	})
	check(t, os.Remove(s.KeyPath))
	check(t, s.Configure("IdentityAgent "+socket+"\nProxyCommand "+jump.SSH()+" -W %h:%p "+sshtest.Alias))
	if wantOutput(t, dial(t, options(s)), "pwd", s.Home); jump.Connections() != 1 {
		t.Errorf("%d connections through the proxy", jump.Connections())
	}
}

func TestTheUsersOwnMasterAndRemoteCommand(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{})
	check(t, s.Configure("ControlMaster auto\nControlPersist 600\nControlPath "+s.Dir+"/mine"))
	check(t, exec.Command(s.SSH(), sshtest.Alias, "true").Run())
	check(t, s.Configure("RemoteCommand echo hijacked\nRequestTTY force"))
	h := dial(t, options(s))
	wantOutput(t, h, "echo mine", "mine")
	check(t, h.Close())
	check(t, exec.Command(s.SSH(), "-O", "check", sshtest.Alias).Run())
}

func TestAddressAndKeyWithoutConfiguration(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Config: "PermitTTY no"})
	key := s.Dir + "/another key"
	check(t, os.Rename(s.KeyPath, key))
	target := remote.Target{Host: "127.0.0.1", User: s.User, Port: s.Port}
	_, err := tryTarget(t, target, options(s))
	wantError(t, err, "check the user name")
	target.KeyPath = key
	h, err := tryTarget(t, target, options(s))
	check(t, err)
	wantOutput(t, h, "id -un", s.User)
}

func TestANameIsNeverAnOption(t *testing.T) {
	t.Parallel()
	for _, target := range []remote.Target{
		{}, {Name: "-V"}, {Name: "a", Host: "-F/dev/null"}, {Name: "a", User: "-v"}, {Name: "a b"}, {Name: "a;b"}, {Name: "$(a)"},
		{Name: "a\nb"}, {Name: "a", Port: 70000}, {Name: "a", Mode: "telnet"}, {Name: "local", Host: "a"}, {Name: strings.Repeat("a", 300)},
		{Mode: remote.Docker, Container: "--help"}, {Mode: remote.Kubernetes, Pod: "a", Namespace: "-x"}, {Mode: remote.Sandbox, Image: "--help"},
	} {
		// With no PATH, a target that got through would fail for want of a client.
		if _, err := tryTarget(t, target, remote.Options{Env: []string{}}); !hint.IsUsage(err) {
			t.Errorf("%+v: %v", target, err)
		}
	}
}
