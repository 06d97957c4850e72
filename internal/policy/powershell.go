package policy

import (
	"path"
	"slices"
	"strings"
)

// PowerShell is not parsed in full. Plain commands that only read are known, and so are disasters; all else asks.

// Commands that only read, whatever their plain arguments. Aliases that are other programs off Windows (sort, tee) are left out.
const psReading = `get-childitem gci dir ls get-content gc cat type get-item gi get-itemproperty gp get-itempropertyvalue get-location gl pwd set-location cd sl chdir push-location pop-location test-path
	resolve-path split-path join-path convert-path get-process gps ps get-service gsv get-date get-command gcm get-member gm get-alias gal get-variable gv get-history get-host get-psdrive get-filehash
	get-acl get-computerinfo get-culture get-timezone get-uptime get-volume get-disk get-partition get-netadapter get-netipaddress get-netipconfiguration get-nettcpconnection get-netroute get-winevent
	get-eventlog get-hotfix get-localuser get-localgroup get-scheduledtask get-executionpolicy get-random get-unique select-string sls select-object select where-object where ? sort-object group-object group
	measure-object measure compare-object format-table ft format-list fl format-wide format-hex out-string out-null out-host write-output echo write-host convertto-json convertfrom-json convertto-csv
	convertfrom-csv import-csv start-sleep whoami`

// Programs whose arguments mean the same as in any shell, and that the usual rules judge.
const psNative = "git docker kubectl helm gh rg"

// A psCommand is the words of one command, with quotes removed.
type psCommand struct {
	text  string
	words []string
	plain bool // nothing in it is evaluated
	piped bool
}

// splitPowerShell cuts text into commands. Every bracket starts a new one, so that a disaster is found at any depth.
func splitPowerShell(text string) []psCommand {
	var out []psCommand
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	cur, word, inWord, start := psCommand{plain: true}, strings.Builder{}, false, 0
	endWord := func() {
		if inWord {
			cur.words = append(cur.words, word.String())
		}
		word.Reset()
		inWord = false
	}
	var quote rune
	escaped := false
	for i, r := range text + "\n" {
		switch {
		case escaped:
			escaped = false
			word.WriteRune(r)
		case r == quote:
			quote = 0
		case r >= '\u0080' && (r <= '\u00a0' || r >= '\u2000' && r <= '\u206f'), r < ' ' && r != '\t' && r != '\n':
			cur.plain = false // PowerShell takes typographic quotes, dashes and spaces for the plain ones
			if r >= '\u2013' && r <= '\u2015' {
				word.WriteByte('-')
			}
		case r == '`' && quote != '\'':
			escaped, cur.plain = true, false
		case r == '$' && quote != '\'':
			cur.plain = cur.plain && like(strings.ToLower(text[i:]), "$env:* $home* $pwd* $true* $false* $psversiontable*")
			fallthrough
		case quote != 0:
			inWord = true
			word.WriteRune(r)
		case r == '\'' || r == '"':
			quote, inWord = r, true
			cur.plain = cur.plain && (word.Len() == 0 && len(cur.words) > 0 || strings.HasSuffix(word.String(), "=")) && !strings.HasSuffix(text[:i], string(r))
		case r == ' ' || r == '\t':
			endWord()
		case strings.ContainsRune(";\n|&(){}", r):
			endWord()
			chained := r == '&' && (strings.HasPrefix(text[i:], "&&") || strings.HasSuffix(text[:i], "&"))
			cur.text, cur.plain = strings.TrimSpace(text[start:i]), cur.plain && (chained || strings.ContainsRune(";\n|", r))
			if len(cur.words) > 0 || !cur.plain {
				out = append(out, cur)
			}
			cur, start = psCommand{plain: true, piped: r == '|'}, min(i+1, len(text))
		default:
			cur.plain = cur.plain && !strings.ContainsRune("<>@#[]", r)
			inWord = true
			word.WriteRune(r)
		}
	}
	if start < len(text) { // a quote or a backtick has swallowed the end
		endWord()
		cur.plain = false
		out = append(out, cur)
	}
	return out
}

func (j *judge) powerShell(text string) {
	if !j.enter() {
		return
	}
	defer j.leave()
	commands := splitPowerShell(text)
	if j.steps += len(commands); j.steps > maxSteps {
		j.tooComplex = true
		return
	}
	lower := strings.ToLower(text)
	named := func(names string) bool {
		return slices.ContainsFunc(commands, func(p psCommand) bool { return among(p.name(), names) })
	}
	fed := slices.ContainsFunc(commands, func(p psCommand) bool { return p.piped && among(p.name(), shells) })
	downloads := named("invoke-webrequest iwr invoke-restmethod irm curl wget") || like(lower, "*.downloadstring(*")
	switch executes := named("iex invoke-expression") || fed || strings.Contains(lower, "[scriptblock]::create"); {
	case executes && strings.Contains(lower, "sockets.tcpclient"):
		j.note(Verdict{Class: Catastrophic, Reason: "it hands a shell to another machine"})
	case executes && downloads:
		j.note(Verdict{Class: Catastrophic, Reason: "it runs a download as a script"})
	}
	dir := j.Dir
	for _, p := range commands {
		c := &call{judge: j, sc: scope{dirs: []string{dir}}, name: show(p.name()), part: &Part{Forms: []string{strings.Join(p.words, " ")}}}
		if p.plain {
			c.part.Names = []string{p.text}
		}
		c.psJudge(p)
		if among(p.name(), "set-location cd sl chdir push-location pop-location") {
			if dir = ""; len(p.words) == 2 {
				dir = c.psPath(p.words[1])
			}
		}
		j.parts = append(j.parts, *c.part)
	}
}

func (p psCommand) name() string {
	if len(p.words) == 0 {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(strings.ToLower(strings.ReplaceAll(p.words[0], `\`, "/"))), ".exe"), ".com")
}

func (c *call) psJudge(p psCommand) {
	name := p.name()
	if name == "" {
		c.found(untold("its syntax is not understood"))
		return
	}
	c.psDisaster(name, p.words[1:])
	redefined := c.Functions[p.words[0]] || c.Functions[name] || c.Aliases[name] != "" && !among(strings.ToLower(c.Aliases[name]), psReading)
	remote := slices.ContainsFunc(p.words[1:], func(w string) bool {
		return like(strings.ToLower(w), `\\* //* *:\\\\* *::* -cn* -comp* -cim* -session* -outv* -ov* -*variable* -pv* -ev* -wv* -iv*`)
	})
	switch bare := strings.EqualFold(strings.TrimSuffix(p.words[0], ".exe"), name); {
	case !p.plain || redefined || !bare:
		c.found(untold("belay reads only plain PowerShell commands"))
	case among(name, psReading) && !remote:
		for _, w := range p.words[1:] {
			if abs := c.psPath(w); abs != "" && !among(name, "get-childitem gci dir ls test-path set-location cd") {
				c.read(arg{s: abs, pattern: abs})
			}
		}
	case among(name, psNative) && !strings.ContainsAny(p.text, "$,%*"):
		argv := []arg{{s: name}}
		for _, w := range p.words[1:] {
			argv = append(argv, arg{s: w})
		}
		native := &call{judge: c.judge, sc: c.sc, part: &Part{}}
		native.run(argv)
		if c.part.Forms = append(c.part.Forms, native.part.Forms...); native.part.Class == Read || native.part.Query {
			c.found(native.part.Verdict)
		} else {
			v := untold(native.part.Reason)
			v.HighRisk, v.Protected = native.part.HighRisk, native.part.Protected
			c.found(v)
		}
	default:
		c.found(untold(c.name + " is not a command that belay knows to only read"))
	}
}

// psPath is a word as an absolute path with slashes, or "".
func (c *call) psPath(word string) string {
	p := strings.ReplaceAll(word, `\`, "/")
	first, _, _ := strings.Cut(p, "/")
	known := map[string]string{"~": c.Home, "$home": c.Home, "$env:userprofile": c.Home, "%userprofile%": c.Home, "$env:home": c.Home, "$env:systemdrive": "c:", "$env:systemroot": "c:/windows", "$env:windir": "c:/windows"}
	if value, ok := known[strings.ToLower(first)]; ok {
		p = value + p[len(first):]
	}
	if len(p) == 2 && p[1] == ':' {
		p += "/"
	}
	if p = join(c.sc.dir(), p); p == "" {
		return ""
	}
	return path.Clean(p)
}

func (c *call) psDisaster(name string, args []string) {
	has := func(patterns string) bool {
		return slices.ContainsFunc(args, func(a string) bool { return like(strings.ToLower(a), patterns) })
	}
	switch {
	case has("-whatif"):
	case among(name, "stop-computer restart-computer reboot poweroff halt"), name == "shutdown" && !has("/a -a /? -c /l"):
		c.disaster("stops the machine")
	case among(name, "format-volume clear-disk remove-partition") || like(name, "mkfs*"), name == "format" && has("*:"), name == "dd" && has("of=/dev/sd* of=/dev/nvme* of=/dev/disk* of=*physicaldrive*"):
		c.disaster("erases a disk")
	case among(name, "remove-item ri rm rmdir rd del erase") && has("-r* -fr /s"):
		for _, a := range args {
			if strings.HasPrefix(a, "-") {
				_, a, _ = strings.Cut(a, ":") // -Path:C:\
			}
			for target := range strings.SplitSeq(a, ",") {
				c.psWipes(target)
			}
		}
	case among(name, "cmd powershell pwsh sudo iex invoke-expression"):
		c.powerShell(strings.Join(slices.DeleteFunc(slices.Clone(args), func(a string) bool { return like(strings.ToLower(a), "/c /k -c -command -nop*") }), " "))
	case among(name, "diskpart bcdedit vssadmin initialize-disk"):
		c.risky("can destroy data or keep the machine from starting")
	}
}

func (c *call) psWipes(target string) {
	if target == "" || target[0] == '-' || len(target) == 2 && target[0] == '/' && target != "/*" {
		return
	}
	p := c.psPath(target)
	if among(path.Base(p), "* *.*") {
		p = path.Dir(p)
	}
	if lower := strings.ToLower(p); len(p) > 1 && p[1] == ':' {
		if rest := strings.Trim(lower[2:], "/"); rest == "" || among(rest, "windows windows/system32 users") || rest == "program files" || path.Dir(rest) == "users" || strings.EqualFold(p, c.Home) {
			c.disaster("wipes " + show(p))
		}
	} else if p != "" {
		c.wipes(p, removes|tree)
	}
}
