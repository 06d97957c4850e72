package provider

import (
	"errors"
	"strings"
	"testing"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/modeltest"
)

// These choices are only worked out: nothing is sent to their addresses.
func TestChoosing(t *testing.T) {
	const (
		anthropic, openai = " https://api.anthropic.com ", " https://api.openai.com/v1 "
		groq, router      = "https://api.groq.com/openai/v1", " https://openrouter.ai/api/v1 "
		gw                = "https://gw.example/v1"
	)
	for _, c := range []struct {
		env  string
		o    Options
		want string // id, address and key, or a part of the error
	}{
		{"", Options{}, "no model is set up"},
		{"ANTHROPIC_API_KEY=a OPENAI_API_KEY=o", Options{}, "anthropic/claude-sonnet-5" + anthropic + "a"},
		{"ANTHROPIC_API_KEY=a OPENAI_API_KEY=o OPENAI_MODEL=m", Options{}, "openai/m" + openai + "o"},
		{"ANTHROPIC_AUTH_TOKEN=t ANTHROPIC_BASE_URL=" + gw + " ANTHROPIC_MODEL=m", Options{}, "anthropic/m " + gw + " t"},
		{"OPENAI_BASE_URL=localhost:8000", Options{}, "openai/gpt-5.4 http://localhost:8000 "},
		{"HF_TOKEN=h HF_MODEL_ID=a/b", Options{}, "huggingface/a/b https://router.huggingface.co/v1 h"},
		{"LLM_API_KEY=l LLM_MODEL=m", Options{}, "openai/m" + openai + "l"},
		{`OPENAI_API_KEY="o"`, Options{}, "openai/gpt-5.4" + openai + "o"},
		{"OLLAMA_HOST=0.0.0.0", Options{Model: "ollama/m"}, "ollama/m http://127.0.0.1:11434 "},
		{"OLLAMA_HOST=box:1", Options{Model: "ollama/m"}, "ollama/m http://box:1 "},
		{"", Options{Model: "llama.cpp"}, "llamacpp/default http://127.0.0.1:8080/v1 "},

		// A flag beats a variable, which beats config.toml.
		{"OPENAI_API_KEY=o OPENAI_MODEL=e", Options{Model: "f", Saved: Saved{Provider: "openai", Model: "s"}}, "openai/f" + openai + "o"},
		{"OPENAI_API_KEY=o OPENAI_MODEL=e", Options{Saved: Saved{Provider: "openai", Model: "s"}}, "openai/e" + openai + "o"},
		{"OPENAI_API_KEY=o ANTHROPIC_API_KEY=a", Options{Saved: Saved{Model: "openai/s"}}, "openai/s" + openai + "o"},
		{"LLM_URL=" + gw + " LLM_MODEL=m", Options{Saved: Saved{Provider: "anthropic", Model: "s"}}, "llm/m " + gw + " "},

		// Names.
		{"OPENAI_API_KEY=o ANTHROPIC_API_KEY=a", Options{Model: "gpt-4o"}, "openai/gpt-4o" + openai + "o"},
		{"OPENROUTER_API_KEY=r", Options{Model: "openrouter/auto"}, "openrouter/openrouter/auto" + router + "r"},
		{"OPENROUTER_API_KEY=r ANTHROPIC_API_KEY=a", Options{Saved: Saved{Provider: "openrouter", Model: "anthropic/c"}}, "openrouter/anthropic/c" + router + "r"},
		{"LLM_URL=" + gw, Options{Model: "anthropic/c"}, "llm/anthropic/c " + gw + " "},
		{"OPENAI_API_KEY=o", Options{Model: "anthropic/c"}, "set ANTHROPIC_API_KEY"},
		{"OPENAI_API_KEY=o", Options{Model: "llm/m"}, "set LLM_URL"},
		{"", Options{Provider: "antropic"}, "use one of anthropic"},
		{"LLM_URL=ftp://x", Options{}, "LLM_URL is not an http"},
		{"OPENAI_API_KEY=a\x00b", Options{}, "characters that no key has"},

		// A key stays with its provider.
		{"OPENAI_API_KEY=o ANTHROPIC_API_KEY=a LLM_URL=" + gw, Options{}, "llm/gpt-5.4 " + gw + " "},
		{"ANTHROPIC_API_KEY=a", Options{Model: "m", BaseURL: gw}, "llm/m " + gw + " "},
		{"OPENAI_API_KEY=o", Options{Model: "openai/m", BaseURL: gw}, "openai/m " + gw + " o"},
		{"LLM_URL=https://other.example LLM_API_KEY=l", Options{Model: "m", BaseURL: gw}, "llm/m " + gw + " "},
		{"LLM_URL=" + gw + " LLM_API_KEY=l", Options{Model: "openai"}, "set OPENAI_API_KEY"},
		{"OPENAI_API_KEY=o", Options{Model: "openai/m", BaseURL: groq}, "set GROQ_API_KEY"},
		{"OPENAI_API_KEY=o", Options{Saved: Saved{Provider: "openai", BaseURL: groq}}, "set GROQ_API_KEY"},
		{"GROQ_API_KEY=g LLM_URL=" + groq, Options{}, "llm/openai/gpt-oss-120b " + groq + " g"},
		{"OPENAI_API_KEY=g OPENAI_BASE_URL=" + groq, Options{Model: "m"}, "openai/m " + groq + " g"},
		{"MY=k", Options{Saved: Saved{BaseURL: gw, Model: "m"}, APIKeyEnv: "MY"}, "llm/m " + gw + " k"},
		{"MY=k", Options{Saved: Saved{Provider: "openai", BaseURL: groq, Model: "m"}, APIKeyEnv: "MY"}, "openai/m " + groq + " k"},
		{"MY=k OPENAI_API_KEY=o", Options{Model: "openai/m", Saved: Saved{Provider: "anthropic", BaseURL: gw}, APIKeyEnv: "MY"}, "openai/m" + openai + "o"},
		{"MY=k LLM_URL=https://other.example", Options{Saved: Saved{BaseURL: gw, Model: "m"}, APIKeyEnv: "MY"}, "llm/m https://other.example "},
		{"MY=k", Options{Model: "anthropic/m", BaseURL: "https://api.deepseek.com/anthropic", Saved: Saved{Provider: "anthropic"}, APIKeyEnv: "MY"}, "set DEEPSEEK_API_KEY"},
		{"MY=k OPENAI_API_KEY=o", Options{APIKeyEnv: "MY"}, "whose key MY is"},
		{"GROQ_API_KEY=g", Options{APIKeyEnv: "GROQ_API_KEY"}, "groq/openai/gpt-oss-120b " + groq + " g"},
	} {
		c.o.Getenv = lookup(strings.Fields(c.env)...)
		got, err := c.o.filled().choose()
		if err != nil {
			if !hint.IsUsage(err) || !strings.Contains(hint.Text(err), c.want) {
				t.Errorf("%s: %s, want %s", c.env, hint.Text(err), c.want)
			}
		} else if said := got.id() + " " + got.address + " " + got.key; said != c.want {
			t.Errorf("%s: chose %q, want %q", c.env, said, c.want)
		}
	}
}

func TestAKeyThatIsPresentIsUsedAndNamed(t *testing.T) {
	for _, saved := range []Saved{{}, {Provider: "anthropic", Model: "claude-opus-5"}} {
		o := Options{Saved: saved, Key: lookup("GROQ_API_KEY=stored"), Price: &model.Price{Input: 99}}
		said := notices(&o)
		m := open(t, o)
		if m.ID() != "groq/openai/gpt-oss-120b" || len(*said) != 1 || !strings.Contains((*said)[0], "GROQ_API_KEY is present") {
			t.Errorf("chose %s, and said %q", m.ID(), *said)
		}
		if saved.Model != "" && m.Facts(t.Context()).Price.Input == 99 {
			t.Error("the saved model's price went to another")
		}
	}
}

func TestOllamaIsTheLastResort(t *testing.T) {
	s := modeltest.New(t)
	o := Options{Home: t.TempDir(), Getenv: lookup("OLLAMA_HOST=" + s.URL)}
	if m := open(t, o); m.ID() != "ollama/scripted" || m.Facts(t.Context()).Context != 16384 {
		t.Errorf("chose %s with %+v", m.ID(), m.Facts(t.Context()))
	}
	o.Getenv = lookup("OLLAMA_HOST=" + s.URL + "/nothing")
	if _, err := Open(t.Context(), o); !errors.Is(err, ErrNoModel) || Name(t.Context(), o) != "" {
		t.Errorf("with no Ollama: %v", err)
	}
	if o.Model = "local"; Name(t.Context(), o) != "local/qwen3-4b" {
		t.Errorf("the local model is called %q", Name(t.Context(), o))
	}
}

func TestPrices(t *testing.T) {
	s := modeltest.New(t)
	for _, p := range Providers() {
		if p.KeyEnv != "" && p.Name != gateway {
			o := at(t, s, p.KeyEnv+"=k")
			if f := open(t, o).Facts(t.Context()); f.Price == nil || f.Price.Output == 0 || f.Context == 0 {
				t.Errorf("the default of %s has %+v", p.Name, f)
			}
		}
	}
	for name, priced := range map[string]bool{"": false, "mine": false, "gpt-4o": true, "anthropic/claude-haiku-4-5": true} {
		o := Options{Getenv: lookup("LLM_URL="+s.URL, "LLM_MODEL="+name)}
		if price := open(t, o).Facts(t.Context()).Price; (price != nil) != priced {
			t.Errorf("%q on a gateway costs %+v", name, price)
		}
	}
	s.Add(modeltest.Turn{Text: "hi", Usage: &model.Usage{Input: 1e6, CacheRead: 5e5, Output: 1e6}})
	reply, err := open(t, Options{Getenv: lookup(s.Env()...), Price: &model.Price{Input: 1, Output: 2}}).Complete(t.Context(), task("go"), model.Watcher{})
	if err != nil || !reply.Priced || reply.USD != 3 {
		t.Errorf("with a stated price: %+v, %v", reply, err)
	}
}
