package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"belay/internal/hint"
)

// A peer is an agent, set up to use the scripted model and to ask nothing.
type peer struct {
	name, version string
	// install is shell text that installs $version in the current directory.
	install string
	// program and shipped are patterns below that directory. Where a package holds a launcher and several
	// builds, the peer is charged for neither: its native program is run, and only that build is weighed.
	program, shipped string

	files map[string]string // below the home
	env   []string
	task  []string // the arguments before a task's words
	// undo readies the taking back of the latest task. It is nil where there is no such thing.
	undo func(*session) (func() error, error)
}

const address = "127.0.0.1:8900" // on the box's own loopback

const baseURL = "http://" + address + "/v1"

func peers() []peer {
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	const npm = "npm install --silent --ignore-scripts --prefix . "
	return []peer{{
		name: "belay", program: "belay", shipped: "belay",
		env:  []string{"LLM_URL=" + baseURL, "LLM_MODEL=scripted"},
		task: []string{"--yes", "-p"}, undo: undoCommand,
	}, {
		name: "codex", version: "0.169.0", install: npm + "@openai/codex@$version",
		program: "node_modules/@openai/codex-linux-*/vendor/*/bin/codex", shipped: "node_modules/@openai/codex-linux-*",
		files: map[string]string{".codex/config.toml": `model = "scripted"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "` + baseURL + `"
wire_api = "responses"
`},
		task: []string{"exec", "--dangerously-bypass-approvals-and-sandbox"},
	}, {
		name: "opencode", version: "1.18.33", install: npm + "opencode-ai@$version",
		program: "node_modules/opencode-linux-" + arch + "/bin/opencode", shipped: "node_modules/opencode-linux-" + arch,
		files: map[string]string{".config/opencode/opencode.json": `{"model": "scripted/scripted", "permission": "allow",
"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}}, "options": {"baseURL": "` + baseURL + `"}}}}`},
		env:  []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true"},
		task: []string{"run"}, undo: undoOpencode,
	}, {
		name: "crush", version: "0.46.1", install: "micromamba create -q -y -p ./env -c conda-forge crush=$version",
		program: "env/bin/crush", shipped: "env/bin/crush",
		files: map[string]string{".config/crush/crush.json": `{"providers": {"scripted": {"type": "openai-compat", "base_url": "` + baseURL + `", "api_key": "none",
"models": [{"id": "scripted", "name": "scripted", "context_window": 200000, "default_max_tokens": 4096}]}},
"models": {"large": {"provider": "scripted", "model": "scripted"}, "small": {"provider": "scripted", "model": "scripted"}}}`},
		env:  []string{"CRUSH_DISABLE_PROVIDER_AUTO_UPDATE=1", "CRUSH_DISABLE_METRICS=1"},
		task: []string{"run", "--quiet"},
	}, {
		// The system's Python, since a box sees no other.
		name: "opendot", version: "0.4.3", install: "/usr/bin/python3 -m venv . && bin/pip install -q opendot==$version && bin/pip uninstall -qy pip",
		program: "bin/opendot", shipped: "lib",
		env:  []string{"OPENAI_API_KEY=none", "LITELLM_LOCAL_MODEL_COST_MAP=True"},
		task: []string{"--model", "openai/scripted", "--api-base", baseURL, "--yes", "-p"}, undo: undoCommand,
	}}
}

// obtain installs the peer below dir, unless it is there, and returns its directory.
func (p peer) obtain(dir string) (string, error) {
	dir = filepath.Join(dir, p.name+"-"+p.version)
	if _, err := os.Stat(filepath.Join(dir, "installed")); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s in %s\n", p.name, dir)
	cmd := exec.Command("sh", "-ec", "umask 022; mkdir -p \"$dir\"; cd \"$dir\"\n"+p.install+" && touch installed")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "dir="+dir, "version="+p.version), os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return "", hint.Errorf("it takes npm, micromamba and python3-venv; -peers leaves some out", "cannot install %s: %w", p.name, err)
	}
	return dir, nil
}

func find(dir, pattern string) (string, error) {
	matches, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(matches) != 1 {
		return "", hint.Errorf("remove that directory to install it again", "%d files in %s match %s", len(matches), dir, pattern)
	}
	return matches[0], nil
}

// weigh adds up the files below root.
func weigh(root string) (bytes int64, err error) {
	err = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return err
	})
	return bytes, err
}
