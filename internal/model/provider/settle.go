package provider

import (
	"cmp"
	"strings"

	"belay/internal/hint"
	"belay/internal/plain"
)

// standsIn reports whether the LLM_ variables speak of s: without an address, they mean OpenAI.
func (o Options) standsIn(s *service) bool { return s.name == "openai" && o.Getenv("LLM_URL") == "" }

func (o Options) modelOf(s *service) string {
	if o.standsIn(s) {
		return cmp.Or(o.Getenv(s.modelEnv), o.Getenv("LLM_MODEL"))
	}
	return o.Getenv(s.modelEnv)
}

func (o Options) keyOf(s *service) (key, from string) {
	names := s.keyEnvs
	if o.standsIn(s) {
		names = append(names[:len(names):len(names)], "LLM_API_KEY")
	}
	return o.firstKey(names...)
}

// firstKey prefers any variable to any stored key. With no key, it returns the usual name.
func (o Options) firstKey(names ...string) (key, from string) {
	for _, lookup := range []func(string) string{o.Getenv, o.Key} {
		for _, name := range names {
			if key := strings.Trim(lookup(name), " \t\r\n\"'"); key != "" {
				return key, name
			}
		}
	}
	return "", cmp.Or(names...)
}

// settle fills in the model's name, address and key: a flag beats a variable, which beats config.toml.
func (o Options) settle(s *service, name string) (choice, error) {
	savedService, savedName, err := split(o.Saved.Provider, o.Saved.Model)
	if err != nil {
		return choice{}, err
	}
	unflagged := Options{Saved: o.Saved, APIKeyEnv: o.APIKeyEnv, Getenv: o.Getenv, Key: o.Key}
	mine := savedService == s || savedService == nil && cmp.Or(unflagged.implied(""), s) == s
	saved := Saved{}
	if mine {
		saved = Saved{Model: savedName, BaseURL: o.Saved.BaseURL}
	}
	c := choice{service: s, model: cmp.Or(name, o.modelOf(s), saved.Model)}
	if c.defaulted = c.model == ""; c.defaulted {
		c.model = s.model
	}
	if s.name == "openrouter" && !strings.Contains(c.model, "/") {
		c.model = "openrouter/" + c.model
	}
	c.configured = (mine || savedService == nil) && (savedName == "" || savedName == c.model)
	if s.name == onDevice {
		return c, nil
	}
	given := cmp.Or(o.BaseURL, o.Getenv(s.urlEnv), saved.BaseURL)
	if given == "" && s.name == gateway {
		if key, _ := o.keyOf(s); key == "" {
			return choice{}, hint.Usagef("set LLM_URL, or give --api-base", "%s has no address", plain.Line(c.id()))
		}
		return o.settle(named("openai"), name)
	}
	if c.address = withScheme(cmp.Or(given, s.url)); s.name == ollama {
		c.address = ollamaAddress(cmp.Or(given, s.url))
	}
	from := "the base URL"
	if given == o.Getenv(s.urlEnv) {
		from = s.urlEnv
	}
	if err := checkAddress(c.address, from); err != nil {
		return c, err
	}
	if host := owner(c.address); c.defaulted && host != nil {
		c.model = host.model
	}
	moved := hostOf(cmp.Or(saved.BaseURL, s.url)) != hostOf(c.address)
	o.addKey(&c, mine && (!moved || owner(c.address) == nil && (saved.BaseURL == "" || o.BaseURL != "") || s.name == gateway && saved.BaseURL == ""))
	if strings.ContainsFunc(c.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return c, hint.Usagef("copy the key again", "%s holds characters that no key has", c.keyFrom)
	}
	return c, nil
}

// addKey finds the key that belongs to the choice's address. That is the one in
// api_key_env only where the address is the configured one, or stands in for it.
func (o Options) addKey(c *choice, configured bool) {
	ownAddress, host := o.Getenv(c.urlEnv), owner(c.address)
	paired := ownAddress != "" && hostOf(ownAddress) == hostOf(c.address)
	switch {
	case configured && o.APIKeyEnv != "":
		c.key, c.keyFrom = o.firstKey(o.APIKeyEnv)
	case c.name == gateway && (paired || ownAddress == ""):
		if c.key, c.keyFrom = o.keyOf(c.service); c.key == "" && host != nil {
			c.key, c.keyFrom = o.keyOf(host)
		}
	case host != nil && host != c.service:
		// OPENAI_BASE_URL is often set to another service, with that one's key in OPENAI_API_KEY.
		if c.key, c.keyFrom = o.keyOf(host); c.key == "" && paired {
			c.key, c.keyFrom = o.keyOf(c.service)
		}
	case c.name != gateway:
		c.key, c.keyFrom = o.keyOf(c.service)
	}
}
