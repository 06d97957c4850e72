package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"belay/internal/hint"
)

// A Vault keeps secrets in the operating system's keyring, or in a file that
// only the user can read. The file also lists what is in the keyring, so that
// asking for anything else never opens it.
type Vault struct {
	path    string
	keyring func() (keyring, error)

	mu      sync.Mutex
	fetched map[string]string // from the keyring, for masking
}

// A stored secret is either in the keyring or here.
type stored struct {
	Keyring bool   `json:"keyring,omitempty"`
	Value   string `json:"value,omitempty"`
}

// Vault returns the store of keys and passwords.
func (c *Config) Vault() *Vault { return c.vault }

// Get returns a secret, or "" if there is none of that name.
func (v *Vault) Get(name string) (string, error) {
	secrets, err := readTable[stored](v.path)
	if s := secrets[name]; !s.Keyring {
		return s.Value, err
	}
	ring, err := v.keyring()
	if err != nil {
		return "", errKeyring(name, err)
	}
	value, err := ring.Get(name)
	if err != nil {
		return "", errKeyring(name, err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.fetched == nil {
		v.fetched = map[string]string{}
	}
	v.fetched[name] = value
	return value, nil
}

// Set stores a secret and says where: "the system keyring", or the file's path.
func (v *Vault) Set(name, value string) (where string, err error) {
	where = "the system keyring"
	err = updateTable(v.path, func(secrets map[string]stored) error {
		if value == "" {
			return hint.Usagef("paste the key, then press Enter", "the key is empty")
		}
		secrets[name] = stored{Keyring: true}
		if v.toKeyring(name, value) != nil {
			secrets[name], where = stored{Value: value}, v.path
		}
		return nil
	})
	return where, err
}

// SetKeyringOnly is Set for passwords, which never go to a file.
func (v *Vault) SetKeyringOnly(name, value string) error {
	return updateTable(v.path, func(secrets map[string]stored) error {
		secrets[name] = stored{Keyring: true}
		return v.toKeyring(name, value)
	})
}

// Delete forgets a secret. A missing one is no error.
func (v *Vault) Delete(name string) error {
	return updateTable(v.path, func(secrets map[string]stored) error {
		inKeyring := secrets[name].Keyring
		delete(secrets, name)
		if !inKeyring {
			return nil
		}
		ring, err := v.keyring()
		if err == nil {
			err = ring.Delete(name)
		}
		return errKeyring(name, err)
	})
}

// Names lists the stored secrets, without opening the keyring.
func (v *Vault) Names() ([]string, error) {
	secrets, err := readTable[stored](v.path)
	return slices.Sorted(maps.Keys(secrets)), err
}

// CheckKeyring returns nil if the keyring answers, or else why not, with a remedy.
func (v *Vault) CheckKeyring() error {
	ring, err := v.keyring()
	if err == nil {
		_, err = ring.Get("belay doctor")
	}
	if err != nil {
		return hint.Errorf(fmt.Sprintf("keys go to %s instead; %s", v.path, keyringRemedy), "no keyring: %w", err)
	}
	return nil
}

func (v *Vault) toKeyring(name, value string) error {
	ring, err := v.keyring()
	if err == nil {
		err = ring.Set(name, value)
	}
	return errKeyring(name, err)
}

func (v *Vault) known() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	values := slices.Collect(maps.Values(v.fetched))
	secrets, _ := readTable[stored](v.path)
	for _, s := range secrets {
		values = append(values, CleanKey(s.Value))
	}
	return values
}

const keyringRemedy = "unlock the keyring, or start one such as gnome-keyring"

var errNoKeyring = errors.New("this session has none")

func errKeyring(name string, err error) error {
	if err == nil {
		return nil
	}
	return hint.Errorf(keyringRemedy, "cannot use the keyring for %s: %w", show(name), err)
}
