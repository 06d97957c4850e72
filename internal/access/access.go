// Package access decides who may use a belay that listens on a port. A token is compared in
// constant time, wrong ones are answered ever more slowly, and no other web site can make a
// browser act for it.
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Options say who is let in, and under which names.
type Options struct {
	Token string // with none, nobody is let in
	// Hosts are the names that the server goes by, beside localhost and any IP address. "*" is every name.
	Hosts []string
	// URL, if set, is the server's public address. Its name is allowed, and so are its pages,
	// even behind a proxy that rewrites the Host header.
	URL string
}

// A Guard checks requests. It is safe for concurrent use.
type Guard struct {
	digest  [sha256.Size]byte
	locked  bool
	pass    string // the cookie's value: it tells nothing of the token, and ends with the process
	hosts   []string
	public  string // the host and port of Options.URL
	guesses guesses
}

// NewToken makes a token that cannot be guessed.
func NewToken() string { return strings.ToLower(rand.Text()) }

// New returns a Guard.
func New(o Options) *Guard {
	g := &Guard{digest: sha256.Sum256([]byte(o.Token)), locked: o.Token == "", pass: NewToken(), hosts: []string{"localhost"}}
	for _, h := range o.Hosts {
		g.hosts = append(g.hosts, hostname(h))
	}
	if u, err := url.Parse(o.URL); err == nil && u.Host != "" {
		g.public, g.hosts = authority(u), append(g.hosts, hostname(u.Host))
	}
	return g
}

// A Refusal is why a request was turned away.
type Refusal struct {
	Status int // 401, 403 or 429
	Reason string
}

// Headers sets the headers that belong to the refusal, for a caller that words the body itself.
func (f *Refusal) Headers(h http.Header) {
	switch f.Status {
	case http.StatusUnauthorized:
		h.Set("WWW-Authenticate", `Bearer realm="belay"`)
	case http.StatusTooManyRequests:
		h.Set("Retry-After", strconv.Itoa(int(longestWait.Seconds())))
	}
}

// Write answers with the refusal, as plain text.
func (f *Refusal) Write(w http.ResponseWriter) {
	f.Headers(w.Header())
	http.Error(w, f.Reason, f.Status)
}

// Site checks Host and Origin alone, for routes that are public.
func (g *Guard) Site(r *http.Request) *Refusal {
	name := hostname(r.Host)
	// An address cannot be rebound as a name can.
	if _, err := netip.ParseAddr(name); err != nil && !slices.Contains(g.hosts, name) && !slices.Contains(g.hosts, "*") {
		return &Refusal{http.StatusForbidden, "belay does not go by the name " + strconv.Quote(name) + ": use the address that it printed"}
	}
	origin := r.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	if u, err := url.Parse(origin); err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && r.TLS == nil) {
		if from := authority(u); from == g.public || from == authority(&url.URL{Scheme: u.Scheme, Host: r.Host}) {
			return nil
		}
	}
	return &Refusal{http.StatusForbidden, "belay takes no requests from the pages of other sites"}
}

// Check checks the site, and then the cookie or else a bearer token. It returns nil to let a request in.
func (g *Guard) Check(r *http.Request) *Refusal {
	if refusal := g.Site(r); refusal != nil {
		return refusal
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.Token(r, strings.TrimSpace(token))
	}
	// To SameSite, another port of this host is the same site.
	if from := r.Header.Get("Sec-Fetch-Site"); from == "" || from == "same-origin" || from == "none" {
		for _, c := range r.CookiesNamed(cookieName(r)) {
			if subtle.ConstantTimeCompare([]byte(c.Value), []byte(g.pass)) == 1 {
				return nil
			}
		}
	}
	return g.Token(r, "")
}

// Token checks the site, and a token that came with r in some other way than Check knows.
func (g *Guard) Token(r *http.Request, token string) *Refusal {
	if refusal := g.Site(r); refusal != nil {
		return refusal
	}
	if token == "" {
		return &Refusal{http.StatusUnauthorized, "this needs the token: send it as Authorization: Bearer TOKEN"}
	}
	digest := sha256.Sum256([]byte(token))
	right := subtle.ConstantTimeCompare(digest[:], g.digest[:]) == 1 && !g.locked
	switch {
	case !g.guesses.await(r.Context(), r.RemoteAddr, right):
		return &Refusal{http.StatusTooManyRequests, "too many wrong tokens came from this address: wait a little"}
	case !right:
		return &Refusal{http.StatusUnauthorized, "the token is wrong"}
	}
	return nil
}

// Swap gives a browser the cookie in return for the token.
func (g *Guard) Swap(w http.ResponseWriter, r *http.Request, token string) *Refusal {
	if refusal := g.Token(r, token); refusal != nil {
		return refusal
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: g.pass, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
	return nil
}

// Require lets through to next only the requests that pass Check.
func (g *Guard) Require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal := g.Check(r); refusal != nil {
			refusal.Write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Loopback reports whether a server that listens on host is out of other machines' reach.
func Loopback(host string) bool {
	addr, err := netip.ParseAddr(hostname(host))
	return hostname(host) == "localhost" || err == nil && addr.IsLoopback()
}

// cookieName holds the port, since a browser keeps one set of cookies for all of a host's ports.
func cookieName(r *http.Request) string {
	return "belay" + (&url.URL{Host: r.Host}).Port()
}

func hostname(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

func authority(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return net.JoinHostPort(hostname(u.Host), port)
}
