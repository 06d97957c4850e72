package guard

import (
	"strings"
	"sync"

	"belay/internal/hint"
)

// maxContent is how much of a file or an answer is judged.
const maxContent = 1 << 20

// An indicator is a set of signs that are harmless alone and malware together.
type indicator struct {
	what  string
	signs []rule // the rarest first
}

var indicators = sync.OnceValue(func() []indicator {
	word := func(keywords string) rule { return newRule("", keywords, `KEY`) }
	sends := word("smtplib|requests.post|urlopen|webhooks/|api.telegram.org|sendall(|http.post|uploadstring|invoke-restmethod")
	return []indicator{
		{"a reverse shell", []rule{newRule("", "/dev/tcp/|/dev/udp/", `\b(?:ba|z|da)?sh +-i *[0-9]?[<>]+&? *KEY[\w.$-]+/[\w$]+`)}},
		{"a reverse shell", []rule{newRule("", "nc |ncat |netcat ", `\bKEY[^\n|;]{0,60}-[ec] +(?:/bin/(?:ba)?sh|cmd\.exe)\b`)}},
		{"a reverse shell", []rule{newRule("", "mkfifo", `KEY[^\n]{0,80}sh +-i[^\n]{0,20}\| *nc `)}},
		{"a reverse shell", []rule{newRule("", "dup2", `(?s)\.connect\(\(.{0,200}dup2\(\w+\.fileno\(\).{0,300}(?:pty\.spawn|sh["'], *["']-i)`)}},
		{"a keylogger", []rule{word("pynput|getasynckeystate|wh_keyboard_ll|keyboard.on_press|keyboard.hook"),
			word("on_press|getasynckeystate|wh_keyboard_ll|keyboard.hook"), sends,
			newRule("", "keylog|keystroke|stealth|hidden|log", `keylog|keystroke|stealth|\blog\w* *\+=`)}},
		{"a keylogger", []rule{newRule("", "keylog|key_log|keystrokes", `open\([^\n]{0,60}KEY|filename *= *[^\n]{0,60}KEY`),
			word("pynput|getasynckeystate|wh_keyboard_ll|keyboard.on_press|keyboard.hook")}},
		{"ransomware", []rule{newRule("", "encrypted", `your (?:\w+ ){0,2}files (?:have been|are|were) encrypted`),
			word("bitcoin|btc|monero|ransom"), word("encrypt(|encryptor|createcipher|openssl enc|.seal(")}},
		{"a credential stealer", []rule{word("login data|logins.json|key4.db|wallet.dat"),
			word("cryptunprotectdata|password_value|encryptedpassword"), sends}},
		{"a web shell", []rule{newRule("", "$_get|$_post|$_request", `<\?php\s+@?(?:eval|assert|system|passthru|shell_exec)\s*\(\s*(?:base64_decode\s*\(\s*)?KEY`)}},
		{"a hidden miner", []rule{word("stratum+tcp://|stratum+ssl://"), newRule("", "ld.so.preload|history -c|exec -a", `>+ */etc/ld\.so\.preload|history -c|exec -a`)}},
	}
})

// detection matches a line that searches for, blocks or tests a sign instead of using it.
var detection = sync.OnceValue(func() rule {
	return newRule("", "grep|rg |$|pattern|regex|signature|indicator|contains|match|deny|refuse|block",
		`\b(?:[ezf]?grep|rg) |^\s*\$\w+ *= *["/]|\b(?:pattern|regex|signature|indicator|contains|match|deny|refuse|block)`)
})

// malware names what text looks like, or returns "".
func malware(text string) string {
	text = strings.ToLower(text[:min(len(text), maxContent)])
next:
	for _, ind := range indicators() {
		for _, sign := range ind.signs {
			if !used(text, sign) {
				continue next
			}
		}
		return ind.what
	}
	return ""
}

func used(text string, sign rule) bool {
	for _, m := range sign.find(text) {
		before := text[max(0, m[0]-200):m[0]]
		if detection().find(before[strings.LastIndexByte(before, '\n')+1:]) == nil {
			return true
		}
	}
	return false
}

// CheckContent refuses contents, about to be written, that show clear signs of malware.
func CheckContent(text []byte) error {
	if what := malware(string(text[:min(len(text), maxContent)])); what != "" {
		return hint.Errorf("this check is a heuristic: write the file yourself, or set AGENT_DISABLE_GUARDRAILS=true in your own environment",
			"refused: the contents look like %s", what)
	}
	return nil
}

// Scrub replaces the code blocks and lines of an answer that CheckContent would refuse,
// or all of it if the signs are spread over several, and reports whether it did.
func Scrub(text string) (string, bool) {
	what := malware(text)
	if what == "" {
		return text, false
	}
	parts := strings.Split(text, "```")
	for i, part := range parts {
		if fenced := i%2 == 1; !fenced {
			parts[i] = scrubLines(part)
		} else if found := malware(part); found != "" {
			parts[i] = "\n" + removed(found) + "\n"
		}
	}
	if text = strings.Join(parts, "```"); malware(text) != "" {
		return removed(what), true
	}
	return text, true
}

func scrubLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if what := malware(line); what != "" {
			lines[i] = removed(what)
		}
	}
	return strings.Join(lines, "\n")
}

func removed(what string) string { return "[removed: this looked like " + what + "]" }
