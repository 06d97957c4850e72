package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	oskeyring "github.com/zalando/go-keyring"
)

const (
	keyringService = "belay"
	// keyringPatience lets a person answer an unlock dialog, and ends the wait where nobody sees it.
	keyringPatience = 30 * time.Second
)

// A keyring holds secrets by name. Get gives "" for a missing one.
type keyring interface {
	Get(name string) (string, error)
	Set(name, value string) error
	Delete(name string) error
}

func (c *Config) osKeyring() (keyring, error) {
	if c.Bool("BELAY_NO_KEYRING") {
		return nil, errors.New("BELAY_NO_KEYRING is set")
	}
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" && !c.hasSessionBus() {
		return nil, errNoKeyring
	}
	return systemKeyring{}, nil
}

// hasSessionBus is asked first because the D-Bus library would launch a bus and leave it running.
func (c *Config) hasSessionBus() bool {
	if dir := c.env["XDG_RUNTIME_DIR"]; dir != "" {
		if _, err := os.Stat(filepath.Join(dir, "bus")); err == nil {
			return true
		}
	}
	return c.env["DBUS_SESSION_BUS_ADDRESS"] != ""
}

type systemKeyring struct{}

func (systemKeyring) Get(name string) (string, error) {
	return patiently(func() (string, error) { return oskeyring.Get(keyringService, name) })
}

func (systemKeyring) Set(name, value string) error {
	_, err := patiently(func() (string, error) { return "", oskeyring.Set(keyringService, name, value) })
	return err
}

func (systemKeyring) Delete(name string) error {
	_, err := patiently(func() (string, error) { return "", oskeyring.Delete(keyringService, name) })
	return err
}

func patiently(call func() (string, error)) (string, error) {
	var value string
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		if errors.Is(err, oskeyring.ErrNotFound) {
			return "", nil
		}
		return value, err
	case <-time.After(keyringPatience):
		return "", errors.New("it did not answer")
	}
}
