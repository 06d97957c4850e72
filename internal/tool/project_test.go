//go:build unix

package tool

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/internal/host"
)

// described is a host of another kind. Only plans are made for it.
type described struct {
	elsewhere
	manager, user, shell string
}

func (d described) Info(context.Context) (host.Info, error) {
	return host.Info{OS: "linux", PackageManager: d.manager}, nil
}

func (d described) State(ctx context.Context) (host.State, error) {
	s, err := d.Host.State(ctx)
	s.User, s.Shell = d.user, d.shell
	return s, err
}

// planned makes empty files, or with "name=text" full ones, and returns the command of a plan or else its error.
func planned(t *testing.T, d described, files, tool string, args obj) string {
	b := newBench(t, "")
	d.Host = b.host
	b.host = d
	for file := range strings.SplitSeq(".git/HEAD|"+files, "|") {
		if name, text, _ := strings.Cut(file, "="); name != "" {
			b.put(name, text)
		}
	}
	a, err := b.plan(tool, args)
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.ReplaceAll(a.Command, b.dir, "/p")
}

func TestInstallCommands(t *testing.T) {
	for _, c := range []struct{ system, user, files, manager, packages, want string }{
		{"apt", "root", "", "", "jq libc6:i386 g++", "env DEBIAN_FRONTEND=noninteractive apt-get install -y jq libc6:i386 g++"},
		{"dnf", "ann", "", "", "jq", "sudo dnf install -y jq"},
		{"apk", "ann", "../bin/doas", "system", "jq", "doas apk add --no-cache jq"},
		{"brew", "ann", "", "", "a/b/c", "brew install a/b/c"},
		{"", "ann", "", "", "jq", "error: no system package manager was found on this host: name a manager"},
		{"apt", "ann", "../bin/pip", "pip3", "a[b]>=1,<2", "pip install 'a[b]>=1,<2'"},
		{"apt", "ann", "", "pip", "a", "python3 -m pip install a"},
		{"apt", "ann", ".venv/bin/pip", "pip", "a", ".venv/bin/pip install a"},
		{"apt", "ann", "uv.lock", "pip", "a", "uv add a"},
		{"apt", "ann", "pnpm-lock.yaml", "npm", "@a/b@^1", "pnpm add '@a/b@^1'"},
		{"apt", "ann", "", "go", "example.com/a", "go install example.com/a@latest"},
		{"apt", "ann", "go.mod", "go", "example.com/a", "go get example.com/a"},
		{"apt", "ann", "Cargo.toml", "cargo", "a", "cargo add a"},
	} {
		got := planned(t, described{manager: c.system, user: c.user}, c.files, "install_package", obj{"packages": c.packages, "manager": c.manager})
		// Whether apt has its lists depends on the machine.
		if strings.TrimPrefix(got, "apt-get update && ") != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAPackageNameIsOnlyAName(t *testing.T) {
	for _, manager := range []string{"apt", "pip", "npm"} {
		for _, name := range []string{
			"", "-y", "--index-url=x", "a b", "a;b", "$(a)", "`a`", "a\n", "a|b", "a*", "sudo-", "./a", "/a", "a/../b", "a.deb", "!a",
			"https://example.com/a", "git+ssh://example.com/a", "file:a",
		} {
			if got := planned(t, described{}, "", "install_package", obj{"packages": []string{name}, "manager": manager}); !strings.Contains(got, "is not a package name") {
				t.Errorf("%s %q: %s", manager, name, got)
			}
		}
	}
}

func TestFindingTheRunner(t *testing.T) {
	const jest = `package.json={"scripts":{"test":"jest"}}`
	for _, c := range []struct{ files, path, filter, want string }{
		{"go.mod", "", "", "go test ./..."},
		{"go.mod|a/b/x_test.go", "a", "A|B", "go test -run 'A|B' ./a/..."},
		{"go.mod|a/b/x_test.go", "a/b/x_test.go", "", "go test ./a/b"},
		{"go.mod|Makefile=test: build\n", "", "", "make test"},
		{"go.mod|Makefile=test: build\n", "", "A", "go test -run A ./..."},
		{"Cargo.toml|Makefile=test := 1\nunit-test:\n", "", "a", "cargo test a"},
		{jest, "", "", "npm test"},
		{jest + "|a.test.js", "a.test.js", "x y", "npm test -- -t 'x y' ./a.test.js"},
		{"go.mod|web/yarn.lock|web/" + jest, "web", "", "(cd /p/web && yarn test)"},
		{`package.json={"scripts":{"test":"vitest"}}`, "", "", "npm test -- --run"},
		{"pyproject.toml|.venv/bin/python|.venv/bin/pytest", "", "", ".venv/bin/python -m pytest"},
		{"pyproject.toml|uv.lock", "", "", "uv run pytest"},
		{"tests/test_a.py|../bin/pytest", "tests/test_a.py", "a", "pytest -k a ./tests/test_a.py"},
		{"tests/test_a.py", "", "", "python3 -m unittest discover -s tests"},
		{"manage.py", "", "", "python3 manage.py test"},
		{"pom.xml|mvnw", "", "A", "./mvnw -B test -Dtest=A"},
		{"a.csproj", "", "", "dotnet test"},
		{"../go.mod|package.json={", "", "", "error: no test runner was found for /"},
		{"go.mod", "", "-exec=x", "error: filter must be"},
	} {
		got := planned(t, described{}, c.files, "run_tests", obj{"path": c.path, "filter": c.filter})
		if got != c.want && (!strings.HasPrefix(c.want, "error") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestRunningTestsLeavesTheShellWhereItWas(t *testing.T) {
	for shell, end := range map[string]string{"bash": "; pwd", "fish": "; pwd", "pwsh": "; (Get-Location).Path"} {
		t.Run(shell, func(t *testing.T) {
			program, err := exec.LookPath(shell)
			if _, noPython := exec.LookPath("python3"); err != nil || noPython != nil {
				t.Skip("needs python3 and " + shell)
			}
			b := here(t)
			b.put("it's $x/setup.py", "", "it's $x/test_a.py", "import unittest\nclass T(unittest.TestCase):\n  def test_a(self): self.fail('as planned')\n")
			b.host = described{elsewhere: elsewhere{b.host}, shell: shell}
			a, err := b.plan("run_tests", obj{"path": "it's $x"})
			b.must(err)
			cmd := exec.Command(program, "-c", a.Command+end)
			cmd.Dir, cmd.Env = b.dir, append(os.Environ(), "HOME="+t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
			output, _ := cmd.CombinedOutput()
			b.contains(string(output), "AssertionError: as planned", "\n"+b.dir+"\n")
		})
	}
}
