package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/provider"
	"belay/internal/plain"
)

func (a *App) providerOptions(id string, ui UI) provider.Options {
	m := a.Config.Model
	o := provider.Options{
		Model: id, Saved: provider.Saved{Provider: m.Provider, Model: m.Model, BaseURL: m.BaseURL},
		APIKeyEnv: m.APIKeyEnv, Context: m.ContextTokens, Fallback: m.Fallback,
		Getenv: a.getenv, Key: a.Key, Home: a.Config.Home, Sink: ui.Sink, Approver: ui.Approver,
	}
	// --api-base belongs to the provider that it was given for, and does not follow /model to another.
	if from, _, _ := strings.Cut(id, "/"); id == a.Flags.Model || a.based == "" || from == a.based || !isProvider(from) {
		o.BaseURL = a.Flags.APIBase
	}
	if m.InputPrice != nil && m.OutputPrice != nil {
		o.Price = &model.Price{Input: *m.InputPrice, Output: *m.OutputPrice}
	}
	return o
}

func isProvider(name string) bool {
	return slices.ContainsFunc(provider.Providers(), func(p provider.Info) bool { return p.Name == name })
}

// Model opens a model, once for the whole process; "" is the one that the settings give.
func (a *App) Model(ctx context.Context, id string, ui UI) (model.Model, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	if m := a.models[id]; m != nil {
		return m, nil
	}
	m, err := provider.Open(ctx, a.providerOptions(id, ui))
	if err != nil {
		return nil, err
	}
	if c, ok := m.(io.Closer); ok {
		a.OnClose(c)
	}
	if a.based == "" {
		a.based, _, _ = strings.Cut(m.ID(), "/")
	}
	a.models[id], a.models[m.ID()] = m, m
	return m, nil
}

// Models lists the models on offer whose id or name holds every word of filter.
func (a *App) Models(ctx context.Context, current, filter string, refresh bool, ui UI) ([]provider.Listed, error) {
	a.opening.Lock()
	o := a.providerOptions(current, ui)
	a.opening.Unlock()
	all, err := provider.List(ctx, o, refresh)
	words := strings.Fields(strings.ToLower(filter))
	return slices.DeleteFunc(all, func(m provider.Listed) bool {
		return slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(strings.ToLower(m.ID+" "+m.Name), w) })
	}), err
}

// ready opens the desk's model, and sets one up with the user if there is none.
func (d *Desk) ready(ctx context.Context) error {
	if d.agent.Model != nil {
		return nil
	}
	err := d.SetModel(ctx, d.modelID)
	if errors.Is(err, provider.ErrNoModel) {
		err = d.firstRun(ctx, err)
	}
	return err
}

// SetModel changes the model, also in the middle of a conversation.
func (d *Desk) SetModel(ctx context.Context, id string) error {
	m, err := d.App.Model(ctx, id, d.UI)
	if err == nil {
		err = d.agent.Budget.Check(ctx, m)
	}
	if err == nil {
		d.modelID, d.agent.Model = id, m
	}
	return err
}

// ModelID names the model that id stands for, without setting one up. It is "" if there is none.
func (a *App) ModelID(ctx context.Context, id string) string {
	a.opening.Lock()
	defer a.opening.Unlock()
	if m := a.models[id]; m != nil {
		return m.ID()
	}
	return provider.Name(ctx, a.providerOptions(id, Unattended))
}

// CheckModel names the model that the flags and settings give, and finds what would keep it from answering.
func (a *App) CheckModel(ctx context.Context) (string, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	return provider.Check(ctx, a.providerOptions(a.Flags.Model, Unattended))
}

// ModelID names the model that the next task would use, or is "" if there is none.
func (d *Desk) ModelID(ctx context.Context) string { return d.App.ModelID(ctx, d.modelID) }

func slashModel(ctx context.Context, d *Desk, id string) (string, error) {
	if n, err := strconv.Atoi(id); err == nil {
		if n < 1 || n > len(d.listed) {
			return "", hint.Usagef("/models lists them with their numbers", "no model has the number %d", n)
		}
		id = d.listed[n-1]
	}
	if id != "" {
		if err := d.SetModel(ctx, id); err != nil {
			return "", err
		}
		d.conversation.Model = d.agent.Model.ID()
		if err := d.amend(); err != nil {
			return "", err
		}
	}
	return "model: " + plain.Line(cmp.Or(d.ModelID(ctx), "none yet; the first task offers the choice")), nil
}

func slashModels(ctx context.Context, d *Desk, args string) (string, error) {
	filter := strings.ReplaceAll(args, "--refresh", "")
	listed, err := d.App.Models(ctx, d.modelID, filter, filter != args, d.UI)
	d.listed = nil
	for _, m := range listed {
		d.listed = append(d.listed, m.ID)
	}
	return ModelTable(listed, d.ModelID(ctx)), err
}

// dollars never rounds a price down to nothing.
func dollars(price float64) string {
	if price > 0 && price < 0.01 {
		return fmt.Sprintf("%.2g", price)
	}
	return fmt.Sprintf("%.2f", price)
}

// ModelTable lists models for people, marking the current one.
func ModelTable(listed []provider.Listed, current string) string {
	if len(listed) == 0 {
		return "no model matches"
	}
	rows := [][]string{{"  #", "MODEL", "CONTEXT", "USD A MILLION TOKENS, IN / OUT"}}
	for i, m := range listed {
		size, price := "?", "unknown"
		if m.Facts.Context > 0 {
			size = strconv.Itoa(max(m.Facts.Context/1000, 1)) + "k"
		}
		if p := m.Facts.Price; m.Free {
			price = "free"
		} else if p != nil {
			price = dollars(p.Input) + " / " + dollars(p.Output)
		}
		rows = append(rows, []string{mark(m.ID == current) + strconv.Itoa(i+1), m.ID, size, price})
	}
	return plain.Table(rows)
}
