package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/hint"
	"belay/internal/model/wire"
	"belay/internal/plain"
)

// A choice is a model, its address and its key, settled without the network.
type choice struct {
	*service
	model      string // "" where it depends on what is installed
	defaulted  bool   // nobody named the model
	address    string
	key        string
	keyFrom    string // the variable that holds the key, or should
	configured bool   // the settings' price and context size speak of this model
	notice     string
}

func (c choice) id() string { return c.name + "/" + c.model }

// keyless reports whether the service would refuse for want of a key. A gateway may need none.
func (c choice) keyless() bool { return c.key == "" && owner(c.address) != nil }

// split reads PROVIDER/NAME, PROVIDER or NAME. Where the provider is given apart,
// a prefix is part of the name, as in OpenRouter's "anthropic/claude-sonnet-5".
func split(provider, spec string) (s *service, name string, err error) {
	spec = strings.TrimSpace(spec)
	prefix, rest, _ := strings.Cut(spec, "/")
	if s = named(provider); s == nil && provider != "" {
		var names []string
		for _, s := range services {
			names = append(names, s.name)
		}
		return nil, "", hint.Usagef("use one of "+strings.Join(names, ", "), "there is no provider %q", provider)
	}
	if p := named(prefix); p != nil && (s == nil || s == p) {
		return p, rest, nil
	}
	return s, spec, nil
}

// choose returns ErrNoModel if neither the settings nor a key point to a provider.
func (o Options) choose() (choice, error) {
	s, name, err := split(o.Provider, o.Model)
	if err != nil {
		return choice{}, err
	}
	if s != nil {
		return o.chooseNamed(s, name)
	}
	if s = o.implied(name); s == nil && o.APIKeyEnv != "" {
		return choice{}, hint.Usagef("set provider or base_url under [model] in config.toml", "api_key_env does not say whose key %s is", o.APIKeyEnv)
	}
	if s == nil {
		return o.chooseByKey(name, "no model is set")
	}
	c, err := o.settle(s, name)
	if err != nil || !c.keyless() {
		return c, err
	}
	if name == "" && o.BaseURL+o.Saved.BaseURL+o.APIKeyEnv == "" {
		if other, err := o.chooseByKey("", fmt.Sprintf("%s needs %s", c.id(), c.keyFrom)); err == nil {
			return other, nil
		}
	}
	return c, c.errNoKey()
}

func (o Options) chooseNamed(s *service, name string) (choice, error) {
	if host := owner(o.BaseURL); host != nil && host != s && s.protocol == wire.OpenAI && o.Provider == "" {
		s, name = host, o.Model // as in "openai/gpt-oss-120b" at Groq's address
	}
	c, err := o.settle(s, name)
	if err != nil || !c.keyless() {
		return c, err
	}
	if name == "" || o.BaseURL != "" || o.Provider != "" {
		return c, c.errNoKey()
	}
	// A gateway's names have the same form, and so may a model of the saved provider.
	via, _, _ := split(o.Saved.Provider, "")
	if o.Getenv("LLM_URL") != "" {
		via = named(gateway)
	}
	if via != nil && (via.name == gateway || via.hosted && len(via.families) == 0) {
		if other, err := o.settle(via, o.Model); err == nil && !other.keyless() && via != s {
			other.notice = fmt.Sprintf("Using %s, since %s is not set.", other.id(), c.keyFrom)
			return other, nil
		}
	}
	return c, c.errNoKey()
}

// implied is the provider that the settings point to without a flag that names it.
func (o Options) implied(name string) *service {
	saved, savedName, _ := split(o.Saved.Provider, o.Saved.Model)
	address := cmp.Or(o.BaseURL, o.Saved.BaseURL)
	own := maker(cmp.Or(name, savedName))
	switch {
	case o.BaseURL == "" && o.Getenv("LLM_URL") != "":
		return named(gateway)
	case owner(o.BaseURL) != nil:
		return owner(o.BaseURL)
	case saved != nil && (maker(name) == nil || address != "" || !o.hasKey(own)):
		return saved
	case owner(address) != nil:
		return owner(address)
	case own != nil && o.hasKey(own):
		return own
	case address != "":
		return named(gateway)
	case o.APIKeyEnv != "":
		return cmp.Or(find(func(s *service) bool { return slices.Contains(s.keyEnvs, o.APIKeyEnv) }), own)
	case own != nil && o.Getenv("OPENAI_BASE_URL") == "":
		return own
	}
	return nil
}

func (o Options) hasKey(s *service) bool {
	key, _ := o.keyOf(s)
	return key != ""
}

// chooseByKey takes a provider that has a key or an address, and first one whose model is named too.
func (o Options) chooseByKey(name, why string) (choice, error) {
	usable := func(s *service) bool {
		return s.hosted && (o.hasKey(s) || o.Getenv(s.urlEnv) != "" && s.modelEnv != "")
	}
	s := cmp.Or(
		find(func(s *service) bool { return o.modelOf(s) != "" && usable(s) }),
		find(func(s *service) bool { return s.hosted && o.hasKey(s) }),
		find(usable),
	)
	if s == nil {
		return choice{}, errNoModel()
	}
	c, err := o.settle(s, name)
	if err == nil && c.keyless() {
		err = errNoModel()
	}
	if err == nil && c.key != "" && c.defaulted && (s != services[0] || o.Saved != Saved{}) {
		c.notice = fmt.Sprintf("Using %s: %s, and %s is present.", c.id(), why, c.keyFrom)
	}
	return c, err
}

func (c choice) errNoKey() error {
	return hint.Usagef("set "+c.keyFrom+", or run belay key", "%s needs a key", plain.Line(c.id()))
}

func errNoModel() error {
	return &hint.Error{
		Err: ErrNoModel, Usage: true,
		Hint: "set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, start Ollama, or use --model local to have belay set up a model on this machine",
	}
}
