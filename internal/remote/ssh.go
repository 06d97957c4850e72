package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/hint"
	"belay/internal/plain"
)

// Persist is how long an unused SSH connection stays up, so that the next belay needs no login.
const Persist = 60 * time.Second

// loginLimit is how long a shell may take to answer.
const loginLimit = 90 * time.Second

// An sshLink is the system's ssh with a control master of belay's own.
type sshLink struct {
	target  Target
	base    []string // the program and the options that every call has
	env     []string
	socket  string // "" where ssh cannot multiplex
	askpass *askpass
}

func newSSH(ctx context.Context, t Target, o Options) (*sshLink, error) {
	program, err := lookPath("ssh", o.Env)
	if err != nil {
		return nil, hint.Errorf("install the OpenSSH client", "cannot reach %s: %w", t.Name, err)
	}
	s := &sshLink{target: t, base: []string{program}, env: o.Env}
	if t.User != "" {
		s.base = append(s.base, "-l", t.User)
	}
	if t.Port != 0 {
		s.base = append(s.base, "-p", strconv.Itoa(t.Port))
	}
	if t.KeyPath != "" {
		s.base = append(s.base, "-i", t.KeyPath)
	}
	settings, err := s.settings(ctx)
	if err != nil {
		return nil, err
	}
	s.base = append(s.base, overrides(settings)...)
	dir, err := socketDir(o.Home)
	if err != nil {
		return nil, err
	}
	if multiplexes {
		// Named after all that ssh resolved: an alias that now leads elsewhere gets a new connection.
		sum := sha256.Sum256(fmt.Append(nil, settings, o.Home))
		s.socket = filepath.Join(dir, fmt.Sprintf("%x", sum[:8]))
	}
	if s.askpass, err = newAskpass(dir, newPrompter(t.Name, settings, o)); err != nil {
		return nil, err
	}
	s.env = slices.Concat(o.Env, s.askpass.environ(o.Env))
	return s, nil
}

// settings asks ssh what its configuration means for the target.
func (s *sshLink) settings(ctx context.Context) (map[string]string, error) {
	var out, said strings.Builder
	cmd := client(slices.Concat(s.base, []string{"-G", "--", s.target.Address()}), s.env)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &said, time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { killGroup(cmd) })()
	if _ = cmd.Wait(); !cmd.ProcessState.Success() {
		return nil, cmp.Or(ctx.Err(), explainSSH(s.target, said.String()))
	}
	settings := map[string]string{}
	for line := range strings.Lines(out.String()) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[key] = strings.TrimSpace(settings[key] + " " + value)
	}
	return settings, nil
}

// overrides are the settings that belay cannot leave to the user's configuration.
// One that older clients reject is passed only where the configuration has it.
func overrides(settings map[string]string) []string {
	args := []string{"-e", "none", "-o", "ServerAliveInterval=2", "-o", "ServerAliveCountMax=3"}
	for _, o := range []struct{ key, value string }{
		{"remotecommand", "none"}, {"sessiontype", "default"}, {"stdinnull", "no"}, {"forkafterauthentication", "no"},
	} {
		if set := settings[o.key]; set != "" && set != o.value {
			args = append(args, "-o", o.key+"="+o.value)
		}
	}
	if settings["stricthostkeychecking"] == "false" {
		args = append(args, "-o", "StrictHostKeyChecking=accept-new")
	}
	if settings["connecttimeout"] == "none" {
		args = append(args, "-o", "ConnectTimeout=20")
	}
	return args
}

// argv runs a remote command over the master, and starts one if lead is set and there is none.
func (s *sshLink) argv(lead bool, remote string, options ...string) []string {
	control := []string{"-o", "ControlMaster=no", "-S", "none"}
	if s.socket != "" {
		control[3] = strings.ReplaceAll(s.socket, "%", "%%")
		if lead {
			control[1] = "ControlMaster=auto"
			control = append(control, "-o", fmt.Sprintf("ControlPersist=%.0f", Persist.Seconds()))
		}
	}
	return slices.Concat(s.base, control, options, []string{"--", s.target.Address(), remote})
}

const noForwards = "-oClearAllForwardings=yes"

func (s *sshLink) shell() []string { return s.argv(false, "exec /bin/sh", "-T", noForwards) }

func (s *sshLink) terminal(script string) []string {
	return s.argv(true, plain.Quote("exec", "/bin/sh", "-c", script), "-tt", "-o", "LogLevel=ERROR")
}

func (s *sshLink) environ() []string { return s.env }

func (s *sshLink) close() { s.askpass.close() }

func (s *sshLink) explain(said string) error {
	return cmp.Or(s.askpass.failure(), explainSSH(s.target, said))
}

func (s *sshLink) masterIsUp() bool {
	conn, err := net.Dial("unix", s.socket)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func (s *sshLink) connect(ctx context.Context) (bool, error) {
	s.askpass.begin(nil)
	if s.socket == "" || s.masterIsUp() {
		return false, nil
	}
	// Another belay may be logging in at this moment.
	lock := flock.New(s.socket + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return false, err
	}
	defer closeAll(lock)
	if s.masterIsUp() {
		return true, nil
	}
	if err := s.startMaster(ctx); err != nil {
		return false, err
	}
	s.askpass.succeeded(ctx)
	return true, nil
}

// startMaster logs in with a session that ends at once. That session asks for a
// terminal because sshd turns off Nagle's algorithm only if a connection's first
// one does; with it on, an answer in several writes costs a second round trip.
func (s *sshLink) startMaster(ctx context.Context) error {
	attempt, giveUp := context.WithCancel(ctx)
	defer giveUp()
	s.askpass.begin(giveUp)
	// A file, since a jump host's ssh may keep its standard error for as long as the master lives.
	log, err := os.CreateTemp(filepath.Dir(s.socket), "log")
	if err != nil {
		return err
	}
	defer os.Remove(log.Name()) //nolint:errcheck // nothing to be done about it
	defer closeAll(log)
	cmd := client(s.argv(true, "exit", "-tt", noForwards), s.env)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for poll := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-poll:
			if s.masterIsUp() {
				return nil
			}
		case <-attempt.Done():
			killGroup(cmd)
			return cmp.Or(ctx.Err(), s.askpass.failure(), attempt.Err())
		case err := <-exited:
			// Without a master but with a login, each channel makes its own connection.
			if err == nil || s.masterIsUp() {
				return nil
			}
			said, _ := os.ReadFile(log.Name())
			return s.explain(string(said))
		}
	}
}

// socketDir is private, and short enough for a socket's path with ssh's temporary suffix.
func socketDir(home string) (string, error) {
	const room = 100 - len("/0123456789abcdef.0123456789abcdef")
	own := "belay-" + strconv.Itoa(os.Getuid())
	dir, err := filepath.Abs(filepath.Join(home, "run"))
	if err == nil && home != "" && len(dir) <= room && !strings.ContainsAny(dir, "$\"") && privateDir(dir) == nil {
		return dir, nil
	}
	if dir = filepath.Join(os.TempDir(), own); len(dir) > room && multiplexes {
		dir = filepath.Join("/tmp", own)
	}
	return dir, privateDir(dir)
}

func privateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || !private(info)) {
		return hint.Errorf("remove it, or set TMPDIR", "%s is open to other users, so it cannot hold a connection", dir)
	}
	return err
}

// explainSSH pairs the client's last words with a remedy.
func explainSSH(t Target, said string) error {
	if strings.Contains(said, "HOST IDENTIFICATION HAS CHANGED") || strings.Contains(said, "has changed and you have requested") {
		remedy := "if the server really was replaced, remove its old key with ssh-keygen -R"
		for line := range strings.Lines(said) {
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "ssh-keygen ") {
				remedy = "if the server really was replaced, run: " + plain.Line(line)
			}
		}
		return hint.Errorf(remedy, "the host key of %s has changed, so belay refused to connect", t.Name)
	}
	return clientError(t, said, "see whether \"ssh "+t.Address()+"\" works and reaches a POSIX shell", []remedy{
		{"Permission denied", "check the user name, and the key or password"},
		{"Could not resolve", "check the spelling; \"belay hosts\" lists the known targets"},
		{"Connection refused", "check the port, and that sshd runs there"},
		{"timed out", "check the network, and any VPN or jump host that it needs"},
		{"Host key verification failed", "connect once with ssh to check and accept the host key"},
	})
}

type remedy struct{ symptom, text string }

func clientError(t Target, said, fallback string, remedies []remedy) error {
	lines := strings.FieldsFunc(said, func(r rune) bool { return r == '\n' || r == '\r' })
	cause := errors.New(plain.Clip(plain.Line(strings.Join(lines[max(len(lines)-3, 0):], "; ")), 400))
	if len(lines) == 0 || strings.Contains(said, "mux_client_") {
		cause = errLost
	}
	if i := slices.IndexFunc(remedies, func(r remedy) bool { return strings.Contains(said, r.symptom) }); i >= 0 {
		fallback = remedies[i].text
	}
	return hint.Errorf(fallback, "cannot reach %s: %w", t.Name, cause)
}
