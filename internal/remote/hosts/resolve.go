package hosts

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/nearest"
	"belay/internal/remote"
)

// MaxTargets is how many targets one list may name.
const MaxTargets = 1000

const forms = "write NAME, USER@HOST:PORT, docker:NAME, podman:NAME, k8s:NAMESPACE/POD or @TAG"

// Resolve turns a list such as "web1,@db,root@10.0.0.5:2222" into targets, each once. A name that
// is not in the book is left to ssh. "local" gives a target that IsLocal. Every target's Name resolves to it again.
func (b *Book) Resolve(list string) ([]remote.Target, error) {
	entries, err := b.entries()
	if err != nil {
		return nil, err
	}
	var targets []remote.Target
	for word := range strings.SplitSeq(list, ",") {
		found, err := b.resolve(strings.TrimSpace(word), entries)
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			// A remembered root@prod is under the policy that prod has now.
			if spelt, err := Parse(t.Name); err == nil && entries[t.Name].Source == Saved {
				t.Policy = cmp.Or(entries[spelt.Host].Policy, t.Policy)
			}
			if !slices.ContainsFunc(targets, func(other remote.Target) bool { return other.Name == t.Name }) {
				targets = append(targets, t)
			}
		}
		if len(targets) > MaxTargets {
			return nil, hint.Usagef("take them in parts", "a list may name up to %d targets", MaxTargets)
		}
	}
	return targets, nil
}

// One is Resolve where a single target is wanted.
func (b *Book) One(name string) (remote.Target, error) {
	targets, err := b.Resolve(name)
	if err != nil {
		return remote.Target{}, err
	}
	if len(targets) > 1 {
		return remote.Target{}, hint.Usagef("name one of them, such as "+targets[0].Name, "%q stands for %d targets", name, len(targets))
	}
	return targets[0], nil
}

func (b *Book) resolve(word string, entries map[string]Entry) ([]remote.Target, error) {
	if tag, ok := strings.CutPrefix(word, "@"); ok {
		return tagged(tag, entries)
	}
	if e, ok := entries[word]; ok {
		return []remote.Target{e.Target}, e.Validate()
	}
	if word == host.LocalName {
		t := configured(b.config.Targets[word])
		t.Name, t.Mode = word, host.LocalName
		return []remote.Target{t}, nil
	}
	t, err := Parse(word)
	if err != nil {
		return nil, err
	}
	if e, ok := entries[t.Name]; ok {
		t = e.Target
	} else if e, ok := entries[t.Host]; ok && isSSH(e.Target) {
		// root@prod is still prod, under prod's policy.
		e.Host, e.User, e.Port = e.Address(), cmp.Or(t.User, e.User), cmp.Or(t.Port, e.Port)
		e.Name, e.Tags = t.Name, nil
		t = e.Target
	}
	return []remote.Target{t}, t.Validate()
}

func tagged(tag string, entries map[string]Entry) ([]remote.Target, error) {
	var targets []remote.Target
	var tags []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		t := entries[name].Target
		if tags = append(tags, t.Tags...); slices.Contains(t.Tags, tag) {
			if err := t.Validate(); err != nil {
				return nil, err
			}
			targets = append(targets, t)
		}
	}
	if targets != nil {
		return targets, nil
	}
	remedy := `give targets tags = ["NAME"] in config.toml, or with "belay hosts"`
	if slices.Sort(tags); tags != nil {
		remedy = nearest.Hint(tag, slices.Compact(tags))
	}
	return nil, hint.Usagef(remedy, "no target has the tag %.80q", tag)
}

// Parse reads an address, without looking in the book: [ssh://][USER@]HOST[:PORT],
// docker:NAME, podman:NAME, k8s:[NAMESPACE/]POD[/CONTAINER] or sandbox:IMAGE.
func Parse(address string) (remote.Target, error) {
	var t remote.Target
	var ok bool
	switch scheme, rest, colon := strings.Cut(address, ":"); {
	case !colon:
		t, ok = parseSSH(address)
	case scheme == remote.Docker || scheme == remote.Podman:
		t, ok = remote.Target{Mode: scheme, Container: rest}, rest != ""
	case scheme == remote.Sandbox:
		t, ok = remote.Target{Mode: scheme, Image: rest}, rest != ""
	case scheme == "k8s" || scheme == remote.Kubernetes:
		parts := strings.Split(rest, "/")
		ok = len(parts) <= 3 && !slices.Contains(parts, "")
		if len(parts) == 1 {
			parts = []string{"", rest}
		}
		t = remote.Target{Mode: remote.Kubernetes, Namespace: parts[0], Pod: parts[1], Container: strings.Join(parts[2:], "/")}
	default:
		t, ok = parseSSH(strings.TrimSuffix(strings.TrimPrefix(address, "ssh://"), "/"))
	}
	if at := strings.LastIndexByte(address, '@'); !ok && at > 0 && strings.Contains(strings.TrimPrefix(address[:at], "ssh://"), ":") {
		return remote.Target{}, hint.Usagef("write USER@HOST; belay asks for the password", "an address cannot hold a password")
	}
	if !ok {
		return t, hint.Usagef(forms+"; a port is a number from 1 to 65535", "%.80q is not a target", address)
	}
	t.Name = spell(t)
	return t, t.Validate()
}

func parseSSH(address string) (t remote.Target, ok bool) {
	t.Mode, t.Host = remote.SSH, address
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		if t.User, t.Host = address[:at], address[at+1:]; at == 0 || strings.Contains(t.User, ":") {
			return t, false // USER:PASSWORD@ would put a password in files and argument lists
		}
	}
	if _, err := netip.ParseAddr(t.Host); err == nil {
		return t, true
	}
	if colon := strings.LastIndexByte(t.Host, ':'); colon > strings.LastIndexByte(t.Host, ']') {
		port, err := strconv.ParseUint(t.Host[colon+1:], 10, 16)
		if err != nil || port == 0 {
			return t, false
		}
		t.Host, t.Port = t.Host[:colon], int(port)
	}
	if inner, bracketed := strings.CutPrefix(t.Host, "["); bracketed {
		t.Host, bracketed = strings.CutSuffix(inner, "]")
		_, err := netip.ParseAddr(t.Host)
		return t, bracketed && err == nil
	}
	return t, t.Host != "" && !strings.ContainsAny(t.Host, ":/")
}

// spell is the reverse of Parse.
func spell(t remote.Target) string {
	address := t.Address()
	switch {
	case t.Mode == remote.Kubernetes:
		return "k8s:" + strings.Trim(t.Namespace+"/"+address+"/"+t.Container, "/")
	case !isSSH(t):
		return t.Mode + ":" + address
	case t.Port != 0 && strings.Contains(address, ":"):
		address = "[" + address + "]"
	}
	if t.Port != 0 {
		address += ":" + strconv.Itoa(t.Port)
	}
	if t.User != "" {
		return t.User + "@" + address
	}
	switch before, _, _ := strings.Cut(address, ":"); {
	case address == host.LocalName, t.Port != 0 && slices.Contains([]string{remote.Docker, remote.Podman, remote.Sandbox, remote.Kubernetes, "k8s"}, before):
		return "ssh://" + address
	}
	return address
}

// Sandbox is the target for "--sandbox docker[:IMAGE]" or "podman[:IMAGE]": a throwaway container that sees only workspace.
func Sandbox(flag, workspace string) (remote.Target, error) {
	engine, image, _ := strings.Cut(flag, ":")
	if engine != remote.Docker && engine != remote.Podman {
		return remote.Target{}, hint.Usagef("write docker, docker:IMAGE, podman or podman:IMAGE", "%.80q is not a sandbox", flag)
	}
	t := remote.Target{Mode: remote.Sandbox, Image: image, Workspace: workspace}
	if t.Name = spell(t); engine == remote.Podman {
		t.Engine = engine
	}
	return t, t.Validate()
}

// Service is the machine that SSH_HOST names for "belay serve", and its password for remote.Options.
// Without SSH_HOST the target IsLocal.
func (b *Book) Service() (t remote.Target, password string, err error) {
	get := b.config.Getenv
	if get("SSH_HOST") == "" {
		t, err = b.One(host.LocalName)
		return t, "", err
	}
	t, ok := parseSSH(get("SSH_HOST"))
	if !ok {
		return t, "", hint.Usagef("set it to a host name or an address", "SSH_HOST is not a host")
	}
	if text := get("SSH_PORT"); text != "" && t.Port == 0 {
		if t.Port, err = strconv.Atoi(text); err != nil || t.Port < 1 {
			return t, "", hint.Usagef("a port is a number from 1 to 65535", "SSH_PORT is %.80q", text)
		}
	}
	t.User, t.Port, t.KeyPath = cmp.Or(t.User, get("SSH_USER"), "root"), cmp.Or(t.Port, 22), get("SSH_KEY_PATH")
	t.Name = spell(t)
	if c, ok := b.config.Targets[t.Host]; ok && c.Mode == remote.SSH {
		// SSH_HOST=prod is still prod, under prod's policy.
		t.Host, t.Policy, t.Workspace = cmp.Or(c.Host, t.Host), c.Policy, c.Workspace
	}
	return t, get("SSH_PASSWORD"), t.Validate()
}
