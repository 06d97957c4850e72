package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"belay/internal/host"
)

// A project is a directory that may have a test runner.
type project struct {
	call
	dir        string
	entries    []host.Entry
	part       string // "./x": what of it to test; "" for all
	partIsFile bool
}

// find returns the first file whose name fits one of the patterns, or "".
func (p project) find(patterns string) string {
	for pattern := range strings.FieldsSeq(patterns) {
		for _, e := range p.entries {
			if ok, _ := path.Match(pattern, e.Name); ok {
				return e.Name
			}
		}
	}
	return ""
}

func (p project) has(patterns string) bool { return p.find(patterns) != "" }

// contents is "" for a file that is missing or cannot be read.
func (p project) contents(ctx context.Context, patterns string) []byte {
	name := p.find(patterns)
	if name == "" {
		return nil
	}
	data, _ := p.load(ctx, p.dir+"/"+name, 0, 1<<20)
	return data
}

// with completes a command with the test's name after filterFlag, and the part to test.
func (p project) with(command, filterFlag string, takesPart bool) []string {
	words := strings.Fields(command)
	if filter := p.text("filter"); filter != "" && strings.HasSuffix(filterFlag, "=") {
		words = append(words, filterFlag+filter)
	} else if filter != "" {
		words = append(append(words, strings.Fields(filterFlag)...), filter)
	}
	if takesPart && p.part != "" {
		words = append(words, p.part)
	}
	return words
}

// runner prefers the project's own "test" target, unless only some tests are wanted and the language's runner can pick them.
func (p project) runner(ctx context.Context) []string {
	var own []string
	target := regexp.MustCompile(`(?m)^([\w-]+ )*test( [\w-]+)* *:([^=]|$)`)
	if target.Match(p.contents(ctx, "GNUmakefile makefile Makefile")) {
		own = []string{"make", "test"}
	} else if target.Match(p.contents(ctx, "justfile Justfile")) {
		own = []string{"just", "test"}
	}
	if own == nil || p.part != "" || p.text("filter") != "" {
		if words := p.languageRunner(ctx); words != nil {
			return words
		}
	}
	return own
}

func (p project) languageRunner(ctx context.Context) []string {
	pythonProject := p.has("pyproject.toml setup.py setup.cfg pytest.ini tox.ini")
	if pythonProject && strings.HasSuffix(p.part, ".py") {
		return p.python(ctx)
	}
	switch {
	case p.has("go.mod go.work"):
		packages := "./..."
		if p.partIsFile {
			packages = p.part[:strings.LastIndexByte(p.part, '/')]
		} else if p.part != "" {
			packages = p.part + "/..."
		}
		return append(p.with("go test", "-run", false), packages)
	case p.has("Cargo.toml"):
		return p.with("cargo test", "", false)
	}
	if words := p.node(ctx); words != nil {
		return words
	}
	if p.has("manage.py") && !p.has("pytest.ini conftest.py") {
		return p.with(p.interpreter(ctx)+" manage.py test", "-k", true)
	}
	if pythonProject {
		return p.python(ctx)
	}
	for _, r := range []struct {
		markers, command, filterFlag string
		takesPart                    bool
	}{
		{"deno.json deno.jsonc", "deno test", "--filter", true},
		{"mvnw", "./mvnw -B test", "-Dtest=", false},
		{"pom.xml", "mvn -B test", "-Dtest=", false},
		{"gradlew", "./gradlew test", "--tests", false},
		{"build.gradle build.gradle.kts", "gradle test", "--tests", false},
		{".rspec", "bundle exec rspec", "-e", true},
		{"Rakefile", "rake test", "N=", false},
		{"phpunit.xml phpunit.xml.dist", "vendor/bin/phpunit", "--filter", true},
		{"*.sln *.slnx *.csproj *.fsproj", "dotnet test", "--filter", false},
		{"mix.exs", "mix test", "--only", true},
		{"Package.swift", "swift test", "--filter", false},
		{"CMakeLists.txt", "ctest --test-dir build --output-on-failure", "-R", false},
	} {
		if p.has(r.markers) && (r.markers != "CMakeLists.txt" || p.has("build")) {
			return p.with(r.command, r.filterFlag, r.takesPart)
		}
	}
	return nil
}

func (p project) node(ctx context.Context) []string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal(p.contents(ctx, "package.json"), &manifest) // a broken one has no test script
	test := manifest.Scripts["test"]
	if test == "" || strings.Contains(test, "no test specified") {
		return nil
	}
	command, filterFlag := "npm test --", "-t"
	switch {
	case p.has("pnpm-lock.yaml"):
		command = "pnpm test"
	case p.has("yarn.lock"):
		command = "yarn test"
	case p.has("bun.lock bun.lockb"):
		command = "bun run test"
	}
	switch {
	case strings.Contains(test, "mocha") || strings.Contains(test, "playwright"):
		filterFlag = "-g"
	case strings.Contains(test, "--test"):
		filterFlag = "--test-name-pattern="
	case test == "vitest": // in a terminal it would go on watching
		command += " --run"
	}
	words := p.with(command, filterFlag, true)
	if words[len(words)-1] == "--" {
		return words[:len(words)-1]
	}
	return words
}

func (p project) hasPythonTests(ctx context.Context) bool {
	const tests = "test_*.py *_test.py"
	if dir := p.find("tests test"); dir != "" && !p.has(tests) {
		p.entries, _ = p.host.FS().ReadDir(ctx, p.dir+"/"+dir)
	}
	return p.has(tests)
}

// interpreter is the project's own Python, unless an environment is active.
func (p project) interpreter(ctx context.Context) string {
	if env := p.find(".venv venv"); env != "" && p.state.Env["VIRTUAL_ENV"] == "" && p.exists(ctx, p.dir+"/"+env+"/bin/python") {
		return env + "/bin/python"
	}
	return p.call.python(ctx)
}

// python runs pytest as a module where it can, since that lets the tests import the project.
func (p project) python(ctx context.Context) []string {
	python, pytest := p.interpreter(ctx), p.which(ctx, "pytest")
	beside := path.Dir(p.dir + "/" + python)
	if !strings.Contains(python, "/") {
		beside = path.Dir(p.which(ctx, python))
	}
	switch {
	case p.exists(ctx, beside+"/pytest"):
		return p.with(python+" -m pytest", "-k", true)
	case p.has("uv.lock"):
		return p.with("uv run pytest", "-k", true)
	case p.has("poetry.lock"):
		return p.with("poetry run pytest", "-k", true)
	case pytest != "":
		return p.with("pytest", "-k", true)
	case p.partIsFile:
		return p.with(python+" -m unittest", "-k", true)
	}
	words := p.with(python+" -m unittest discover", "-k", false)
	if dir := cmp.Or(p.part, p.find("tests test")); dir != "" {
		words = slices.Concat(words, []string{"-s", dir})
	}
	return words
}
