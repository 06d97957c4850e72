package cli

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/access"
	"belay/internal/config"
	"belay/internal/desk"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/remote"
	"belay/internal/service"
	"belay/internal/service/certs"
)

// serving is where and how "belay serve" listens.
type serving struct {
	host, port, key   string
	names             []string
	certFile, keyFile string
	noTLS             bool
	running, queue    int
	drain             time.Duration

	url     *url.URL // nil until it is known
	madeKey bool
	caFile  string
}

func (s *serving) declare(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.host, "host", "", "listen on `ADDRESS` (default 127.0.0.1, or all where AGENT_URL names another host)")
	f.StringVar(&s.port, "port", "", "listen on port `N` (default $PORT, else 443 as root, else 8443; 0 finds a free one)")
	f.StringVar(&s.key, "token", "", "ask for `TOKEN`, not for $API_KEY")
	f.StringArrayVar(&s.names, "allow-host", nil, "also go by the host name or address `NAME`")
	f.BoolVar(&s.noTLS, "no-tls", false, "speak plain HTTP, behind a proxy")
	f.StringVar(&s.certFile, "tls-cert", "", "use the certificate in `FILE`, not the local CA")
	f.StringVar(&s.keyFile, "tls-key", "", "its key is in `FILE`")
	f.IntVar(&s.running, "max-tasks", 0, "run `N` tasks at once (default 256, or 8 on another machine)")
	f.IntVar(&s.queue, "max-queue", service.DefaultLimits(remote.Target{}).Queue, "let `N` more tasks wait")
	f.DurationVar(&s.drain, "drain", 25*time.Second, "after SIGTERM, give tasks `TIME` to finish")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("no-tls", "tls-cert")
}

const mostTasks = 1_000_000

// settle fills in from the settings what the flags leave open.
func (s *serving) settle(c *config.Config) (err error) {
	if min(s.running, s.queue) < 0 || max(s.running, s.queue) > mostTasks || s.drain < 0 {
		return hint.Usagef("leave the flag out for the default", "--max-tasks and --max-queue go up to %d, and neither they nor --drain can be negative", mostTasks)
	}
	usual := "8443"
	if os.Geteuid() == 0 {
		usual = "443"
	}
	s.port = cmp.Or(s.port, c.Getenv("PORT"), usual)
	if _, err := strconv.ParseUint(s.port, 10, 16); err != nil {
		return hint.Usagef("set PORT or --port to a number from 0 to 65535", "%.40q is not a port", s.port)
	}
	if s.key = cmp.Or(config.CleanKey(s.key), c.Getenv("API_KEY")); s.key == "" {
		s.key, s.madeKey = access.NewToken(), true
	}
	public := false
	if given := c.Getenv("AGENT_URL"); given != "" {
		if s.url, err = url.Parse(given); err != nil || s.url.Hostname() == "" || s.url.User != nil || s.url.Scheme != "https" && s.url.Scheme != "http" {
			return hint.Usagef("write the address that callers use, with no password: https://NAME:PORT/", "AGENT_URL is not an HTTP address")
		}
		s.names, public = append(s.names, s.url.Hostname()), !access.Loopback(s.url.Host)
	}
	// Plain HTTP leaves this machine only if --host says so.
	if s.host = strings.Trim(s.host, "[]"); s.host == "" {
		if s.host = "127.0.0.1"; public && !s.noTLS {
			s.host = "0.0.0.0"
		}
	}
	if address, err := netip.ParseAddr(s.host); err != nil || !address.IsUnspecified() {
		s.names = append(s.names, s.host)
	}
	return nil
}

func (s *serving) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(s.host, s.port))
	if err != nil {
		return nil, hint.Errorf("choose another with PORT, --port or --host", "cannot listen: %w", err)
	}
	if s.url == nil {
		bound, name := listener.Addr().(*net.TCPAddr), s.host
		if name == "127.0.0.1" || bound.IP.IsUnspecified() {
			name = "localhost"
		}
		s.url = &url.URL{Scheme: "https", Host: net.JoinHostPort(name, strconv.Itoa(bound.Port)), Path: "/"}
		if s.noTLS {
			s.url.Scheme = "http"
		}
	}
	return listener, nil
}

// hosts are the names that requests may use. Other machines may know this one by any.
func (s *serving) hosts() []string {
	if access.Loopback(s.host) {
		return s.names
	}
	return []string{"*"}
}

// secure gives the server its certificate, and offers the local CA if that is in use.
func (s *serving) secure(server *http.Server, mux *http.ServeMux, home string) error {
	offer := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this service does not use belay's local CA", http.StatusNotFound)
	}
	switch {
	case s.noTLS:
	case s.certFile != "" || s.keyFile != "":
		files, err := certs.Load(s.certFile, s.keyFile)
		if err != nil {
			return err
		}
		server.TLSConfig = &tls.Config{GetCertificate: files.Certificate}
	default:
		ca, err := certs.Open(filepath.Join(home, "service"), s.names, logLine)
		if err != nil {
			return err
		}
		server.TLSConfig, s.caFile = &tls.Config{GetCertificate: ca.Certificate}, ca.Path
		offer = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/x-x509-ca-cert")
			_, _ = w.Write(ca.PEM)
		}
	}
	mux.HandleFunc("GET /ca.crt", offer)
	return nil
}

// hideKeys takes belay's keys, under any name, out of the environment that commands and shells
// inherit. The settings have read it already.
func (s *serving) hideKeys(app *desk.App) {
	secrets := append(app.Config.Secrets(), s.key)
	app.Masker = guard.NewMasker(secrets...)
	names := append(config.OwnSecretNames(), app.Config.Model.APIKeyEnv)
	for _, pair := range os.Environ() {
		// A short value, such as a local server's dummy key, may be another variable's by chance.
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(names, name) || len(value) >= 12 && slices.Contains(secrets, value) {
			_ = os.Unsetenv(name)
		}
	}
}

func (s *serving) announce(bound net.Addr, target string) {
	if s.noTLS && !access.Loopback(s.host) {
		logLine("other machines can reach this port, and without TLS the key crosses the network in the clear")
	}
	text := ""
	if s.madeKey {
		text += "API key: " + s.key + "\n(it lasts until belay stops; set API_KEY to choose your own)\n"
	}
	if s.caFile != "" {
		text += "CA certificate: " + s.caFile + "\n"
	}
	fmt.Printf("%sbelay is at %s (listening on %s, acting on %s)\n", text, s.url, bound, target)
}
