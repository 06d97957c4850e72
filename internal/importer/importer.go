// Package importer brings settings, hosts, history and conversations over from
// OpenTerminal and closecode.
//
// It changes no source file and overwrites nothing in belay's home, so it can
// be run any number of times. One damaged file does not stop the others.
package importer

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/hint"
	"belay/internal/plain"
)

// Options say where Run looks.
type Options struct {
	// Paths are directories of either program, or files in them. With none, Run looks in the usual places.
	Paths []string
	Dir   string // the working directory; "" for the process's own
}

// Run imports into c's home, for the next config.Load. The report is never nil.
// With an error, it still says what was done and what failed.
func Run(c *config.Config, o Options) (*Report, error) {
	r := &Report{}
	homes, stores, err := locate(c, o)
	if err != nil {
		return r, err
	}
	for _, dir := range homes {
		r.begin("OpenTerminal", dir)
		c = openTerminal{config: c, dir: dir, report: r}.run()
	}
	for _, files := range stores {
		r.begin("closecode", filepath.Dir(files[0]))
		importConversations(c, files, r)
	}
	if n := r.Count(Failed); n > 0 {
		return r, hint.Errorf("correct that, then run belay import again", "%s could not be imported", plain.Count(n, "item"))
	}
	return r, nil
}

// locate finds OpenTerminal's homes, and closecode's files by directory.
func locate(c *config.Config, o Options) (homes []string, stores [][]string, err error) {
	if len(o.Paths) == 0 {
		return locateUsual(c, o.Dir)
	}
	for _, path := range o.Paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(o.Dir, path)
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, nil, hint.Usagef("name a directory or a file that exists", "cannot import: %w", err)
		}
		before := len(homes) + len(stores)
		switch name := info.Name(); {
		case info.IsDir():
			stores = appendStores(stores, path, filepath.Join(path, "sessions"))
			// A closecode project has a .env too.
			if holds(path, openTerminalFiles...) || (holds(path, ".env") && before == len(homes)+len(stores)) {
				homes = append(homes, path)
			}
		case name == ".env" || slices.Contains(openTerminalFiles, name):
			homes = append(homes, filepath.Dir(path))
		case filepath.Ext(name) == ".db" || filepath.Ext(name) == ".json":
			stores = append(stores, []string{path})
		}
		if before == len(homes)+len(stores) {
			return nil, nil, errNothing(path)
		}
	}
	return homes, stores, checkApart(c, homes)
}

func locateUsual(c *config.Config, dir string) (homes []string, stores [][]string, err error) {
	user := cmp.Or(c.Getenv("HOME"), c.Getenv("USERPROFILE"))
	home := cmp.Or(c.Getenv("OPENTERMINAL_HOME"), filepath.Join(user, ".openterminal"))
	if holds(home, openTerminalFiles...) || holds(home, ".env") {
		homes = []string{home}
	}
	shared := cmp.Or(c.Getenv("CLOSECODE_SESSIONS_DIR"), filepath.Join(user, ".closecode", "sessions"))
	project := filepath.Join(dir, "sessions")
	if stores = appendStores(nil, shared, project); homes == nil && stores == nil {
		return nil, nil, errNothing(home, shared, project)
	}
	return homes, stores, checkApart(c, homes)
}

// appendStores puts sessions.db first, which holds the later form of a conversation that is in both.
func appendStores(stores [][]string, dirs ...string) [][]string {
	for _, dir := range dirs {
		var files []string
		if holds(dir, "sessions.db") {
			files = append(files, filepath.Join(dir, "sessions.db"))
		}
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if strings.HasPrefix(e.Name(), "session_") && strings.HasSuffix(e.Name(), ".json") {
				files = append(files, filepath.Join(dir, e.Name()))
			}
		}
		if files != nil {
			stores = append(stores, files)
		}
	}
	return stores
}

func holds(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.Mode().IsRegular()
	})
}

// checkApart refuses a source that the import would write to.
func checkApart(c *config.Config, homes []string) error {
	for _, dir := range homes {
		for _, name := range []string{"", "config.toml", ".env", "hosts.toml"} {
			theirs, _ := os.Stat(filepath.Join(dir, name))
			ours, _ := os.Stat(filepath.Join(c.Home, name))
			if theirs != nil && ours != nil && os.SameFile(theirs, ours) {
				return hint.Usagef("give belay a home and files of its own", "%s is belay's too, and an import would change it", plain.Line(filepath.Join(dir, name)))
			}
		}
	}
	return nil
}

func errNothing(places ...string) error {
	return hint.Usagef("name OpenTerminal's home, or closecode's sessions directory: belay import PATH",
		"there is nothing to import in %s", plain.Line(strings.Join(places, ", ")))
}
