package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

var (
	secretNames = []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_AUTH_TOKEN", "GEMINI_API_KEY", "GOOGLE_API_KEY",
		"DEEPSEEK_API_KEY", "GROQ_API_KEY", "OPENROUTER_API_KEY", "HF_TOKEN", "HUGGINGFACEHUB_API_TOKEN", "LLM_API_KEY",
		"OLLAMA_API_KEY", "LANGCHAIN_API_KEY", "LANGSMITH_API_KEY", "COMPOSIO_API_KEY", "API_KEY", "SSH_PASSWORD",
		"OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
	}
	// modelNames are all that an untrusted directory may set: they pick among
	// the models of a provider, not the provider's address or key.
	modelNames = []string{"ANTHROPIC_MODEL", "OPENAI_MODEL", "LLM_MODEL", "HF_MODEL_ID"}
	// serveNames are read by "belay serve" alone, and by many other programs.
	serveNames = []string{"API_KEY", "PORT", "AGENT_URL", "SSH_HOST", "SSH_PORT", "SSH_USER", "SSH_PASSWORD", "SSH_KEY_PATH"}
	pathNames  = []string{"AGENT_WORKDIR", "TRAJECTORY_DIR", "SSH_KEY_PATH", "BELAY_MODELS"}
	switches   = []string{"AGENT_AUTO_APPROVE", "AGENT_DISABLE_GUARDRAILS", "BELAY_NO_KEYRING"}
	// environmentOnly are never taken from a file.
	environmentOnly = []string{"AGENT_DISABLE_GUARDRAILS", "BELAY_HOME"}
	connectionNames = []string{
		"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GEMINI_BASE_URL", "DEEPSEEK_BASE_URL", "GROQ_BASE_URL", "OPENROUTER_BASE_URL",
		"HF_BASE_URL", "HF_ENDPOINT", "LLM_URL", "OLLAMA_HOST", "OLLAMA_CONTEXT_LENGTH",
		"BELAY_MODEL_TIMEOUT",
	}
	prefixes = []string{"BELAY_", "OTEL_", "LANGSMITH_", "LANGCHAIN_", "COMPOSIO_"}
)

func ownNames() []string {
	return slices.Concat(secretNames, modelNames, serveNames, pathNames, switches, connectionNames)
}

// OwnSecretNames lists the variables that hold belay's own secrets, which a
// service removes from its commands' environment.
func OwnSecretNames() []string { return slices.Clone(secretNames) }

// isOwn reports whether belay reads the variable.
func (c *Config) isOwn(name string) bool {
	return c.isSecret(name) || slices.Contains(ownNames(), name) ||
		slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

func (c *Config) isSecret(name string) bool {
	return slices.Contains(secretNames, name) || (name != "" && strings.EqualFold(name, c.Model.APIKeyEnv))
}

func checkVariable(name, value string) error {
	if value = CleanKey(value); value != "" && slices.Contains(switches, name) {
		if _, err := parseBool(value); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
	}
	return nil
}

// CleanKey removes what pasting puts around a key: spaces, line ends, invisible characters and quotes.
func CleanKey(key string) string {
	return strings.TrimFunc(key, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) || strings.ContainsRune("\"'`“”‘’", r)
	})
}
