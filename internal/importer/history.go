package importer

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/remote/hosts"
	"belay/internal/textfile"
)

const (
	// historyLength is how many of a host's commands OpenTerminal puts on the Up key.
	historyLength = 1000
	// historyHeader starts the file that package shell keeps. Each line after it is one quoted command.
	historyHeader = "belay history 1\n"
)

func (o openTerminal) history(book *hosts.Book) {
	if !holds(o.dir, "history.db") {
		return
	}
	tables, err := query(filepath.Join(o.dir, "history.db"), o.config.Home, "SELECT target, command FROM history ORDER BY id")
	if err != nil {
		o.report.fail("history.db", err)
		return
	}
	byHost := map[string][]string{}
	for _, r := range tables[0] {
		name := hostName(r.text("target"))
		byHost[name] = append(byHost[name], r.text("command"))
	}
	for _, name := range slices.Sorted(maps.Keys(byHost)) {
		commands := byHost[name][max(0, len(byHost[name])-historyLength):]
		if isLocal(name) {
			o.report.add(Left, "this machine's history: here belay uses your shell's own, and does not edit it")
			continue
		}
		// One line of a longer command must not come back as a command of its own.
		whole := slices.DeleteFunc(slices.Clone(commands), func(c string) bool { return c == "" || strings.ContainsFunc(c, unicode.IsControl) })
		if n := len(commands) - len(whole); n > 0 {
			o.report.add(Left, "history of %s: %s of several lines, or with control characters", name, plain.Count(n, "command"))
		}
		switch added, err := prependHistory(book, name, whole); {
		case err != nil:
			o.report.fail("history of "+name, err)
		case added > 0:
			o.report.add(Imported, "history of %s: %s", name, plain.Count(added, "command"))
		case len(whole) > 0:
			o.report.add(Present, "history of %s", name)
		}
	}
}

// prependHistory puts the commands that a host's history lacks before those that it has.
func prependHistory(book *hosts.Book, name string, commands []string) (added int, err error) {
	path, err := book.HistoryPath(name)
	if err != nil {
		return 0, err
	}
	own, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	rest, known := strings.CutPrefix(string(own), historyHeader)
	if !known && len(own) > 0 {
		return 0, hint.Errorf("upgrade belay, or move that file away", "%s is not a history that this belay can read", path)
	}
	present := map[string]bool{}
	for line := range strings.Lines(rest) {
		present[line] = true
	}
	var older []string
	for _, command := range commands {
		if line := strconv.Quote(command) + "\n"; !present[line] {
			older = append(older, line)
		}
	}
	if older == nil {
		return 0, nil
	}
	return len(older), textfile.Save(path, []byte(historyHeader+strings.Join(older, "")+rest), 0o600)
}
