package desk

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/model/provider"
	"belay/internal/nearest"
	"belay/internal/plain"
)

// Key finds an API key by its variable's name, and has it masked from then on.
func (a *App) Key(name string) string {
	key := a.Config.Key(name)
	if entered, ok := a.entered.Load(name); ok {
		key = entered.(string)
	}
	a.Masker.Learn(map[string]string{"API_KEY": key})
	return key
}

// getenv lets a key that was typed in beat a variable, which may hold the very key that was refused.
func (a *App) getenv(name string) string {
	if entered, ok := a.entered.Load(name); ok {
		return entered.(string)
	}
	return a.Config.Getenv(name)
}

// KeyName is the name under which a service's key is looked for.
func (a *App) KeyName(p provider.Info) string {
	m := a.Config.Model
	if chosen := cmp.Or(m.Provider, "llm"); m.APIKeyEnv != "" && (chosen == p.Name || chosen == p.Alias) {
		return m.APIKeyEnv
	}
	return p.KeyEnv
}

// Keyed lists the services that take a key.
func Keyed() []provider.Info {
	var keyed []provider.Info
	for _, p := range provider.Providers() {
		if p.KeyEnv != "" {
			keyed = append(keyed, p)
		}
	}
	return append(keyed, provider.Info{Name: "composio", Label: "Composio", KeyEnv: "COMPOSIO_API_KEY"})
}

// FindKeyed finds a service by its name or its key's, and asks which one if name is "".
func FindKeyed(ctx context.Context, name string, ask event.Approver) (provider.Info, error) {
	var names []string
	q := event.Question{Text: "Whose key is it?"}
	for _, p := range Keyed() {
		if strings.EqualFold(name, p.Name) || strings.EqualFold(name, cmp.Or(p.Alias, p.Name)) || strings.EqualFold(name, p.KeyEnv) {
			return p, nil
		}
		names, q.Options = append(names, p.Name), append(q.Options, event.Option{ID: p.Name, Label: p.Label})
	}
	if name != "" {
		return provider.Info{}, hint.Usagef(nearest.Hint(name, names), "%q takes no key", name)
	}
	name, err := ask.Ask(ctx, q)
	if err != nil || name == "" {
		return provider.Info{}, hint.Usagef("name one of "+strings.Join(names, ", "), "no provider was chosen")
	}
	return FindKeyed(ctx, name, ask)
}

// EnterKey reads a key unseen, uses it from now on, and offers to keep it. It says what became of the key.
func (a *App) EnterKey(ctx context.Context, p provider.Info, ask event.Approver) (string, error) {
	key, err := ask.Ask(ctx, event.Question{Text: p.Label + " key (not shown):", Secret: true})
	if err != nil {
		return "", err
	}
	keep := false
	if config.CleanKey(key) != "" {
		if keep, err = event.Confirm(ctx, ask, "Keep this key for later runs?"); err != nil {
			return "", err
		}
	}
	return a.UseKey(p, key, keep)
}

// UseKey uses a key from now on and, if keep is set, stores it.
func (a *App) UseKey(p provider.Info, key string, keep bool) (string, error) {
	p.KeyEnv = a.KeyName(p)
	if line, _ := config.ParseEnv(key); line[p.KeyEnv] != "" { // a whole line of a .env file
		key = line[p.KeyEnv]
	}
	if key = config.CleanKey(key); key == "" {
		return "", hint.Usagef("paste the key, then press Enter", "the key is empty")
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", hint.Usagef("copy the key alone, and try again", "that holds characters that no key has")
	}
	a.entered.Store(p.KeyEnv, key)
	a.Key(p.KeyEnv)
	a.opening.Lock()
	for id, m := range a.models {
		if !strings.HasPrefix(m.ID(), localProvider+"/") || id == "" {
			delete(a.models, id)
		}
	}
	a.opening.Unlock()
	if !keep {
		return "the key is used until belay exits", nil
	}
	where, err := a.Config.Vault().Set(p.KeyEnv, key)
	if a.Config.Getenv(p.KeyEnv) != "" {
		where += "; " + p.KeyEnv + " is set too, and wins in later runs"
	}
	return plain.Line("the key is kept in " + where), err
}

func slashKey(ctx context.Context, d *Desk, name string) (string, error) {
	if strings.ContainsAny(name, " -") || len(name) > 30 {
		return "", hint.Usagef("type /key PROVIDER, and paste the key when asked", "a key on this line would stay in the shell's history")
	}
	p, err := FindKeyed(ctx, name, d.UI.Approver)
	if err != nil {
		return "", err
	}
	d.agent.Model = nil
	return d.App.EnterKey(ctx, p, d.UI.Approver)
}

const localProvider = "local"

// firstRun offers the choice of a model. With nobody to choose, none is the error.
func (d *Desk) firstRun(ctx context.Context, none error) error {
	q := event.Question{Text: "Which model should belay use?"}
	for _, p := range provider.Providers() {
		if p.KeyEnv != "" || p.Name == localProvider {
			q.Options = append(q.Options, event.Option{ID: p.Name, Label: p.Label})
		}
	}
	name, err := d.UI.Approver.Ask(ctx, q)
	if errors.Is(err, event.ErrNobody) {
		return none
	}
	if err == nil && name != localProvider {
		var kept string
		if kept, err = slashKey(ctx, d, name); err == nil {
			d.UI.Sink.Notice(kept)
		}
	}
	if err != nil {
		return err
	}
	return d.SetModel(ctx, name)
}
