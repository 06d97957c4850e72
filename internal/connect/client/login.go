package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"belay/internal/connect/servers"
	"belay/internal/hint"
)

const loginTimeout = 5 * time.Minute

// Login signs in by OAuth: show gets the link for the user's browser. It says where the tokens are kept.
func Login(ctx context.Context, spec servers.Spec, o Options, show func(link string)) (where string, err error) {
	if spec.URL == "" {
		return "", hint.Usagef("give it its key with --env", "it is a command, and has no login")
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	l := o.Logins.of(spec)
	challenge, err := challengeOf(ctx, spec, o)
	if err == nil {
		err = l.load()
	}
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", spec.OAuth.CallbackPort))
	if err != nil {
		return "", hint.Errorf("free the port, or choose another callbackPort", "cannot wait for the browser: %w", err)
	}
	defer listener.Close()
	c := registration(spec.OAuth, "http://"+listener.Addr().String()+"/callback")
	c.ScopeFilter = func(found []string) []string { return union(found, l.grant.Scopes) }
	c.AuthorizationCodeFetcher = func(ctx context.Context, a *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		return awaitBrowser(ctx, listener, a.URL, show)
	}
	c.NewTokenSource = func(_ context.Context, c *oauth2.Config, t *oauth2.Token) (_ oauth2.TokenSource, err error) {
		l.grant = grant{ClientID: c.ClientID, ClientSecret: c.ClientSecret, TokenURL: c.Endpoint.TokenURL, Style: c.Endpoint.AuthStyle, Scopes: c.Scopes, Token: t}
		where, err = l.save()
		return oauth2.StaticTokenSource(t), err
	}
	handler, err := auth.NewAuthorizationCodeHandler(c)
	if err != nil {
		return "", err
	}
	endpoint, _ := url.Parse(spec.URL) // Expand has checked it
	err = handler.Authorize(ctx, &http.Request{URL: endpoint}, &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge, Body: http.NoBody})
	if err != nil {
		return "", hint.Errorf("try again; a service that registers no clients needs --client-id in belay mcp add", "the login failed: %w", err)
	}
	return where, nil
}

// challengeOf returns the headers with which the server refuses. One that refuses only calls gives none.
func challengeOf(ctx context.Context, spec servers.Spec, o Options) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	s, err := Open(ctx, spec, o)
	if err == nil {
		defer s.Close()
		_, err = s.Tools(ctx)
	}
	if r := s.web.refusal.Load(); r != nil && s.web.denied() {
		return r.Header, nil
	}
	return http.Header{}, err
}

func registration(given servers.OAuth, redirect string) *auth.AuthorizationCodeHandlerConfig {
	c := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirect, RequestRefreshToken: true, Client: &http.Client{Timeout: tokenTimeout}}
	c.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
		ClientName: "belay", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}}
	switch {
	case strings.HasPrefix(given.ClientID, "https://"):
		c.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: given.ClientID}
	case given.ClientID != "":
		c.PreregisteredClient = &oauthex.ClientCredentials{ClientID: given.ClientID}
		if given.ClientSecret != "" {
			c.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: given.ClientSecret}
		}
	}
	return c
}

// awaitBrowser waits for the redirect that carries the link's own state, and ignores any other.
func awaitBrowser(ctx context.Context, listener net.Listener, link string, show func(string)) (*auth.AuthorizationResult, error) {
	u, err := url.Parse(link)
	if err != nil {
		return nil, err
	}
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: tokenTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != u.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "You can close this page and go back to belay.\n")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends with Shutdown
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, farewell)
		defer cancel()
		_ = server.Shutdown(ctx) // a browser may keep an idle connection
	}()
	show(link)
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("no browser came back: %w", ctx.Err())
	case q := <-answers:
		if q.Get("code") == "" {
			return nil, errors.New(strings.TrimSpace("the service said no: " + q.Get("error") + " " + q.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: q.Get("code"), State: q.Get("state"), Iss: q.Get("iss")}, nil
	}
}
