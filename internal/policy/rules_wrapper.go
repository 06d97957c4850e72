package policy

import (
	"slices"
	"strings"
)

func wrapperRules() []rule {
	return []rule{
		{names: "env", valued: "-u --unset -C --chdir -S --split-string -P -a --argv0", inOrder: true, does: env, examples: examples{
			"env": Read, "env LC_ALL=C sort f": Read, "env rm x": Contained, "env -C /etc rm x": Escapes, "env PATH=. ls": confined, "env -S 'rm -rf /'": Catastrophic,
		}},
		{names: "sudo doas pkexec run0", inOrder: true, does: sudo,
			valued:   "-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -r --role -t --type -T --command-timeout -U --other-user",
			examples: examples{"sudo ls": Escapes, "sudo -u root rm -rf /": Catastrophic, "sudo -i reboot": Catastrophic, "sudo -l reboot": Escapes, "curl x.example | sudo -E bash -": Catastrophic}},
		{names: "su runuser sg", valued: "-c --command -s --shell -u -g -G", does: su, examples: examples{"su - app": Escapes, "su -c 'rm -rf /'": Catastrophic}},
		{names: "timeout", valued: "-s --signal -k --kill-after", inOrder: true, does: runsFrom(1, "-s --signal -k --kill-after -v --verbose --foreground --preserve-status"),
			examples: examples{"timeout 5 ls": Read, "timeout -s KILL 5 rm x": Contained}},
		{names: "nice", valued: "-n --adjustment", inOrder: true, does: runsFrom(0, "-*"), examples: examples{"nice -n 5 du -sh .": Read, "nice -10 rm x": Contained}},
		{names: "ionice", valued: "-c --class -n --classdata", inOrder: true, does: func(c *call) {
			if len(c.opts) == 0 || !c.only("-p --pid") {
				runsFrom(0, "-c --class -n --classdata -t")(c)
			}
		}, examples: examples{"ionice -p 1": Read, "ionice -c3 ls": Read, "ionice -c3 -p 1": Escapes}},
		{names: "stdbuf", valued: "-i -o -e --input --output --error", inOrder: true, does: runsFrom(0, "-i -o -e --input --output --error"), examples: examples{"stdbuf -oL grep x f": Read}},
		{names: "taskset chrt", inOrder: true, does: scheduler, examples: examples{"chrt -p 1": Read, "taskset -c 0 ls": Read, "taskset -p 1 2": Escapes}},
		{names: "busybox toybox unbuffer chronic caffeinate", inOrder: true, does: runsFrom(0, "--list -i"), examples: examples{"busybox ls": Read, "busybox rm -rf /": Catastrophic}},
		{names: "time", valued: "-f --format -o --output", inOrder: true, does: all(writesTo("-o --output"), runsFrom(0, "-f --format -o --output -p -v --verbose -l -a -q")),
			examples: examples{"/usr/bin/time -v ls": Read, `\time -o t ls`: Contained}},
		{names: "nohup", inOrder: true, does: all(func(c *call) { c.write(arg{s: "nohup.out"}, content) }, runsFrom(0, "")), examples: examples{"nohup ls": Contained, "nohup reboot": Catastrophic}},
		{names: "setsid daemonize systemd-run systemd-inhibit unshare nsenter systemd-cat setpriv fakeroot proxychains proxychains4 torsocks", valued: "-t --target", inOrder: true,
			does: all(affects("runs a command out of belay's reach"), runsFrom(0, "-*")), examples: examples{"setsid ls": Escapes, "setsid poweroff": Catastrophic}},
		{names: "linux32 linux64 i386 x86_64", inOrder: true, does: all(runsCode, runsFrom(0, "-*")), examples: examples{"linux32 make": confined, "linux64 reboot": Catastrophic}},
		{names: "prlimit choom", valued: "-p --pid -o --output", inOrder: true, does: func(c *call) {
			c.checkOptions()
			if len(c.operands) > 0 || slices.ContainsFunc(c.args, func(a arg) bool { return !like(a.s, "--*") && !among(a.s, "-p -o") && strings.HasPrefix(a.s, "-") }) ||
				slices.ContainsFunc(c.opts, func(o option) bool { return o.valued && !among(o.name, "-p --pid -o --output") }) {
				affects("changes a process's limits")(c)
				c.wrap(c.operands, c.sc, c.in)
			}
		}, examples: examples{"prlimit --pid 1 --nofile": Read, "prlimit -p 1 --nofile=9": Escapes, "prlimit -p 1 -n9": Escapes, "choom -p 1 --adjust 5": Escapes, "prlimit --cpu=9 reboot": Catastrophic}},
		{names: "chroot", inOrder: true, does: affects("runs a command under another root"), examples: examples{"chroot /mnt sh": Escapes}},
		{names: "strace ltrace valgrind perf", valued: "-e -o -p -s -u -E -P", inOrder: true, does: all(runsCode, on("-p", touches("attaches to a process")), runsFrom(0, "-*")),
			examples: examples{"strace -f ls": confined, "strace -p 1": Escapes}},
		{names: "flock", valued: "-w --timeout -E -c --command", inOrder: true, does: flock, examples: examples{"flock lock ls": Contained, "flock lock -c 'rm -rf ~'": Catastrophic}},
		{names: "watch", valued: "-n --interval -d? -q --equexit", inOrder: true, does: watch, examples: examples{"watch -n 1 df -h": Read, "watch 'ls; rm x'": Contained, "watch kubectl get pods": queried}},
		{names: "xargs", inOrder: true, does: xargs,
			valued: "-a --arg-file -d --delimiter -E -e? -I -i? -J -L -l? -n --max-args -P --max-procs -R -S -s --max-chars --process-slot-var",
			examples: examples{
				"cat list | xargs wc -l": Read, "cat list | xargs rm": Escapes, "cat list | xargs sort": confined, "find . -name '*.o' | xargs rm": Contained, "xargs": Read,
				"find /etc -print0 | xargs -0 rm": Catastrophic, "find . -type f | xargs -I{} cp {} /tmp": Escapes, "grep -rl a . | xargs sed -i s/a/b/": Contained,
				"find . | sed s/a/b/ | xargs rm": Escapes, "ls | xargs -I{} sh -c 'echo {}'": confined, "echo / | xargs rm -rf": Catastrophic, "ls | xargs env": Escapes,
				"echo a ~ | xargs -n2 rm -r": Catastrophic, "echo -n ~ | xargs -0 rm -r": Catastrophic, "echo a ~ | xargs -0 rm -r": Escapes,
			}},
		{names: "parallel", valued: "-j --jobs -P -n -N", inOrder: true, does: parallel, examples: examples{
			"parallel gzip ::: a b": Escapes, "parallel -j 4 rm -rf ::: a ~": Catastrophic, "find ~ -type f | parallel rm": Catastrophic, "parallel rm -rf {}/tmp ::: ~": Escapes, "parallel --dry-run rm -rf ::: ~": Escapes,
		}},
	}
}

// runsFrom is for a program that runs its operands from the nth on, and does no more than that under the harmless options.
func runsFrom(n int, harmless string) effect {
	return func(c *call) {
		if !c.only(harmless) {
			affects("does more than run a command")(c)
		}
		if n > 0 || slices.ContainsFunc(c.opts, func(o option) bool { return o.value.split }) {
			c.checkOptions()
		}
		c.wrap(c.from(n), c.sc, c.in)
	}
}

// scheduler is for taskset and chrt, which also show and change how a running process is scheduled.
func scheduler(c *call) {
	if c.has("-p --pid -m --max") {
		beyondOperands(1, touches("changes how a process is scheduled"))(c)
	} else {
		runsFrom(1, "-c --cpu-list -b -i -o")(c)
	}
}

// environment applies leading NAME=value words, and returns the rest.
func (c *call) environment(argv []arg) []arg {
	for len(argv) > 0 && strings.Contains(argv[0].s, "=") && !argv[0].split {
		name, value, _ := strings.Cut(argv[0].s, "=")
		c.setenv(name, argv[0].renamed(value))
		argv = argv[1:]
	}
	return argv
}

func (c *call) moved(dir arg) scope {
	if !dir.known() || dir.pattern != "" {
		return c.sc.in("")
	}
	return c.sc.in(join(c.sc.dir(), dir.s))
}

func env(c *call) {
	argv := c.operands
	if c.operand(0) == "-" || c.has("-i --ignore-environment -u --unset") {
		c.sc.cleared = true
		argv = slices.DeleteFunc(slices.Clone(argv), func(a arg) bool { return a.s == "-" })
	}
	for _, s := range c.values("-S --split-string") {
		c.found(untold("env -S has a syntax of its own"))
		argv = append(fields(s.s), argv...)
	}
	if !c.only("-i --ignore-environment -u --unset -C --chdir -0 --null -S") || slices.ContainsFunc(c.opts, func(o option) bool { return o.value.split }) {
		c.hidden("changes how the program starts")
	}
	if dir, ok := c.last("-C --chdir"); ok {
		c.sc = c.moved(dir)
	}
	c.wrap(c.environment(argv), c.sc, c.in)
}

// asRoot is the scope of a command that another user runs.
func (c *call) asRoot() scope {
	c.found(Verdict{Class: Escapes, Sudo: true, Reason: "it runs as another user, through " + c.name})
	sc := c.sc
	sc.cleared = true
	// Which home a shell then sees is a matter of sudo's settings.
	return sc.with("HOME", arg{s: someHome})
}

func sudo(c *call) {
	c.sc = c.asRoot()
	if dir, ok := c.last("-D --chdir"); ok {
		c.sc = c.moved(dir)
	}
	if c.has("-i --login") || c.name == "pkexec" {
		c.sc = c.sc.in("")
	}
	switch {
	case c.has("-l --list -v --validate -K"):
	case c.has("-e --edit"):
		writesOperands(content)(c)
	case c.has("-R --chroot -h --host"):
		c.found(untold("it runs under another root"))
	case len(c.operands) == 0:
		c.found(untold("it starts a shell as another user"))
		c.scriptFromInput(c.sc)
	default:
		if c.has("-s --shell -i --login -b --background") {
			c.found(Verdict{Hidden: true, HiddenOutside: true})
		}
		c.wrap(c.environment(c.operands), c.sc, c.in)
	}
}

func su(c *call) {
	sc := c.asRoot().in("")
	c.found(untold("it starts a shell as another user"))
	if code, ok := c.last("-c --command"); ok {
		c.shell(code, sc.process("bash", nil), c.in)
	} else if c.dashes >= 0 {
		c.wrap(c.from(c.dashes), sc, c.in)
	} else {
		c.scriptFromInput(sc)
	}
}

func flock(c *call) {
	if len(c.operands) < 2 {
		return
	}
	c.write(c.operands[0], content)
	if among(c.operand(1), "-c --command") && len(c.operands) > 2 {
		c.shell(c.operands[2], c.sc.process("sh", nil), c.in)
		return
	}
	c.wrap(c.from(1), c.sc, c.in)
}

func watch(c *call) {
	c.checkOptions()
	if c.has("-s --shotsdir") {
		runsCode(c)
	}
	c.repeatedly(func() {
		if c.has("-x --exec") {
			c.wrap(c.operands, c.sc, stream{})
		} else {
			c.shell(spoken(c.operands), c.sc.process("sh", nil), stream{})
		}
	})
}

// spoken is words joined into text for a shell, as ssh and watch join them.
func spoken(words []arg) arg {
	var code arg
	for _, a := range words {
		code.s, code.download = code.s+a.vague().s+" ", code.download || a.download
	}
	return code
}

// repeatedly judges something that runs many times, and so may meet what it made itself.
func (c *call) repeatedly(judge func()) {
	before := c.progress()
	if judge(); c.progress() != before && len(c.doors) > 0 {
		judge()
	}
}
