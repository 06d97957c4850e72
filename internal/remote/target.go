package remote

import (
	"cmp"
	"strings"
	"unicode"

	"belay/internal/hint"
	"belay/internal/host"
)

// The ways of reaching a target.
const (
	SSH        = "ssh"
	Docker     = "docker"
	Podman     = "podman"
	Kubernetes = "kubernetes"
	Sandbox    = "sandbox" // a throwaway container that sees only Workspace
)

// A Target says how to reach a machine or a container.
type Target struct {
	Name      string   `json:"name" toml:"-"`
	Mode      string   `json:"mode" toml:"mode,omitempty"` // "" is SSH
	Host      string   `json:"host,omitempty" toml:"host,omitempty"`
	User      string   `json:"user,omitempty" toml:"user,omitempty"`
	Port      int      `json:"port,omitempty" toml:"port,omitempty"`
	KeyPath   string   `json:"key,omitempty" toml:"key,omitempty"`
	Container string   `json:"container,omitempty" toml:"container,omitempty"`
	Namespace string   `json:"namespace,omitempty" toml:"namespace,omitempty"`
	Pod       string   `json:"pod,omitempty" toml:"pod,omitempty"`
	Image     string   `json:"image,omitempty" toml:"image,omitempty"`
	Engine    string   `json:"-" toml:"-"` // a sandbox's client, if it must be that one
	Workspace string   `json:"workspace,omitempty" toml:"workspace,omitempty"`
	Policy    string   `json:"policy,omitempty" toml:"policy,omitempty"`
	Tags      []string `json:"tags,omitempty" toml:"tags,omitempty"`
	Commands  []string `json:"commands,omitempty" toml:"commands,omitempty"` // for a terminal to run on connecting
}

// IsLocal reports whether t stands for this machine, which is not dialled.
func (t Target) IsLocal() bool { return t.Mode == host.LocalName }

// Address is what the client program is given: a host, a container, a pod or an image.
func (t Target) Address() string {
	switch t.Mode {
	case Docker, Podman:
		return cmp.Or(t.Container, t.Host, t.Name)
	case Kubernetes:
		return cmp.Or(t.Pod, t.Host, t.Name)
	case Sandbox:
		return cmp.Or(t.Image, DefaultImage)
	}
	return cmp.Or(t.Host, t.Name)
}

const maxWord = 255

// Validate refuses a target that a client program, or a ProxyCommand's shell, could misread.
func (t Target) Validate() error {
	switch t.Mode {
	case "", SSH, Docker, Podman, Kubernetes, Sandbox:
	default:
		return hint.Usagef("use ssh, docker, podman or kubernetes", "target %q has the unknown mode %q", t.Name, t.Mode)
	}
	// Whatever has this name is judged and snapshotted as this machine.
	if t.Name == host.LocalName {
		return hint.Usagef("give it another name, or write ssh://local", "%q is the name of this machine", t.Name)
	}
	if t.Address() == "" {
		return hint.Usagef("write NAME, USER@HOST:PORT, docker:NAME or k8s:NAMESPACE/POD", "the target has no address")
	}
	if t.Port < 0 || t.Port > 65535 {
		return hint.Usagef("a port is a number from 1 to 65535", "target %q has port %d", t.Name, t.Port)
	}
	// A user may be DOMAIN\name.
	for _, word := range []string{t.Address(), strings.Replace(t.User, `\`, "_", 1), t.Container, t.Namespace} {
		if len(word) > maxWord || strings.HasPrefix(word, "-") || strings.ContainsFunc(word, misread) {
			return hint.Usagef("a name has up to 255 letters, digits and . _ - : / @ + %, and does not start with -",
				"%.80q is not a usable name", word)
		}
	}
	return nil
}

func misread(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-:/@+%", r)
}
