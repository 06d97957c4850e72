package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/model"
	"belay/internal/model/wire"
)

// patience bounds the wait for a list.
const patience = 10 * time.Second

// A figure is a number, or one written as a string. Anything else is -1.
type figure float64

func (f *figure) UnmarshalJSON(data []byte) error {
	n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if *f = -1; err == nil && n >= 0 && n < 1e9 {
		*f = figure(n)
	}
	return nil
}

// listed is a model in any service's list, or one of Hugging Face's partners under it.
type listed struct {
	ID, Name, Provider string
	DisplayName        string `json:"display_name"`
	ContextLength      figure `json:"context_length"`
	ContextWindow      figure `json:"context_window"`
	MaxInput           figure `json:"max_input_tokens"`
	MaxModelLen        figure `json:"max_model_len"`
	Pricing            struct {
		Prompt, Completion *figure // OpenRouter: USD a token
		Read               figure  `json:"input_cache_read"`
		Write              figure  `json:"input_cache_write"`
		Input, Output      *figure // Hugging Face: USD a million
	}
	Tools     *bool `json:"supports_tools"`
	Providers []listed
}

func (l listed) facts() model.Facts {
	f := model.Facts{Context: int(max(l.ContextLength, l.ContextWindow, l.MaxInput, l.MaxModelLen, 0))}
	switch p := l.Pricing; {
	case p.Prompt != nil && p.Completion != nil && min(*p.Prompt, *p.Completion) >= 0:
		million := func(f figure) float64 { return float64(f) * 1e6 }
		f.Price = &model.Price{
			Input: million(*p.Prompt), Output: million(*p.Completion),
			CacheRead: million(cmp.Or(max(p.Read, 0), *p.Prompt)), CacheWrite: million(max(p.Write, *p.Prompt)),
		}
	case p.Input != nil && p.Output != nil && min(*p.Input, *p.Output) > 0:
		in := float64(*p.Input)
		f.Price = &model.Price{Input: in, Output: float64(*p.Output), CacheRead: in, CacheWrite: in}
	}
	return f
}

// Fetch asks a service for the models that can hold a conversation.
func Fetch(ctx context.Context, e wire.Endpoint) ([]Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	route := map[wire.Protocol]string{wire.OpenAI: "/models", wire.Anthropic: "/models?limit=1000", wire.Ollama: "/api/tags"}[e.Protocol]
	var page struct{ Data, Models []json.RawMessage }
	if err := e.Fetch(ctx, route, nil, &page); err != nil {
		return nil, err
	}
	if page.Data == nil {
		page.Data = page.Models
	}
	if page.Data == nil {
		return nil, errors.New("the answer is not a list of models")
	}
	var list []Entry
	for _, raw := range page.Data {
		var l listed
		_ = json.Unmarshal(raw, &l) // a field of an unexpected type costs only that field
		if name := strings.TrimPrefix(cmp.Or(l.ID, l.Name), "models/"); converses(name) {
			list = append(list, l.entries(name)...)
		}
	}
	return list, nil
}

// entries has one for each partner, since the price is the partner's.
func (l listed) entries(name string) (list []Entry) {
	if len(l.Providers) == 0 {
		return []Entry{{name, cmp.Or(l.DisplayName, l.Name), l.facts()}}
	}
	for _, p := range l.Providers {
		if p.Tools == nil || *p.Tools {
			list = append(list, Entry{Name: name + ":" + p.Provider, Facts: p.facts()})
		}
	}
	return list
}

func converses(name string) bool {
	others := []string{"embed", "rerank", "whisper", "tts", "dall-e", "moderation", "transcribe", "realtime", "imagen", "gpt-image"}
	return name != "" && !slices.ContainsFunc(others, func(word string) bool { return strings.Contains(name, word) })
}
