package remote

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
)

// ssh itself writes the account at the front, so a server cannot ask for another's password.
var passwordPrompt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([^\s(]\S*@\S+)'s password|\((\S+@\S+)\) [Pp]assword(?: for \S+)?): *$`)
})

// A prompter answers ssh's questions from the options, the keyring or the user.
type prompter struct {
	name     string
	settings map[string]string
	opts     Options

	mu      sync.Mutex
	typed   map[string]string // passwords and passphrases, kept in memory for reconnecting
	unsaved map[string]bool   // passwords typed during this attempt
	asked   map[string]int    // prompts of this attempt; a repeat means that the answer was wrong
	giveUp  func()
	failed  error
}

func newPrompter(name string, settings map[string]string, o Options) *prompter {
	return &prompter{name: name, settings: settings, opts: o, typed: map[string]string{}}
}

// begin starts an attempt to log in, which giveUp, if not nil, can end.
func (p *prompter) begin(giveUp func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked, p.unsaved, p.giveUp, p.failed = map[string]int{}, map[string]bool{}, giveUp, nil
}

// failure is why a question of this attempt got no answer.
func (p *prompter) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failed
}

func (q prompt) isHostKey() bool { return strings.HasPrefix(q.Text, "The authenticity of host") }

func (q prompt) isPassphrase() bool { return strings.HasPrefix(q.Text, "Enter passphrase for ") }

func (p *prompter) answer(ctx context.Context, q prompt) (string, error) {
	text := plain.Text(strings.TrimSpace(strings.ReplaceAll(q.Text, "\r", "")))
	switch match := passwordPrompt().FindStringSubmatch(q.Text); {
	case q.Kind == "none":
		p.opts.Notify(text)
		return "", nil
	case q.Kind == "confirm" || !strings.HasPrefix(text, "(") && strings.Contains(text, "(yes/no"):
		text, _, _ = strings.Cut(text, " (yes/no")
		yes, err := event.Confirm(ctx, p.opts.Ask, strings.TrimSuffix(text, "?")+"?")
		if yes {
			return "yes", nil
		}
		return "no", err
	case match != nil:
		return p.password(ctx, cmp.Or(match[1], match[2]), text)
	case q.isPassphrase():
		if known, tries := p.recall(text); known != "" && tries == 0 {
			return known, nil
		}
		return p.askAndKeep(ctx, text, text, false)
	}
	return p.opts.Ask.Ask(ctx, event.Question{Text: text, Secret: true})
}

// recall returns what was typed for key before, and how often this attempt has asked for it.
func (p *prompter) recall(key string) (known string, tries int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked[key]++
	return p.typed[key], p.asked[key] - 1
}

func (p *prompter) askAndKeep(ctx context.Context, key, text string, savable bool) (string, error) {
	secret, err := p.opts.Ask.Ask(ctx, event.Question{Text: text, Secret: true})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.typed[key], p.unsaved[key] = secret, savable && secret != ""
	return secret, err
}

var errWrongPassword = errors.New("the password was not accepted")

func (p *prompter) password(ctx context.Context, account, text string) (string, error) {
	key := "ssh:" + account
	// ssh cuts long names short in the prompt.
	user, machine := p.settings["user"], cmp.Or(p.settings["hostkeyalias"], p.settings["hostname"])
	own := account == user+"@"+machine || account == user[:min(len(user), 30)]+"@"+machine
	if own {
		key += ":" + p.settings["port"]
	}
	known, tries := p.recall(key)
	if known == "" && own {
		known = p.opts.Password
	}
	if known == "" && p.opts.Vault != nil {
		known, _ = p.opts.Vault.Get(key)
	}
	if known != "" && tries == 0 {
		return known, nil
	}
	secret, err := p.askAndKeep(ctx, key, text, true)
	if known != "" && errors.Is(err, event.ErrNobody) {
		err = errWrongPassword
	}
	return secret, err
}

// refuse notes why q has no answer, and reports whether that has ended the attempt.
func (p *prompter) refuse(q prompt, err error) bool {
	nobody := errors.Is(err, event.ErrNobody)
	switch {
	case errors.Is(err, errWrongPassword):
		err = hint.Errorf("check the user name and the password (SSH_PASSWORD, or the one in the keyring)", "cannot reach %s: %w", p.name, err)
	case nobody && q.isHostKey():
		err = hint.Errorf("connect once in a terminal to check it, or add it to known_hosts", "the host key of %s is not known, and %w", p.name, err)
	case nobody:
		err = hint.Errorf("load a key with ssh-add, set SSH_PASSWORD, or run this in a terminal",
			"connecting to %s asks %q, and %w", p.name, plain.Clip(strings.TrimSpace(q.Text), 120), err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failed = err
	// Without this key, ssh may still get in with another, or with a password.
	if p.giveUp == nil || nobody && q.isPassphrase() {
		return false
	}
	p.giveUp()
	return true
}

// succeeded offers to remember the passwords that have just worked.
func (p *prompter) succeeded(ctx context.Context) {
	worked := map[string]string{}
	p.mu.Lock()
	for key, unsaved := range p.unsaved {
		if unsaved && p.opts.Vault != nil {
			worked[key] = p.typed[key]
		}
	}
	p.mu.Unlock()
	p.begin(nil)
	if len(worked) == 0 || p.opts.Vault.CheckKeyring() != nil {
		return
	}
	for key, password := range worked {
		question := "Remember the password of " + plain.Line(strings.TrimPrefix(key, "ssh:")) + " in the system's keyring?"
		if yes, _ := event.Confirm(ctx, p.opts.Ask, question); !yes {
			_ = p.opts.Vault.Delete(key) // any that is stored has just failed
		} else if err := p.opts.Vault.SetKeyringOnly(key, password); err != nil {
			p.opts.Notify("the password was not remembered: " + hint.Text(err))
		}
	}
}
