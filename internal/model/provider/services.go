package provider

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"belay/internal/model/wire"
)

// Info describes a provider.
type Info struct {
	Name, Label  string
	Alias        string // another name, or ""
	KeyEnv       string // "" if it needs no key
	DefaultModel string // "" where that depends on what is installed
}

type service struct {
	name, label, model string
	alias              string
	protocol           wire.Protocol
	url, urlEnv        string
	keyEnvs            []string
	modelEnv           string
	hosted             bool     // it needs a key, and charges
	families           []string // how the names of its own models start
	quirks             wire.Quirks
}

// services are in the order in which their keys are tried.
var services = []*service{{
	name: "anthropic", label: "Anthropic", model: "claude-sonnet-5", protocol: wire.Anthropic, hosted: true,
	url: "https://api.anthropic.com", urlEnv: "ANTHROPIC_BASE_URL", modelEnv: "ANTHROPIC_MODEL",
	keyEnvs: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, families: []string{"claude-"},
}, {
	name: "openai", label: "OpenAI", model: "gpt-5.4", protocol: wire.OpenAI, hosted: true,
	url: "https://api.openai.com/v1", urlEnv: "OPENAI_BASE_URL", modelEnv: "OPENAI_MODEL",
	keyEnvs: []string{"OPENAI_API_KEY", "OPENAI_AUTH_TOKEN"}, families: []string{"gpt-3", "gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4"},
	quirks: wire.Quirks{CompletionLimit: true},
}, {
	name: "google", alias: "gemini", label: "Google", model: "gemini-3.7-flash", protocol: wire.OpenAI, hosted: true,
	url: "https://generativelanguage.googleapis.com/v1beta/openai", urlEnv: "GEMINI_BASE_URL",
	keyEnvs: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, families: []string{"gemini-"},
	quirks: wire.Quirks{SignCalls: true},
}, {
	name: "deepseek", label: "DeepSeek", model: "deepseek-v4-pro", protocol: wire.OpenAI, hosted: true,
	url: "https://api.deepseek.com/v1", urlEnv: "DEEPSEEK_BASE_URL",
	keyEnvs: []string{"DEEPSEEK_API_KEY"}, families: []string{"deepseek-v4", "deepseek-chat", "deepseek-reasoner"},
	quirks: wire.Quirks{Reasoning: wire.Always},
}, {
	name: "groq", label: "Groq", model: "openai/gpt-oss-120b", protocol: wire.OpenAI, hosted: true,
	url: "https://api.groq.com/openai/v1", urlEnv: "GROQ_BASE_URL", keyEnvs: []string{"GROQ_API_KEY"},
	quirks: wire.Quirks{Reasoning: wire.Never, CompletionLimit: true},
}, {
	name: "openrouter", label: "OpenRouter", model: "anthropic/claude-sonnet-5", protocol: wire.OpenAI, hosted: true,
	url: "https://openrouter.ai/api/v1", urlEnv: "OPENROUTER_BASE_URL", keyEnvs: []string{"OPENROUTER_API_KEY"},
}, {
	name: "huggingface", alias: "hf", label: "Hugging Face", model: "openai/gpt-oss-120b:groq", protocol: wire.OpenAI, hosted: true,
	url: "https://router.huggingface.co/v1", urlEnv: "HF_BASE_URL", modelEnv: "HF_MODEL_ID",
	keyEnvs: []string{"HF_TOKEN", "HUGGINGFACEHUB_API_TOKEN"},
}, {
	name: ollama, label: "Ollama", protocol: wire.Ollama,
	url: "http://127.0.0.1:11434", urlEnv: "OLLAMA_HOST", keyEnvs: []string{"OLLAMA_API_KEY"},
}, {
	name: llamaCPP, alias: "llama.cpp", label: "llama.cpp", model: "default", protocol: wire.OpenAI, url: "http://127.0.0.1:8080/v1",
}, {
	name: gateway, label: "Any Chat Completions server", model: "gpt-5.4", protocol: wire.OpenAI,
	urlEnv: "LLM_URL", modelEnv: "LLM_MODEL", keyEnvs: []string{"LLM_API_KEY"},
}, {
	name: onDevice, label: "A local model that belay sets up", protocol: wire.OpenAI,
}}

// The providers that have rules of their own.
const (
	ollama   = "ollama"
	llamaCPP = "llamacpp"
	gateway  = "llm"
	onDevice = "local"
)

// Providers lists the providers, the local model first.
func Providers() []Info {
	var list []Info
	for _, s := range services {
		info := Info{Name: s.name, Label: s.label, Alias: s.alias, DefaultModel: s.model}
		if s.hosted || s.name == gateway {
			info.KeyEnv = s.keyEnvs[0]
		}
		if s.name == onDevice {
			list = slices.Insert(list, 0, info)
		} else {
			list = append(list, info)
		}
	}
	return list
}

func find(match func(*service) bool) *service {
	if i := slices.IndexFunc(services, match); i >= 0 {
		return services[i]
	}
	return nil
}

func named(name string) *service {
	name = strings.ToLower(name)
	return find(func(s *service) bool { return name == s.name || name == cmp.Or(s.alias, s.name) })
}

// maker is the service whose own model this is, by its name.
func maker(model string) *service {
	return find(func(s *service) bool {
		return slices.ContainsFunc(s.families, func(f string) bool { return strings.HasPrefix(model, f) })
	})
}

// owner is the hosted service that an address belongs to.
func owner(address string) *service {
	return find(func(s *service) bool { return s.hosted && hostOf(s.url) == hostOf(address) })
}

func hostOf(address string) string {
	u, err := url.Parse(withScheme(address))
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), ":443")
}
