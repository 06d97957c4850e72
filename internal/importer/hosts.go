package importer

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/remote/hosts"
)

// isLocal is true of the names under which OpenTerminal files this machine.
func isLocal(name string) bool { return name == "default" || name == "local" }

// hostName makes a name one word that a list of targets can hold.
func hostName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ',' || unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return strings.TrimLeft(strings.Join(words, "-"), "@-")
}

// targetOf reads a [target.*] section or a saved connection. The items say what it leaves out.
func targetOf(name string, theirs row) (t remote.Target, items []Item, err error) {
	t = remote.Target{Name: hostName(name), Mode: remote.SSH, Host: cmp.Or(theirs.text("host"), name), User: theirs.text("user")}
	if port := theirs.text("port"); port != "" {
		if t.Port, err = strconv.Atoi(port); err != nil {
			return t, nil, hint.Errorf("a port is a number from 1 to 65535", "its port is %.20q", port)
		}
	}
	if t.Name == "" || t.Name == "local" {
		return t, nil, hint.Errorf("rename it in OpenTerminal", "belay cannot use that name")
	}
	commands := slices.DeleteFunc(lines(theirs["commands"]), func(line string) bool { return line[0] == '#' })
	// "> text" answers the prompt of the command before it, and a shell would take it for a redirection.
	// The later commands count on that login, so they must not run either.
	if i := slices.IndexFunc(commands, func(line string) bool { return line[0] == '>' }); i >= 0 {
		items = append(items, item(Left, "host %s: the last %s of its commands, since belay answers no prompts for you",
			t.Name, plain.Count(len(commands)-max(i-1, 0), "line")))
		commands = commands[:max(i-1, 0)]
	}
	t.Commands = commands
	return t, items, t.Validate()
}

// compare says what becomes of t where belay has a host of that name.
func compare(t, own remote.Target) Item {
	if own.Address() == t.Address() && own.User == t.User && own.Port == t.Port {
		return item(Present, "host %s", t.Name)
	}
	return item(Kept, "host %s", t.Name)
}

// taken finds the host that t would hide. Adding a user or commands to a name from ~/.ssh/config hides nothing.
func taken(t remote.Target, known []hosts.Entry) (hosts.Entry, bool) {
	i := slices.IndexFunc(known, func(e hosts.Entry) bool { return e.Name == t.Name })
	if i < 0 {
		return hosts.Entry{}, false
	}
	return known[i], known[i].Source != hosts.SSHConfig || t.Host != t.Name
}

func (e *editor) target(name string, theirs row, known []hosts.Entry) {
	theirs = lowerKeys(theirs)
	if name == "default" || strings.EqualFold(theirs.text("mode"), "local") {
		return
	}
	t, items, err := targetOf(name, theirs)
	if err != nil {
		e.add(Failed, "host %s: %s", name, hint.Text(err))
		return
	}
	e.items = append(e.items, items...)
	if own, ok := taken(t, known); ok {
		e.items = append(e.items, compare(t, own.Target))
		return
	}
	if _, ok := e.file.Settings.Targets[t.Name]; ok {
		e.add(Kept, "host %s", t.Name)
		return
	}
	// Each key lands right under the header, so the last one set comes first.
	section := "target." + t.Name
	if len(t.Commands) > 0 {
		e.check(e.file.Set(section, "commands", t.Commands))
	}
	if t.Port != 0 {
		e.check(e.file.Set(section, "port", t.Port))
	}
	if t.User != "" {
		e.check(e.file.Set(section, "user", t.User))
	}
	e.check(e.file.Set(section, "host", t.Host))
	e.add(Imported, "host %s", t.Name)
}

func (o openTerminal) connections(book *hosts.Book) {
	var saved []row
	if holds(o.dir, "connections.db") {
		tables, err := query(filepath.Join(o.dir, "connections.db"), o.config.Home, "SELECT * FROM saved ORDER BY id")
		if err != nil {
			o.report.fail("connections.db", err)
			return
		}
		saved = tables[0]
	}
	if len(saved) == 0 { // only then does OpenTerminal read the older file
		var older struct{ Saved []row }
		if err := readTOML(filepath.Join(o.dir, "connections.toml"), &older); err != nil {
			o.report.fail("connections.toml", err)
		}
		saved = older.Saved
	}
	for _, r := range saved {
		name := cmp.Or(r.text("name"), r.text("host"))
		t, items, err := targetOf(name, r)
		if r.text("jump") != "" {
			items = append(items, item(Left, "host %s: its jump host; set ProxyJump in ~/.ssh/config", t.Name))
		}
		if o.report.addItems(items...); err == nil {
			err = o.remember(book, t)
		}
		if err != nil {
			o.report.fail("host "+name, err)
		}
	}
}

func (o openTerminal) remember(book *hosts.Book, t remote.Target) error {
	known, err := book.List()
	if err != nil {
		return err
	}
	own, ok := taken(t, known)
	if ok {
		o.report.addItems(compare(t, own.Target))
		return nil
	}
	if err := book.Edit(own.Name, t); err != nil {
		return err
	}
	o.report.add(Imported, "host %s", t.Name)
	return nil
}

// probedHosts adds the hosts that only hosts.toml knows. belay probes their systems itself.
func (o openTerminal) probedHosts(book *hosts.Book) {
	text, err := readText(filepath.Join(o.dir, "hosts.toml"))
	known, errKnown := book.List()
	if err = cmp.Or(err, errKnown); err != nil {
		o.report.fail("hosts.toml", err)
		return
	}
	// OpenTerminal appends a table for every probe, under a name that it does not
	// quote, so the file is often not TOML as a whole. Its lines are.
	names := map[string]bool{}
	for line := range strings.Lines(text) {
		var probe struct{ Host string }
		if decodeTOML(line, &probe) == nil && probe.Host != "" && !isLocal(probe.Host) {
			names[probe.Host] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if slices.ContainsFunc(known, func(e hosts.Entry) bool { return e.Name == hostName(name) || e.Host == name }) {
			continue
		}
		t, err := hosts.Parse("ssh://" + name)
		if err != nil {
			o.report.add(Left, "%q in hosts.toml: it is not an address", name)
		} else if err := o.remember(book, t); err != nil {
			o.report.fail("host "+name, err)
		}
	}
}
