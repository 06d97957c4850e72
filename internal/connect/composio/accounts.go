package composio

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"belay/internal/hint"
)

const (
	pollEvery   = time.Second
	linkTimeout = 10 * time.Minute
)

// An Account is a connection to an app.
type Account struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Reason  string `json:"status_reason,omitempty"`
	Off     bool   `json:"is_disabled,omitempty"`
	Toolkit struct {
		Slug string `json:"slug"`
	} `json:"toolkit"`
}

// Active reports whether the account can be used.
func (a Account) Active() bool { return a.Status == "ACTIVE" && !a.Off }

// Pending reports whether its link has yet to be followed.
func (a Account) Pending() bool { return a.Status == "INITIALIZING" || a.Status == "INITIATED" }

// Lapsed explains why an account that is not active cannot be used.
func (a Account) Lapsed(app string) error {
	state := cmp.Or(map[string]string{"EXPIRED": "has expired", "FAILED": "failed", "REVOKED": "was revoked"}[a.Status], "is not active")
	if a.Reason != "" {
		state += " (" + a.Reason + ")"
	}
	return hint.Errorf("belay apps connect "+app+" connects it again", "the connection to %s %s", app, state)
}

// Accounts lists the user's accounts, newest first.
func (c Client) Accounts(ctx context.Context) ([]Account, error) {
	return list[Account](ctx, c, "/connected_accounts", url.Values{"user_ids": {c.user()}, "order_by": {"created_at"}, "order_direction": {"desc"}})
}

func (c Client) account(ctx context.Context, id string) (a Account, err error) {
	err = c.do(ctx, http.MethodGet, "/connected_accounts/"+url.PathEscape(id), nil, &a)
	return a, err
}

// Disconnect deletes an account.
func (c Client) Disconnect(ctx context.Context, a Account) error {
	return c.do(ctx, http.MethodDelete, "/connected_accounts/"+url.PathEscape(a.ID), nil, &struct{}{})
}

// Connect gives show the link at which the user signs in to an app, and waits until they have.
func (c Client) Connect(ctx context.Context, app Toolkit, show func(link string)) error {
	config, err := c.authConfig(ctx, app)
	if err != nil {
		return err
	}
	var link struct {
		URL     string `json:"redirect_url"`
		Account string `json:"connected_account_id"`
	}
	if err := c.do(ctx, http.MethodPost, "/connected_accounts/link", map[string]string{"auth_config_id": config, "user_id": c.user()}, &link); err != nil {
		return err
	}
	show(link.URL)
	ctx, cancel := context.WithTimeout(ctx, linkTimeout)
	defer cancel()
	for failures := 0; ; {
		switch a, err := c.account(ctx, link.Account); {
		case err != nil && failures >= 3:
			return err
		case err != nil:
			failures++
		case a.Active():
			return nil
		case !a.Pending():
			return a.Lapsed(app.Slug)
		default:
			failures = 0
		}
		select {
		case <-ctx.Done():
			return hint.Errorf("belay apps connect "+app.Slug+" makes a new one", "the link was not followed: %w", ctx.Err())
		case <-time.After(pollEvery << failures):
		}
	}
}

// authConfig finds the project's way of signing in to an app, or makes one.
func (c Client) authConfig(ctx context.Context, app Toolkit) (string, error) {
	type config struct{ ID, Status string }
	configs, err := list[config](ctx, c, "/auth_configs", url.Values{"toolkit_slug": {app.Slug}})
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(configs, func(c config) bool { return c.Status != "DISABLED" }); i >= 0 {
		return configs[i].ID, nil
	}
	kind := map[string]string{"type": "use_composio_managed_auth"}
	if len(app.Managed) == 0 {
		// The link's page asks for a key, but OAuth needs a client of the user's own.
		i := slices.IndexFunc(app.Schemes, func(s string) bool { return !strings.Contains(s, "OAUTH") })
		if i < 0 {
			return "", hint.Errorf("make an auth config for it in Composio's dashboard, and connect again", "%s needs an OAuth client of your own", app.Slug)
		}
		kind = map[string]string{"type": "use_custom_auth", "authScheme": app.Schemes[i]}
	}
	var made struct {
		Config config `json:"auth_config"`
	}
	if err := c.do(ctx, http.MethodPost, "/auth_configs", map[string]any{"toolkit": map[string]string{"slug": app.Slug}, "auth_config": kind}, &made); err != nil {
		return "", fmt.Errorf("cannot set up %s: %w", app.Slug, err)
	}
	return made.Config.ID, nil
}
