package servers

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/shell"

	"belay/internal/hint"
	"belay/internal/nearest"
)

func (d *document) spec(server hujson.ObjectMember) (Spec, error) {
	s := Spec{Name: strings.TrimSpace(nameOf(server))}
	var seen []string
	for _, m := range members(&server.Value) {
		key := fold(nameOf(m))
		if usual, ok := map[string]string{"transport": "type", "transporttype": "type", "serverurl": "url", "httpurl": "url", "environment": "env"}[key]; ok {
			key = usual
		}
		if slices.Contains(seen, key) && key != "type" && key != "//" {
			return s, d.fault(&m.Name, "keep one of them", "%q gives its %s twice", s.Name, key)
		}
		seen = append(seen, key)
		if m.Value.Value.Kind() == 'n' {
			continue
		}
		if err := s.set(key, &m.Value); err != nil {
			return s, d.fault(&m.Name, hint.Of(err), "%q: %q %v", s.Name, nameOf(m), err)
		}
	}
	if err := s.Check(); err != nil {
		return s, d.fault(&server.Name, `give it "command" and "args", or "url"`, "%q: %v", s.Name, err)
	}
	return s, nil
}

func (s *Spec) set(key string, v *hujson.Value) (err error) {
	switch key {
	case "command":
		if v.Value.Kind() != '[' {
			s.Command, err = scalar(v)
			s.Command = strings.TrimSpace(s.Command)
			return err
		}
		all, err := words(v)
		if len(all) > 0 {
			s.Command, s.Args = all[0], append(all[1:], s.Args...)
		}
		return err
	case "args":
		all, err := words(v)
		s.Args = append(s.Args, all...)
		return err
	case "env":
		s.Env, err = pairs(v)
	case "headers":
		s.Headers, err = pairs(v)
	case "envfile":
		s.EnvFile, err = scalar(v)
	case "cwd":
		s.Dir, err = scalar(v)
	case "url":
		s.URL, err = scalar(v)
		s.URL = strings.TrimSpace(s.URL)
	case "type":
		text, _ := scalar(v)
		s.Type, err = ParseType(text)
	case "disabled", "enabled":
		text, _ := scalar(v)
		on, bad := strconv.ParseBool(text)
		if s.Disabled = s.Disabled || on == (key == "disabled"); bad != nil {
			return hint.Errorf("write true or false", "is unclear")
		}
	case "oauth", "auth":
		return s.OAuth.read(v)
	default:
		// Other programs have keys of their own, such as autoApprove, which counts for nothing here.
		for _, known := range []string{"command", "args", "env", "envFile", "cwd", "url", "headers", "type", "disabled", "enabled", "oauth"} {
			if nearest.Distance(key, fold(known)) <= 1+len(known)/7 {
				return hint.Errorf("did you mean "+known+"?", "is an unknown key")
			}
		}
	}
	return err
}

func (o *OAuth) read(v *hujson.Value) (err error) {
	for _, m := range members(v) {
		switch text, _ := scalar(&m.Value); fold(nameOf(m)) {
		case "clientid":
			o.ClientID = text
		case "clientsecret":
			o.ClientSecret = text
		case "callbackport":
			if o.CallbackPort, err = strconv.Atoi(text); err != nil {
				return hint.Errorf("write a port's number", "has an unclear callbackPort")
			}
		}
	}
	return nil
}

// ParseType reads the name of a transport.
func ParseType(name string) (string, error) {
	if kind, ok := map[string]string{"": "", "remote": "", "local": Stdio, Stdio: Stdio, SSE: SSE, HTTP: HTTP, "streamablehttp": HTTP}[fold(name)]; ok {
		return kind, nil
	}
	return "", hint.Usagef(nearest.Hint(name, []string{Stdio, HTTP, SSE}), "names the unknown transport %q", name)
}

func scalar(v *hujson.Value) (string, error) {
	literal, ok := v.Value.(hujson.Literal)
	if !ok {
		return "", hint.Errorf("put one value in quotes", "must be text")
	}
	return literal.String(), nil
}

// needsShell are the characters with which a line cannot simply be cut into words.
const needsShell = "$`\\"

func words(v *hujson.Value) (all []string, err error) {
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		text, err := scalar(v)
		if err != nil || strings.ContainsAny(text, needsShell) {
			return nil, hint.Errorf(`write ["one", "two"]`, "must be a list")
		}
		return shell.Fields(text, func(string) string { return "" })
	}
	for _, item := range array.Elements {
		text, bad := scalar(&item)
		all, err = append(all, text), errors.Join(err, bad)
	}
	return all, err
}

func pairs(v *hujson.Value) (map[string]string, error) {
	if v.Value.Kind() != '{' {
		return nil, hint.Errorf(`write {"NAME": "value"}`, "must be an object")
	}
	var all map[string]string
	for _, m := range members(v) {
		text, err := scalar(&m.Value)
		if old, twice := all[nameOf(m)]; twice && old != text {
			err = hint.Errorf("keep one of them", "gives %s twice", nameOf(m))
		}
		if err != nil {
			return nil, err
		}
		if m.Value.Value.Kind() == 'n' {
			continue
		}
		if all == nil {
			all = map[string]string{}
		}
		all[nameOf(m)] = text
	}
	return all, nil
}
