// Package config gathers belay's settings: the environment, ./.env, the home's
// .env and config.toml, in that order of strength.
//
// A setting that is wrong is an error, never a fall back to a looser default.
// A file in the working directory counts only once the user has trusted it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// formatVersion is that of config.toml, the trust list and the key file.
const formatVersion = 1

// Options say where Load looks.
type Options struct {
	Dir     string   // the working directory; "" for the process's own
	Environ []string // NAME=value; nil for the process's own
}

// Config is the settings as they stood at Load.
type Config struct {
	Home    string   // belay's own directory
	Notices []string // what was ignored and why; safe for a terminal
	// ServeNotices are further notices that matter only to "belay serve". Most
	// projects' .env files set PORT or API_KEY for themselves.
	ServeNotices []string
	Settings

	env, dirEnv, homeEnv map[string]string
	vault                *Vault
}

// Load reads the settings, and makes belay's home if it is missing.
func Load(o Options) (*Config, error) {
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	c := &Config{env: environment(o.Environ)}
	if err := c.makeHome(); err != nil {
		return nil, err
	}
	c.vault = &Vault{path: filepath.Join(c.Home, "keys.json"), keyring: c.osKeyring}
	text, err := readOptional(c.Path())
	if err != nil {
		return nil, err
	}
	if c.Settings, err = parseSettings(c.Path(), text); err != nil {
		return nil, err
	}
	for _, name := range switches {
		if err := checkVariable(name, c.env[name]); err != nil {
			return nil, hint.Usagef(hint.Of(err), "in the environment: %w", err)
		}
	}
	if err := c.loadHomeEnv(); err != nil {
		return nil, err
	}
	if err := c.loadDirEnv(o.Dir); err != nil {
		return nil, err
	}
	return c, nil
}

// Path is where config.toml is, or would be.
func (c *Config) Path() string { return filepath.Join(c.Home, "config.toml") }

func environment(environ []string) map[string]string {
	env := make(map[string]string, len(environ))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		env[name] = value
	}
	return env
}

func (c *Config) userHome() string {
	if runtime.GOOS == "windows" && c.env["USERPROFILE"] != "" {
		return c.env["USERPROFILE"]
	}
	return c.env["HOME"]
}

// expandTilde does what a shell would have done to a path.
func (c *Config) expandTilde(path string) string {
	if home := c.userHome(); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

func (c *Config) makeHome() (err error) {
	home := c.expandTilde(c.env["BELAY_HOME"])
	if home == "" {
		if c.userHome() == "" {
			return hint.Usagef("set HOME, or BELAY_HOME to a directory for belay's files", "there is no home directory")
		}
		home = filepath.Join(c.userHome(), ".belay")
	}
	if c.Home, err = filepath.Abs(home); err == nil {
		err = os.MkdirAll(c.Home, 0o700)
	}
	if err != nil {
		return hint.Usagef("set BELAY_HOME to a directory that you can write to", "cannot make belay's home: %w", err)
	}
	if info, _ := os.Stat(c.Home); info != nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 && c.ownsHome(info) {
		_ = os.Chmod(c.Home, 0o700) // a mounted volume may refuse; the files in it are private anyway
	}
	return nil
}

// ownsHome keeps BELAY_HOME=/tmp or BELAY_HOME=~ from closing a directory that others need.
func (c *Config) ownsHome(info fs.FileInfo) bool {
	if info.Mode()&fs.ModeSticky != 0 || sameFile(c.Home, c.userHome()) {
		return false
	}
	entries, _ := os.ReadDir(c.Home)
	for _, e := range entries {
		if e.Name() == "config.toml" || e.Name() == ".env" {
			return true
		}
	}
	return len(entries) == 0 || filepath.Base(c.Home) == ".belay"
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// readOptional reads one of the user's own files. A link to nowhere is an
// error, since the policy that it stood for would silently be gone.
func readOptional(path string) (string, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Anything but a link was made just now, by another belay.
		if info, _ := os.Lstat(path); info != nil && info.Mode()&fs.ModeSymlink != 0 {
			return "", hint.Usagef("repair the link, or remove it", "%s is a link to a missing file", plain.Line(path))
		}
		return "", nil
	}
	if err != nil {
		remedy := hint.Of(err)
		if remedy == "" {
			remedy = "check the file's owner and permissions"
		}
		return "", hint.Usagef(remedy, "%w", err)
	}
	return text, nil
}

// at makes err a usage error that names a file and a line.
func at(path string, line int, err error) error {
	return hint.Usagef(hint.Of(err), "%s:%d: %w", plain.Line(path), line, err)
}

// Cause is what is wrong with a setting, without the file and line that err names.
func Cause(err error) error {
	if e, ok := errors.AsType[*hint.Error](err); ok {
		return cmp.Or(errors.Unwrap(e.Err), err)
	}
	return err
}

func (c *Config) notice(format string, args ...any) {
	c.Notices = append(c.Notices, plain.Line(fmt.Sprintf(format, args...)))
}

func errNewer(path string, version int) error {
	return hint.Usagef("upgrade belay", "%s has format version %d, and this belay knows only %d", plain.Line(path), version, formatVersion)
}
