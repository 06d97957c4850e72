package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/connect/composio"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/nearest"
	"belay/internal/plain"
)

// appsStart allows for apps with hundreds of tools.
const appsStart = 2 * time.Minute

// Apps are a user's apps at Composio.
type Apps struct {
	link *link
	api  composio.Client
}

// An App is one that is connected, or was.
type App struct {
	Name    string `json:"app"`
	Status  string `json:"status"`
	Tools   int    `json:"tools"`
	Problem string `json:"problem,omitempty"`
	account string
}

// openApps lists the apps in use that need no account, of which Composio keeps no record.
type openApps struct {
	Version int      `json:"version"`
	Apps    []string `json:"apps"`
}

// composio returns the link to Composio, or nil if there is no key.
func (h *Hub) composio(lookAgain bool) *link {
	h.mu.Lock()
	if h.composioKey == "" || lookAgain {
		h.composioKey = h.Key("COMPOSIO_API_KEY")
	}
	api := composio.Client{Key: h.composioKey, BaseURL: h.Config.Getenv("COMPOSIO_BASE_URL"), User: h.Config.Getenv("COMPOSIO_USER_ID")}
	h.mu.Unlock()
	if api.Key == "" {
		return nil
	}
	return h.share("composio", fmt.Sprintf("%#v", api), func(l *link) { l.backend, l.remedy = &Apps{l, api}, "belay apps" })
}

// Apps returns the user's apps, if there is a key.
func (h *Hub) Apps() (*Apps, error) {
	l := h.composio(true)
	if l == nil {
		return nil, hint.Usagef("set COMPOSIO_API_KEY, or run belay key composio; the key is in your project's settings at composio.dev", "apps need a Composio key")
	}
	return l.backend.(*Apps), nil
}

func (a *Apps) openPath() string { return filepath.Join(a.link.hub.Config.Home, "apps.json") }

func (a *Apps) setOpen(name string, used bool) (was bool, err error) {
	open := openApps{Version: formatVersion}
	if err := readStore(a.openPath(), &open); err != nil {
		return false, err
	}
	if was = slices.Contains(open.Apps, name); was == used {
		return was, nil
	}
	if open.Apps = slices.DeleteFunc(open.Apps, func(app string) bool { return app == name }); used {
		open.Apps = append(open.Apps, name)
	}
	return was, writeStore(a.openPath(), open)
}

// connected picks one account for each app: its newest that is active, or else its newest.
func (a *Apps) connected(ctx context.Context) (apps []App, err error) {
	var open openApps
	if err := readStore(a.openPath(), &open); err != nil {
		return nil, err
	}
	for _, name := range open.Apps {
		apps = append(apps, App{Name: name, Status: "active"})
	}
	accounts, err := a.api.Accounts(ctx)
	for _, active := range []bool{true, false} {
		for _, account := range accounts {
			app := App{Name: account.Toolkit.Slug, Status: strings.ToLower(account.Status), account: account.ID}
			if account.Active() != active || slices.ContainsFunc(apps, func(o App) bool { return o.Name == app.Name }) {
				continue
			}
			if !active {
				lapsed := account.Lapsed(app.Name)
				app.Problem = lapsed.Error() + ": " + hint.Of(lapsed)
			}
			apps = append(apps, app)
		}
	}
	slices.SortFunc(apps, func(a, b App) int { return cmp.Compare(a.Name, b.Name) })
	return apps, err
}

// survey fetches the apps and their tools, and publishes the tools.
func (a *Apps) survey(ctx context.Context) ([]App, error) {
	apps, err := a.connected(ctx)
	if err != nil {
		return nil, err
	}
	tools := make([][]composio.Tool, len(apps))
	var fetches errgroup.Group
	fetches.SetLimit(4)
	for i, app := range apps {
		if app.Problem == "" {
			fetches.Go(func() (err error) {
				tools[i], err = a.api.Tools(ctx, app.Name)
				return err
			})
		}
	}
	if err := fetches.Wait(); err != nil {
		return nil, err
	}
	c := &catalogue{}
	for i, app := range apps {
		if app.Problem != "" {
			c.Notes = append(c.Notes, app.Problem)
		}
		before := len(c.Tools)
		for _, t := range tools[i] {
			if !t.Deprecated {
				c.add(entry{Name: t.Slug, Description: t.Description, Schema: t.Schema, App: app.Name, Account: app.account})
			}
		}
		apps[i].Tools = len(c.Tools) - before
	}
	a.link.publish(c)
	return apps, nil
}

func (a *Apps) list(ctx context.Context) error {
	_, err := a.survey(ctx)
	return err
}

func (a *Apps) call(ctx context.Context, e entry, args json.RawMessage, _ event.Approver) (string, error) {
	return a.api.Execute(ctx, e.App, e.Account, e.Name, args)
}

func (a *Apps) close() {}

// List returns the apps that are connected, and brings their tools up to date.
func (a *Apps) List(ctx context.Context) ([]App, error) {
	ctx, cancel := context.WithTimeout(ctx, appsStart)
	defer cancel()
	apps, err := a.survey(ctx)
	return apps, a.link.hub.tidy(err)
}

// Search finds apps that can be connected.
func (a *Apps) Search(ctx context.Context, words string) ([]composio.Toolkit, error) {
	found, err := a.api.Toolkits(ctx, words)
	return found, a.link.hub.tidy(err)
}

func (a *Apps) toolkit(ctx context.Context, name string) (composio.Toolkit, error) {
	var slugs []string
	for _, words := range []string{name, ""} {
		found, err := a.Search(ctx, words)
		if err != nil {
			return composio.Toolkit{}, err
		}
		for _, t := range found {
			if strings.EqualFold(t.Slug, name) || strings.EqualFold(t.Name, name) {
				return t, nil
			}
			slugs = append(slugs, t.Slug)
		}
	}
	remedy := "belay apps search WORDS finds one"
	if near := nearest.Name(name, slugs); near != "" {
		remedy = fmt.Sprintf("did you mean %q?", near)
	}
	return composio.Toolkit{}, hint.Usagef(remedy, "Composio has no app called %q", name)
}

// Connect connects an app; show gets the link at which the user signs in.
func (a *Apps) Connect(ctx context.Context, name string, show func(link string)) (string, error) {
	t, err := a.toolkit(ctx, name)
	if err == nil && t.NoAuth {
		_, err = a.setOpen(t.Slug, true)
	} else if err == nil {
		err = a.api.Connect(ctx, t, show)
	}
	if err != nil {
		return "", a.link.hub.tidy(err)
	}
	text := t.Slug + " is connected"
	apps, err := a.List(ctx)
	if i := slices.IndexFunc(apps, func(app App) bool { return app.Name == t.Slug }); i >= 0 {
		text += ": " + plain.Count(apps[i].Tools, "tool")
	}
	return plain.Line(text), err
}

// Disconnect deletes the user's accounts for an app.
func (a *Apps) Disconnect(ctx context.Context, name string) error {
	found, err := a.setOpen(strings.ToLower(name), false)
	if err != nil {
		return err
	}
	accounts, err := a.api.Accounts(ctx)
	for _, account := range accounts {
		if err == nil && strings.EqualFold(account.Toolkit.Slug, name) {
			found, err = true, a.api.Disconnect(ctx, account)
		}
	}
	switch {
	case err != nil:
		return a.link.hub.tidy(err)
	case !found:
		return hint.Usagef("belay apps lists those that are", "%q is not connected", name)
	}
	_, err = a.List(ctx)
	return err
}
