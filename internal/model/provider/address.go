package provider

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"belay/internal/hint"
)

// withScheme completes an address that was given as a bare host. Only one that
// cannot be on the internet is taken to be without TLS.
func withScheme(address string) string {
	if address == "" || strings.Contains(address, "://") {
		return address
	}
	if u, err := url.Parse("http://" + address); err == nil {
		ip := net.ParseIP(u.Hostname())
		if ip.IsLoopback() || ip.IsPrivate() || ip == nil && !strings.Contains(u.Hostname(), ".") {
			return u.String()
		}
	}
	return "https://" + address
}

// ollamaAddress reads OLLAMA_HOST as Ollama does: the scheme, host and port are each optional.
func ollamaAddress(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	if address == "ollama.com" {
		return "https://" + address
	}
	hostPort, path, _ := strings.Cut(address, "/")
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		host, port = strings.Trim(hostPort, "[]"), "11434"
	}
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	return strings.TrimSuffix("http://"+net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)+"/"+path, "/")
}

// checkAddress does not quote the address, which may hold a secret.
func checkAddress(address, from string) error {
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return hint.Usagef("give an address such as https://example.com/v1", "%s is not an http or https address", from)
	}
	return nil
}
