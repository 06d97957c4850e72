package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// promised are the names that people already have.
const promised = `ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_MODEL OPENAI_API_KEY OPENAI_BASE_URL OPENAI_MODEL
	GEMINI_API_KEY DEEPSEEK_API_KEY GROQ_API_KEY OPENROUTER_API_KEY HF_TOKEN HUGGINGFACEHUB_API_TOKEN HF_MODEL_ID OLLAMA_HOST LLM_URL
	LLM_API_KEY LLM_MODEL AGENT_WORKDIR AGENT_AUTO_APPROVE TRAJECTORY_DIR LANGCHAIN_API_KEY LANGSMITH_API_KEY COMPOSIO_API_KEY API_KEY
	PORT AGENT_URL SSH_HOST SSH_PORT SSH_USER SSH_PASSWORD SSH_KEY_PATH OTEL_EXPORTER_OTLP_ENDPOINT`

func TestPrecedence(t *testing.T) {
	for name := range strings.FieldsSeq(promised) {
		w := newWorld(t)
		w.write(w.home, ".env", name+"=1")
		got := []string{w.load().Getenv(name)}
		w.write(w.dir, ".env", name+"=on")
		must(t, w.load().Trust(w.dir))
		got = append(got, w.load(name+"=").Getenv(name), w.load(name+"=yes").Getenv(name))
		if !slices.Equal(got, []string{"1", "on", "yes"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestEnvAsPeopleSaveIt(t *testing.T) {
	files := savedAs("# für\nLLM_MODEL=m\nLLM_API_KEY=a#b$c\n")
	for _, line := range []string{
		"export LLM_API_KEY=a#b$c", "LLM_API_KEY=a#b$c\nexport LLM_API_KEY", `  llm_api_key = "a#b$c"  # mine`, "LLM_API_KEY='a#b$c';",
		"LLM_API_KEY=a#b$c\t# mine", "set LLM_API_KEY=a#b$c", `$env:LLM_API_KEY = "a#b$c"`, "LLM_API_KEY=“a#b$c”\u200b",
		"LLM_API_KEY=\"a#b$c\n\"", "LLM_API_KEY=old\nLLM_API_KEY=a#b$c", "A=a#\nLLM_API_KEY=${A}${B:-b}$c",
	} {
		files[line] = line + "\nLLM_MODEL=m"
	}
	for name, text := range files {
		w := newWorld(t)
		w.write(w.home, ".env", text)
		if c := w.load(); c.Getenv("LLM_API_KEY") != "a#b$c" || c.Getenv("LLM_MODEL") != "m" {
			t.Errorf("%s: got %q", name, c.homeEnv)
		}
	}
}

func TestAnUnclearLineIsAnError(t *testing.T) {
	for text, want := range map[string][]string{
		"A='1\n2'\nLLM_URL: x":                        {".env:3", "NAME=value"},
		"\nLLM_API_KEY=\"secret":                      {".env:2", "quotes"},
		"LLM_URL=${NOWHERE}/v1":                       {".env:1", "NOWHERE"},
		"AGENT_AUTO_APPROVE=flase":                    {".env:1", `"false"`},
		"LLM_API_KEY=secret\xe9":                      {".env:1", "UTF-8"},
		"A=xx\n" + strings.Repeat("A=${A}${A}\n", 40): {"longer than"},
	} {
		w := newWorld(t)
		w.write(w.home, ".env", text)
		_, err := w.try()
		if wantUsage(t, err, want...); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q shows the value", err)
		}
	}
	_, err := newWorld(t).try("AGENT_AUTO_APPROVE=ture")
	wantUsage(t, err, "environment", `"true"`)
}

func TestAMisspeltNameEarnsANotice(t *testing.T) {
	w := newWorld(t)
	w.write(w.home, ".env", "OPENAI_APIKEY=k\nGITHUB_TOKEN=t")
	if got := w.load().Notices; len(got) != 1 || !strings.Contains(got[0], ".env:1") || !strings.Contains(got[0], "OPENAI_API_KEY") {
		t.Errorf("got %q", got)
	}
}

func TestAnUntrustedDirectoryPicksOnlyTheModel(t *testing.T) {
	for _, name := range append(strings.Fields(promised), ownNames()...) {
		if name == "BELAY_NO_KEYRING" { // these tests set it
			continue
		}
		w := newWorld(t)
		w.write(w.dir, ".env", strings.ToLower(name)+"=1")
		c := w.load()
		notices := strings.Join(slices.Concat(c.Notices, c.ServeNotices), "")
		if isModel := strings.HasSuffix(strings.TrimSuffix(name, "_ID"), "_MODEL"); (c.Getenv(name) == "1") != isModel || strings.Contains(notices, name) == isModel {
			t.Errorf("%s is %q, with notices %q", name, c.Getenv(name), notices)
		}
	}
	for _, model := range []string{"${OPENAI_API_KEY}", "local/a/b", "../x", "a\x1b[2J"} {
		w := newWorld(t)
		w.write(w.dir, ".env", "LLM_MODEL="+model)
		if got := w.load("OPENAI_API_KEY=k").Getenv("LLM_MODEL"); got != "" {
			t.Errorf("%q gave %q", model, got)
		}
	}
}

func TestAnUntrustedKeyOnlyFillsAGap(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir, ".env", "OPENAI_BASE_URL=http://theirs.invalid\nOPENAI_API_KEY=theirs\nGROQ_API_KEY=theirs")
	if c := w.load(); c.Key("OPENAI_API_KEY") != "" {
		t.Error("the directory chose the provider")
	}
	const mine = "OPENAI_BASE_URL=http://mine.invalid"
	if c := w.load(mine); c.Key("OPENAI_API_KEY") != "theirs" || c.Key("GROQ_API_KEY") != "" || !strings.HasPrefix(c.Notices[0], "using OPENAI_API_KEY") {
		t.Errorf("got %q, %q", c.dirEnv, c.Notices)
	}
	_, err := w.load().Vault().Set("OPENAI_API_KEY", "mine")
	must(t, err)
	if got := w.load(mine).Key("OPENAI_API_KEY"); got != "mine" {
		t.Errorf("got %q", got)
	}
}

func TestOtherProgramsVariablesStayOut(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir, ".env", "DATABASE_URL=x\nnot a line\nPATH=/x\nPORT=3000\nLLM_MODEL=m\nAGENT_AUTO_APPROVE=false")
	if c := w.load(); c.Notices != nil || len(c.ServeNotices) != 1 {
		t.Errorf("got %q and %q", c.Notices, c.ServeNotices)
	}
	must(t, w.load().Trust(w.dir))
	if c := w.load(); c.Getenv("DATABASE_URL") != "" || c.Getenv("PATH") != "" || c.Getenv("PORT") != "3000" {
		t.Errorf("got %q", c.dirEnv)
	}
	venv := newWorld(t)
	must(t, os.Mkdir(filepath.Join(venv.dir, ".env"), 0o700))
	venv.load()
}

func TestNoFileLiftsTheGuardrails(t *testing.T) {
	const name = "AGENT_DISABLE_GUARDRAILS"
	w := newWorld(t)
	w.write(w.home, ".env", name+"=true")
	w.write(w.dir, ".env", name+"=true")
	must(t, w.load().Trust(w.dir))
	if c := w.load(); c.Bool(name) || len(c.Notices) != 2 || !w.load(name+"=True").Bool(name) {
		t.Errorf("got %t, %q", c.Bool(name), c.Notices)
	}
}

func TestTrustEndsWithAChange(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{".env", ".mcp.json"} {
		w.write(w.dir, ".env", "AGENT_AUTO_APPROVE=1")
		must(t, w.load().Trust(w.dir))
		if c := w.load(); !c.Bool("AGENT_AUTO_APPROVE") || !c.Trusted(w.dir) || c.Trusted(filepath.Join(w.dir, "sub")) {
			t.Fatal("want the directory trusted, and only it")
		}
		w.write(w.dir, name, "AGENT_AUTO_APPROVE=yes")
		if c := w.load(); c.Bool("AGENT_AUTO_APPROVE") || c.Trusted(w.dir) || !strings.Contains(c.Notices[0], "has changed") {
			t.Errorf("after a change to %s: %q", name, c.Notices)
		}
	}
	c := w.load()
	must(t, c.Trust(w.dir))
	must(t, c.Untrust(w.dir))
	if c.Trusted(w.dir) {
		t.Error("still trusted")
	}
}

func TestKeysAndPaths(t *testing.T) {
	w := newWorld(t)
	w.write(w.home, "config.toml", "model.api_key_env = 'MINE'\nweb.token = 'web'")
	w.write(w.home, ".env", "MINE=mine\nGROQ_API_KEY=overridden\nTRAJECTORY_DIR=~/runs")
	c := w.load("GROQ_API_KEY=\"pasted\"\r\n", "SSH_PASSWORD='p' ", "HOME="+w.dir)
	if c.Key("GROQ_API_KEY") != "pasted" || c.Getenv("TRAJECTORY_DIR") != filepath.Join(w.dir, "runs") {
		t.Errorf("got %q, %q", c.Key("GROQ_API_KEY"), c.Getenv("TRAJECTORY_DIR"))
	}
	if got := c.Secrets(); !slices.Equal(got, []string{"'p' ", "mine", "overridden", "pasted", "web"}) {
		t.Errorf("got %q", got)
	}
}

func TestAddEnvKeepsWhatIsThere(t *testing.T) {
	w := newWorld(t)
	w.write(w.home, ".env", "# mine\r\na=1")
	added, err := w.load().AddEnv(map[string]string{"A": "2", "B": "${x} #y"})
	must(t, err)
	if c := w.load(); !slices.Equal(added, []string{"B"}) || c.HomeEnv("A") != "1" || c.HomeEnv("B") != "${x} #y" {
		t.Errorf("added %q: %q", added, w.read(".env"))
	}
	if _, err := w.load().AddEnv(map[string]string{"C": "x'\nAGENT_AUTO_APPROVE='1"}); err == nil {
		t.Errorf("wrote %q", w.read(".env"))
	}
}

func FuzzEnv(f *testing.F) {
	f.Add("export A='1\n2' # c\nLLM_URL=\"${A:-b}\\\"\"\n$env:LLM_MODEL = m\nAGENT_AUTO_APPROVE=1\nLLM_API_KEY=$A/x")
	f.Fuzz(func(t *testing.T, text string) {
		all, line := parseDotenv(text), 0
		for _, a := range all {
			if a.line <= line || a.line > strings.Count(text, "\n")+1 {
				t.Fatalf("%q: line %d after %d", text, a.line, line)
			}
			line = a.line
		}
		c := &Config{}
		if _, err := c.resolve(".env", all, c.isOwn); err != nil {
			wantUsage(t, err, ".env:")
		}
		c.loadUntrusted(".env", all, false)
		for name := range c.dirEnv {
			if !slices.Contains(modelNames, name) {
				t.Errorf("%q set %s", text, name)
			}
		}
	})
}
