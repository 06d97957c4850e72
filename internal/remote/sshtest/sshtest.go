//go:build unix

// Package sshtest starts the system's sshd on loopback for tests and benchmarks,
// with its own keys, configuration and home directory.
//
// As root, the server runs in a mount namespace that holds its one account, so
// the machine's own accounts are never touched. Otherwise it serves the current
// user, and what needs an account of its own is ErrUnavailable.
//
// A test that makes ssh ask something calls remote.Main first in its TestMain.
package sshtest

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/internal/plain"
)

// ErrUnavailable means that this machine cannot run such a server.
var ErrUnavailable = errors.New("sshtest: not available here")

// Alias is the server's name in the client configuration. Any name that starts with it works too.
const Alias = "testbox"

// Options shape a server. The zero value takes a key, and has SFTP.
type Options struct {
	Shell       string            // the login shell, where "ash" is busybox's; needs root
	Auth        string            // sshd's AuthenticationMethods: "password", "publickey,keyboard-interactive"; needs root
	Sudo        string            // "nopasswd" or "password"; needs root
	Programs    map[string]string // files of the machine's, each with the one that the server sees in its place; needs root
	Passphrase  string            // protects the client's key
	Banner      string            // shown before a login
	NoSFTP      bool              // leave the subsystem out
	UnknownHost bool              // leave the host key out of known_hosts
	Latency     time.Duration     // added to each round trip
	Config      string            // lines that go first in sshd_config
}

// A Server is a running sshd behind a Proxy.
type Server struct {
	*Proxy
	User, Password string
	Home           string // the user's, on the "remote" side
	Dir            string // holds everything; Close removes it
	KeyPath        string // the client's private key
	KnownHosts     string
	ClientConfig   string // what ssh reads in place of ~/.ssh/config
	UID            int

	sshd     *exec.Cmd
	isolated bool
}

// Start is Launch for a test, which it skips where the server is unavailable.
func Start(tb testing.TB, o Options) *Server {
	tb.Helper()
	s, err := Launch(o)
	if errors.Is(err, ErrUnavailable) {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Close)
	return s
}

// Launch starts a server.
func Launch(o Options) (*Server, error) {
	for _, program := range []string{sshdPath, "ssh", "ssh-keygen"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
	// Not under TMPDIR, which the server's account may be unable to enter.
	dir, err := os.MkdirTemp("/tmp", "sshtest")
	if err != nil {
		return nil, err
	}
	s := &Server{
		Dir: dir, Home: dir + "/home", Password: rand.Text(),
		KeyPath: dir + "/id", KnownHosts: dir + "/known_hosts", ClientConfig: dir + "/ssh_config",
	}
	for _, step := range []func(Options) error{s.makeAccount, s.makeKeys, s.listen, s.makeClient} {
		if err := step(o); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

const sshdPath = "/usr/sbin/sshd"

// Env puts first on PATH an ssh that reads only ClientConfig, since ssh itself ignores HOME.
func (s *Server) Env() []string {
	return []string{"PATH=" + s.Dir + "/bin:" + os.Getenv("PATH"), "SSH_AUTH_SOCK="}
}

// SSH is the path of the ssh that Env puts on PATH.
func (s *Server) SSH() string { return s.Dir + "/bin/ssh" }

// Configure puts lines at the top of ClientConfig, where they win.
func (s *Server) Configure(lines string) error {
	old, err := os.ReadFile(s.ClientConfig)
	if err != nil {
		return err
	}
	return os.WriteFile(s.ClientConfig, append([]byte(lines+"\n"), old...), 0o600)
}

// Stanza is the client configuration that reaches this server as pattern.
func (s *Server) Stanza(pattern string) string {
	return fmt.Sprintf("Host %s\n HostName 127.0.0.1\n Port %d\n User %s\n IdentityFile %s\n UserKnownHostsFile %s\n",
		pattern, s.Port, s.User, s.KeyPath, s.KnownHosts)
}

// WriteFile makes a file below Home that belongs to the user, with any missing directories.
func (s *Server) WriteFile(name, text string) error {
	file := filepath.Join(s.Home, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	err := os.WriteFile(file, []byte(text), 0o644)
	for ; err == nil && s.isolated && file != s.Home; file = filepath.Dir(file) {
		err = os.Chown(file, s.UID, s.UID)
	}
	return err
}

// Close stops the server. Cutting its connections also ends the clients' masters.
func (s *Server) Close() {
	if s.Proxy != nil {
		s.Proxy.Close()
	}
	if s.sshd != nil {
		_ = s.sshd.Process.Signal(syscall.SIGTERM)
		_ = s.sshd.Wait()
	}
	_ = os.RemoveAll(s.Dir)
}

func (s *Server) makeKeys(o Options) error {
	for file, passphrase := range map[string]string{s.Dir + "/host_key": "", s.KeyPath: o.Passphrase} {
		out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", file).CombinedOutput()
		if err != nil {
			return fmt.Errorf("ssh-keygen: %w: %s", err, out)
		}
	}
	return os.Chmod(s.KeyPath+".pub", 0o644)
}

// listen tries again if somebody takes the port first: sshd does not accept port 0.
func (s *Server) listen(o Options) error {
	var err error
	for range 5 {
		var l net.Listener
		if l, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		address := l.Addr().String()
		_ = l.Close()
		if err = s.runSSHD(o, address); err == nil {
			s.Proxy, err = NewProxy(address, o.Latency)
			return err
		}
	}
	return err
}

func (s *Server) runSSHD(o Options, address string) error {
	if err := s.write(map[string]string{"sshd_config": s.serverConfig(o, address), "banner": o.Banner}, 0o600); err != nil {
		return err
	}
	argv := s.isolate(o, sshdPath, "-D", "-e", "-f", s.Dir+"/sshd_config")
	cmd := exec.Command(argv[0], argv[1:]...)
	log, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Server listening") {
			s.sshd = cmd
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return nil
		}
		said = append(said, lines.Text())
	}
	return fmt.Errorf("sshd: %w: %s", cmd.Wait(), strings.Join(said, "; "))
}

func (s *Server) serverConfig(o Options, address string) string {
	lines := []string{
		o.Config, "ListenAddress " + address, "HostKey " + s.Dir + "/host_key", "PidFile none",
		"AuthorizedKeysFile " + s.KeyPath + ".pub", "StrictModes no", "AllowUsers " + s.User,
		"SetEnv HOME=" + s.Home, "PermitUserRC no", "PrintMotd no", "PrintLastLog no", "MaxStartups 200",
		"KexAlgorithms curve25519-sha256", // the default takes far more CPU
	}
	if o.Auth == "" {
		o.Auth = "publickey"
	}
	lines = append(lines, "AuthenticationMethods "+o.Auth)
	if strings.Contains(o.Auth, "keyboard-interactive") {
		lines = append(lines, "UsePAM yes")
	}
	if o.Banner != "" {
		lines = append(lines, "Banner "+s.Dir+"/banner")
	}
	if !o.NoSFTP {
		lines = append(lines, "Subsystem sftp internal-sftp")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s *Server) makeClient(o Options) error {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return err
	}
	key, err := os.ReadFile(s.Dir + "/host_key.pub")
	if err != nil {
		return err
	}
	known := "[127.0.0.1]:" + strconv.Itoa(s.Port) + " " + string(key)
	if o.UnknownHost {
		known = ""
	}
	return s.write(map[string]string{
		"known_hosts": known,
		"ssh_config": s.Stanza(Alias+"* 127.0.0.1") +
			"Host *\n IdentitiesOnly yes\n IdentityAgent none\n GlobalKnownHostsFile /dev/null\n",
		"bin/ssh": "#!/bin/sh\nexec " + plain.Quote(ssh, "-F", s.ClientConfig) + " \"$@\"\n",
	}, 0o700)
}

// write holds off forks, which would inherit a script's descriptor and make it "busy".
func (s *Server) write(files map[string]string, perm os.FileMode) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for name, text := range files {
		file := filepath.Join(s.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), perm)); err != nil {
			return err
		}
	}
	return nil
}
