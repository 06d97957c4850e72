package config

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// A seal is the contents that the user trusted, as hashes; "" for a file that was not there.
type seal struct {
	Env string `json:"env"`
	MCP string `json:"mcp"`
}

// Trusted reports whether the user has trusted dir itself, and its .env and
// .mcp.json are still what they were then.
func (c *Config) Trusted(dir string) bool {
	trusted, _, _ := c.trustOf(dir, contents(dir, ".env"))
	return trusted
}

// Trust lets dir's .env and .mcp.json, as they are now, count from the next Load.
func (c *Config) Trust(dir string) error {
	if info, _ := os.Stat(dir); info == nil || !info.IsDir() {
		return hint.Usagef("name a directory that exists", "%s is not a directory", plain.Line(dir))
	}
	return updateTable(c.trustPath(), func(seals map[string]seal) error {
		seals[canonical(dir)] = sealOf(dir, contents(dir, ".env"))
		return nil
	})
}

// Untrust takes back Trust.
func (c *Config) Untrust(dir string) error {
	return updateTable(c.trustPath(), func(seals map[string]seal) error {
		delete(seals, canonical(dir))
		return nil
	})
}

func (c *Config) trustPath() string { return filepath.Join(c.Home, "trust.json") }

// trustOf takes the bytes of .env that the caller will use, so that the file
// cannot change between the check and the use.
func (c *Config) trustOf(dir string, env []byte) (trusted, lapsed bool, err error) {
	seals, err := readTable[seal](c.trustPath())
	then, ok := seals[canonical(dir)]
	if !ok {
		return false, false, err
	}
	trusted = then == sealOf(dir, env)
	return trusted, !trusted, nil
}

func sealOf(dir string, env []byte) seal {
	return seal{Env: digest(env), MCP: digest(contents(dir, ".mcp.json"))}
}

func digest(data []byte) string {
	if len(data) == 0 {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// contents is nil for what cannot be read: ".env" is often a Python environment.
func contents(dir, name string) []byte {
	data, _ := textfile.ReadBytes(filepath.Join(dir, name))
	return data
}

func canonical(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}
