package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// What OpenTerminal uses where nothing is set. belay's defaults differ, so these are written out.
const (
	theirGateway   = "http://127.0.0.1:15721"
	theirAnthropic = "claude-sonnet-4-6"
	theirOpenAI    = "gpt-5"
)

// model writes the model that OpenTerminal would use, and returns the keys that go with it.
func (o openTerminal) model(e *editor, theirs row, env map[string]string) map[string]string {
	theirs = lowerKeys(theirs)
	want, err := o.effectiveModel(theirs, env)
	if err != nil {
		e.add(Failed, "the model: %v", err)
		return nil
	}
	keyNames := append(keyNamesOf(want.text("provider")), want.text("api_key_env"))
	keys := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		isSetting := name == "MODEL_ID" || name == prefix(want.text("provider"))+"MODEL" || name == prefix(want.text("provider"))+"BASE_URL"
		switch value := env[name]; {
		case value == "" || (isSetting && (value == want["model"] || value == want["base_url"])):
		case slices.Contains(keyNames, name):
			keys[name] = value
		default:
			e.add(Left, "%s in .env: OpenTerminal's model does not use it", name)
		}
	}
	if o.hasOwnModel(e, want, keys) {
		e.add(Kept, "the model and its key, in place of %s/%s", want["provider"], want["model"])
		return nil
	}
	if theirs["models"] != nil {
		e.add(Left, "model.models: belay lists the provider's own")
	}
	e.fill("model", want, modelKeys...)
	return keys
}

var modelKeys = []string{"provider", "base_url", "model", "api_key_env"}

func prefix(provider string) string { return strings.ToUpper(provider) + "_" }

func keyNamesOf(provider string) []string {
	return []string{prefix(provider) + "API_KEY", prefix(provider) + "AUTH_TOKEN"}
}

// effectiveModel follows OpenTerminal: an address in .env, with a key, beats config.toml.
func (o openTerminal) effectiveModel(theirs row, env map[string]string) (row, error) {
	provider, address, name := "anthropic", theirGateway, theirAnthropic
	if strings.EqualFold(strings.TrimSpace(theirs.text("provider")), "openai") {
		provider, address, name = "openai", "", theirOpenAI
	}
	if theirs["base_url"] != nil {
		address = theirs.text("base_url")
	}
	want := row{
		"provider": provider, "base_url": address, "model": cmp.Or(theirs.text("model"), name),
		"api_key_env": strings.ToUpper(theirs.text("api_key_env")),
	}
	hasKey := func(name string) bool { return cmp.Or(env[name], o.config.Getenv(name)) != "" }
	paired := slices.DeleteFunc([]string{"anthropic", "openai"}, func(p string) bool {
		return env[prefix(p)+"BASE_URL"] == "" || !slices.ContainsFunc(keyNamesOf(p), hasKey)
	})
	switch len(paired) {
	case 2:
		return nil, fmt.Errorf(".env sets up both %s and %s, which OpenTerminal refuses too (remove one)", paired[0], paired[1])
	case 1:
		p := paired[0]
		if p == "openai" {
			name = theirOpenAI
		}
		want = row{
			"provider": p, "base_url": env[prefix(p)+"BASE_URL"],
			"model": cmp.Or(env[prefix(p)+"MODEL"], env["MODEL_ID"], theirs.text("model"), name),
		}
	}
	if want["api_key_env"] == keyNamesOf(want.text("provider"))[0] {
		delete(want, "api_key_env") // belay finds it, and goes on without it at a gateway
	}
	return want, nil
}

// hasOwnModel keeps the two set-ups apart: mixed, one's key would go to the other's address.
func (o openTerminal) hasOwnModel(e *editor, want row, keys map[string]string) bool {
	for _, key := range modelKeys {
		if now := e.file.Get("model", key); now != nil && now != want.text(key) {
			return true
		}
	}
	provider := want.text("provider")
	if address := o.config.HomeEnv(prefix(provider) + "BASE_URL"); address != "" && address != want["base_url"] {
		return true
	}
	if now, _ := e.file.Get("model", "base_url").(string); now == want["base_url"] {
		return false // the user's key goes there already
	}
	return slices.ContainsFunc(append(keyNamesOf(provider), want.text("api_key_env")), func(name string) bool {
		stored, _ := o.config.Vault().Get(name)
		own := cmp.Or(o.config.HomeEnv(name), stored)
		return own != "" && own != keys[name]
	})
}

func (o openTerminal) keys(keys map[string]string) {
	added, err := o.config.AddEnv(keys)
	if err != nil {
		o.report.fail("the key", err)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		outcome := newOrPresent(slices.Contains(added, name))
		if own := o.config.HomeEnv(name); own != "" && own != keys[name] {
			outcome = Kept
		}
		o.report.add(outcome, "%s in .env", name)
	}
}
