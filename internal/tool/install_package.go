package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"belay/internal/gate"
	"belay/internal/host"
	"belay/internal/nearest"
	"belay/internal/plain"
)

const maxPackages = 50

func installPackage() spec {
	return spec{
		name: "install_package", about: "Install packages, by default with the system's package manager.",
		params: []param{
			{name: "packages", kind: list, required: true, also: "package name names package_name"},
			{name: "manager", kind: text, about: "such as pip, npm, cargo, go, gem", also: "package_manager"},
		},
		plan: planInstall,
	}
}

// A manager installs packages.
type manager struct {
	install string // the words before the names
	root    bool
	slashes bool // its names may hold "/"; to the others that would be a file to install
}

func managers() map[string]manager {
	return map[string]manager{
		"apt":      {install: "env DEBIAN_FRONTEND=noninteractive apt-get install -y", root: true},
		"dnf":      {install: "dnf install -y", root: true},
		"yum":      {install: "yum install -y", root: true},
		"apk":      {install: "apk add --no-cache", root: true},
		"pacman":   {install: "pacman -S --needed --noconfirm", root: true},
		"zypper":   {install: "zypper --non-interactive install", root: true},
		"pkg":      {install: "pkg install -y", root: true},
		"snap":     {install: "snap install", root: true},
		"brew":     {install: "brew install", slashes: true},
		"winget":   {install: "winget install --exact --accept-source-agreements --accept-package-agreements"},
		"choco":    {install: "choco install -y"},
		"pip":      {install: "pip install"},
		"pipx":     {install: "pipx install"},
		"uv":       {install: "uv pip install"},
		"poetry":   {install: "poetry add"},
		"conda":    {install: "conda install -y"},
		"npm":      {install: "npm install", slashes: true},
		"pnpm":     {install: "pnpm add", slashes: true},
		"yarn":     {install: "yarn add", slashes: true},
		"bun":      {install: "bun add", slashes: true},
		"cargo":    {install: "cargo install"},
		"go":       {install: "go install", slashes: true},
		"gem":      {install: "gem install"},
		"composer": {install: "composer require", slashes: true},
	}
}

func planInstall(ctx context.Context, c call) (gate.Action, error) {
	name := strings.ToLower(strings.TrimSpace(c.text("manager")))
	name = cmp.Or(map[string]string{
		"apt-get": "apt", "homebrew": "brew", "pip3": "pip", "python": "pip", "node": "npm", "rust": "cargo", "ruby": "gem", "php": "composer",
	}[name], name)
	if name == "" || name == "system" || name == "auto" {
		if name = c.info.PackageManager; name == "" {
			return gate.Action{}, errors.New("no system package manager was found on this host: name a manager")
		}
	}
	m, ok := managers()[name]
	if !ok {
		return gate.Action{}, fmt.Errorf("there is no manager %q: %s", plain.Clip(name, 40), nearest.Hint(name, slices.Sorted(maps.Keys(managers()))))
	}
	packages := slices.Clone(c.list("packages"))
	if err := m.check(packages); err != nil {
		return gate.Action{}, err
	}
	install := cmp.Or(c.projectInstall(ctx, name), m.install)
	for i, p := range packages {
		if install == "go install" && !strings.Contains(p, "@") {
			packages[i] += "@latest"
		}
	}
	var sudo []string
	if m.root {
		sudo = c.asRoot(ctx)
	}
	command := c.command(slices.Concat(sudo, strings.Fields(install), packages)...)
	if name == "apt" && c.aptListsMissing(ctx) {
		command = c.command(append(sudo, "apt-get", "update")...) + " && " + command
	}
	return gate.Action{Command: command}, nil
}

// check lets through names with versions, and nothing that a manager would read as an option, a file or a URL.
// To apt, a name that ends in "-" is one to remove.
func (m manager) check(packages []string) error {
	if len(packages) == 0 || len(packages) > maxPackages {
		return fmt.Errorf("packages must hold 1 to %d names", maxPackages)
	}
	shape := regexp.MustCompile(`^@?[A-Za-z0-9][\w.+@/:=<>~^!,\[\]-]{0,200}$`)
	file := regexp.MustCompile(`:/|\.\.|-$|^(file|git|github|link):|\.(deb|rpm|apk|whl|gem|tgz|zip|tar\.\w+)$`)
	for _, p := range packages {
		if !shape.MatchString(p) || file.MatchString(p) || !m.slashes && strings.Contains(p, "/") {
			return fmt.Errorf("%q is not a package name: give one name an item, with a version if need be; for options, files and URLs use run_command", plain.Clip(p, 80))
		}
	}
	return nil
}

// projectInstall keeps to what the current project uses. It is "" if the usual command will do.
func (c call) projectInstall(ctx context.Context, manager string) string {
	type choice struct{ marker, install string }
	choices := map[string][]choice{
		"npm":   {{"pnpm-lock.yaml", "pnpm add"}, {"yarn.lock", "yarn add"}, {"bun.lock", "bun add"}},
		"pip":   {{"uv.lock", "uv add"}, {"poetry.lock", "poetry add"}, {".venv/bin/pip", ".venv/bin/pip install"}, {"venv/bin/pip", "venv/bin/pip install"}},
		"uv":    {{"uv.lock", "uv add"}},
		"cargo": {{"Cargo.toml", "cargo add"}},
		"go":    {{"go.mod", "go get"}},
		"gem":   {{"Gemfile", "bundle add"}},
	}[manager]
	if manager == "pip" && c.state.Env["VIRTUAL_ENV"] != "" {
		choices = choices[:2] // an active environment beats one that only lies here
	}
	for _, choice := range choices {
		if c.exists(ctx, c.state.Abs(choice.marker)) {
			return choice.install
		}
	}
	if manager == "pip" && c.which(ctx, "pip") == "" {
		return c.python(ctx) + " -m pip install"
	}
	return ""
}

func (c call) python(ctx context.Context) string {
	if c.which(ctx, "python3") == "" && c.which(ctx, "python") != "" {
		return "python"
	}
	return "python3"
}

func (c call) asRoot(ctx context.Context) []string {
	switch {
	case c.local() && os.Geteuid() == 0, !c.local() && (c.state.User == "root" || c.state.User == "0"):
		return nil
	case c.which(ctx, "sudo") == "" && c.which(ctx, "doas") != "":
		return []string{"doas"}
	}
	return []string{"sudo"}
}

// aptListsMissing is true of most container images, where no install works before an update.
func (c call) aptListsMissing(ctx context.Context) bool {
	lists, err := c.host.FS().ReadDir(ctx, "/var/lib/apt/lists")
	return err == nil && !slices.ContainsFunc(lists, func(e host.Entry) bool { return strings.Contains(e.Name, "Packages") })
}
