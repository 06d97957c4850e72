package client

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"belay/internal/config"
	"belay/internal/connect/servers"
	"belay/internal/guard"
	"belay/internal/hint"
)

const (
	loginFormat  = 1
	tokenTimeout = 30 * time.Second
)

// Logins keeps OAuth tokens, each for one server at one URL, and has them masked.
type Logins struct {
	Vault  *config.Vault
	Masker *guard.Masker
}

// A grant is what is kept of a login.
type grant struct {
	Version      int              `json:"version"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	Style        oauth2.AuthStyle `json:"auth_style"`
	Scopes       []string         `json:"scopes,omitempty"` // to ask for at the next login
	Token        *oauth2.Token    `json:"token"`
}

type login struct {
	Logins
	key string

	mu    sync.Mutex
	read  bool
	grant grant
}

func (l Logins) of(spec servers.Spec) *login {
	return &login{Logins: l, key: fmt.Sprintf("%s%.8x", keyPrefix(spec.Name), sha256.Sum256([]byte(spec.URL)))}
}

func keyPrefix(server string) string { return fmt.Sprintf("mcp %q ", server) }

// Forget deletes a server's tokens.
func (l Logins) Forget(server string) error {
	names, err := l.Vault.Names()
	for _, name := range names {
		if strings.HasPrefix(name, keyPrefix(server)) {
			err = errors.Join(err, l.Vault.Delete(name))
		}
	}
	return err
}

func (l *login) load() error {
	text, err := l.Vault.Get(l.key)
	l.grant = grant{}
	if text != "" && json.Unmarshal([]byte(text), &l.grant) != nil {
		l.grant = grant{}
	}
	if l.grant.Version > loginFormat {
		l.grant, err = grant{}, hint.Errorf("upgrade belay", "a newer belay stored its token")
	}
	l.read = err == nil
	l.mask()
	return err
}

func (l *login) save() (where string, err error) {
	l.mask()
	l.grant.Version = loginFormat
	data, _ := json.Marshal(l.grant) // strings and a time
	return l.Vault.Set(l.key, string(data))
}

func (l *login) mask() {
	if t := l.grant.Token; t != nil {
		l.Masker.Learn(map[string]string{"ACCESS_TOKEN": t.AccessToken, "REFRESH_TOKEN": t.RefreshToken, "CLIENT_SECRET": l.grant.ClientSecret})
	}
}

// token returns an access token, refreshed if need be, or "" if there is none.
func (l *login) token(ctx context.Context) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Another belay may have refreshed it, which spends the refresh token.
	if !l.read || l.grant.Token != nil && !l.grant.Token.Valid() {
		if err := l.load(); err != nil {
			return "", err
		}
	}
	g := &l.grant
	switch {
	case g.Token.Valid():
		return g.Token.AccessToken, nil
	case g.Token == nil || g.Token.RefreshToken == "":
		return "", nil
	}
	// Once asked for, the new token must be kept, even if the request that needed it is given up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tokenTimeout)
	defer cancel()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }})
	c := oauth2.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: g.Style}}
	fresh, err := c.TokenSource(ctx, g.Token).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusTooManyRequests {
		return "", nil // the server's 401 leads to a new login
	} else if err != nil {
		return "", fmt.Errorf("its token cannot be refreshed: %w", err)
	}
	g.Token = fresh
	_, err = l.save()
	return fresh.AccessToken, err
}

// refused prepares for the next request or login. This request is not sent again.
func (l *login) refused(response *http.Response) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sent := strings.TrimPrefix(response.Request.Header.Get("Authorization"), "Bearer ")
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	if response.StatusCode != http.StatusUnauthorized && len(challenges) == 0 || l.load() != nil || l.grant.Token == nil {
		return
	}
	if response.StatusCode == http.StatusUnauthorized && l.grant.Token.AccessToken == sent {
		l.grant.Token.Expiry = time.Unix(1, 0)
	}
	for _, c := range challenges {
		l.grant.Scopes = union(l.grant.Scopes, strings.Fields(c.Params["scope"]))
	}
	_, _ = l.save() // the refusal is the error to tell
}

func (l *login) refreshable() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.grant.Token != nil && l.grant.Token.RefreshToken != ""
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
