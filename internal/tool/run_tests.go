package tool

import (
	"context"
	"path"
	"strings"

	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

func runTests() spec {
	return spec{
		name: "run_tests", about: "Find the project's test runner and run it.",
		params: []param{
			{name: "path", kind: text, about: "a project, directory or test file", also: pathParam(false).also + " cwd"},
			{name: "filter", kind: text, about: "test name", also: "name pattern test k"},
		},
		plan: planTests,
	}
}

// planTests looks for a runner from the path upwards, as far as the repository's root.
func planTests(ctx context.Context, c call) (gate.Action, error) {
	p, err := c.place(ctx)
	if err != nil {
		return gate.Action{}, err
	}
	e, err := c.host.FS().Stat(ctx, p.real)
	if err != nil {
		return gate.Action{}, c.explain(ctx, p, err)
	}
	if strings.HasPrefix(c.text("filter"), "-") {
		return gate.Action{}, hint.Errorf("to give the runner options, use run_command", "filter must be a test's name")
	}
	start := p.abs
	if strings.Contains(start+"/", "/../") {
		start = p.real
	}
	first := start
	if !e.Mode.IsDir() {
		first = path.Dir(start)
	}
	var loose []project // they hold tests, but nothing that marks a project
	for dir := first; ; dir = path.Dir(dir) {
		entries, _ := c.host.FS().ReadDir(ctx, dir) // one that cannot be listed holds no runner to use
		pr := project{call: c, dir: dir, entries: entries, part: "." + strings.TrimPrefix(start, strings.TrimSuffix(dir, "/")), partIsFile: !e.Mode.IsDir()}
		if dir == start || c.text("path") == "" {
			pr.part = ""
		}
		if words := pr.runner(ctx); words != nil {
			return gate.Action{Command: c.commandIn(dir, words)}, nil
		}
		if pr.hasPythonTests(ctx) && (loose == nil || host.Within(dir, c.state.Dir)) {
			loose = append(loose, pr)
		}
		if up := path.Dir(dir); pr.has(".git") || up == dir || up == "." || host.Within(c.state.Home, up) {
			break
		}
	}
	if len(loose) > 0 {
		pr := loose[len(loose)-1]
		return gate.Action{Command: c.commandIn(pr.dir, pr.python(ctx))}, nil
	}
	return gate.Action{}, hint.Errorf("give the project's path, or run its tests with run_command", "no test runner was found for %s", start)
}

// commandIn runs words in dir, and leaves the user's shell where it is.
func (c call) commandIn(dir string, words []string) string {
	command := c.command(words...)
	switch {
	case dir == c.state.Dir:
		return command
	case c.state.Shell == "pwsh":
		return "Push-Location -LiteralPath " + quotePowerShell(dir) + "; try { " + command + " } finally { Pop-Location }"
	case c.state.Shell == "fish":
		return plain.Quote("sh", "-c", plain.Quote("cd", dir)+" && "+command)
	}
	return "(" + plain.Quote("cd", dir) + " && " + command + ")"
}
