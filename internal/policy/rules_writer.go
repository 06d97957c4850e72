package policy

import (
	"cmp"
	"path"
	"strings"
)

const copyOptions = "-t --target-directory -S --suffix"

func writerRules() []rule {
	return []rule{
		{names: "rm unlink", does: remove, examples: examples{
			"rm -rf build": Contained, "rm -rf .git": Contained, "rm -rf *": Contained, "rm ../x": Escapes, "rm -rf ../proj": Escapes, "rm -rf /tmp/x": Escapes, "rm -rf ~/x": Escapes, "rm /": Escapes,
			`rm -rf "$OUT/"`: Escapes, "rm -rf '~'": Contained, `rm -rf "$HOME"`: Catastrophic, "rm -rf build/ ~/": Catastrophic, "rm -fr /*": Catastrophic, "rm -rf ..": Catastrophic,
			"rm --rec /usr": Catastrophic, `\rm -r ~/*`: Catastrophic, "/bin/r''m -rf /{tmp/x,}": Catastrophic, "d=/; rm -rf $d": Catastrophic, `$'\x72m' -rf /`: Catastrophic,
		}},
		{names: "rmdir", does: rmdir, examples: examples{"rmdir -p a/b": Contained, "rmdir /tmp/a": Escapes}},
		{names: "mkdir mkfifo", valued: "-m --mode", does: mkdir, examples: examples{"mkdir -p a/{b,c}": Contained, "mkdir ../x": Escapes, "mkdir -p ../x/../proj/y": Escapes}},
		{names: "touch", valued: "-d --date -r --reference -t", does: all(writesOperands(content), on("-h --no-dereference", writesOperands(0))), examples: examples{"touch -r /etc/hosts f": Contained, "touch /tmp/f": Escapes, "touch /dev/null": Escapes}},
		{names: "truncate fallocate", valued: "-s --size -r --reference -l --length --offset", does: writesOperands(content), examples: examples{"truncate -s 0 log": Contained, "find ~ -type f -exec truncate -s 0 {} +": Catastrophic}},
		{names: "tee sponge", does: all(writesOperands(content), tee), examples: examples{"ls | tee": Read, "ls | tee -a log /dev/null": Contained, "echo | tee /dev/sda": Catastrophic}},
		{names: "shred", valued: "-n --iterations -s --size --random-source", does: all(writesOperands(content), on("-u --remove", writesOperands(removes))), examples: examples{"shred -u f": Contained, "shred /dev/sda": Catastrophic}},
		{names: "srm wipe", does: all(runsCode, remove), examples: examples{"srm -r ~": Catastrophic, "srm /tmp/x": Escapes}},
		{names: "chmod", valued: "--reference", does: chmod, examples: examples{"chmod +x f": Contained, "chmod -x f": Contained, "chmod -w /etc/f": Escapes, "chmod -R 777 /": Catastrophic}},
		{names: "chown chgrp", valued: "--reference --from", does: func(c *call) { c.retags(c.from(1 - min(1, len(c.values("--reference"))))) }, examples: examples{"chown -R u: .": Contained, "chown -R u /": Catastrophic, "chown -RL u .": Escapes}},
		{names: "cp", valued: copyOptions, does: transfer, examples: examples{
			"cp /etc/hosts .": Contained, "cp a /etc/": Escapes, "cp -t /etc a": Escapes, "cp -r a b": Contained, "cp -l /etc/hosts h": Escapes, "cp a.iso /dev/sdb": Catastrophic, "cp f /dev/null": Read,
			"cp -p f /dev/null": Escapes, "cp --remove-destination f /dev/null": Escapes, "cp -a f /dev/stdout": Escapes,
		}},
		{names: "mv", valued: copyOptions, does: transfer, examples: examples{"mv a b": Contained, "mv /tmp/a .": Escapes, "mv a ..": Escapes, "mv /* x": Catastrophic, "mv ~ /dev/null": Catastrophic}},
		{names: "ln link", valued: copyOptions, does: transfer, examples: examples{"ln -s a b": Contained, "ln -s /etc e": Contained, "ln -s /etc e && rm e/x": Escapes, "ln /etc/hosts h": Escapes, "ln -s a /usr/bin/a": Escapes}},
		{names: "install", valued: copyOptions + " -m --mode -o --owner -g --group", does: all(on("-s --strip-program", runsCode), transfer), examples: examples{"install -Dm755 a out/a": Contained, "install -d a /opt/b": Escapes}},
		{names: "dd", does: dd, examples: examples{"dd if=f bs=1 count=4": Read, "dd if=/dev/zero of=f": Contained, "dd if=/dev/sda of=/dev/null": Read, "dd if=x of=/dev/sda": Catastrophic, "dd of=~/f": Escapes}},
		{names: "split", valued: "-a -b -C -l -n -t --bytes --lines --number --suffix-length --additional-suffix --filter", does: all(on("--filter", runsCode), split), examples: examples{"split -l 9 f part": Contained, "split f /tmp/p": Escapes}},
		{names: "csplit", valued: "-f --prefix -b --suffix-format -n", does: split, examples: examples{"csplit f /a/": Contained, "csplit -f /tmp/x f 2": Escapes}},
		{names: "mktemp", valued: "-p --suffix", does: mktemp, examples: examples{"mktemp": Escapes, "mktemp -u": Read, "mktemp x.XXX": Contained}},
		{names: "dos2unix unix2dos", valued: "-c", does: all(writesOperands(content), writesOperands(fills)), examples: examples{"dos2unix f": Contained}},
		{names: "gofmt", valued: "-r", does: all(on("-w", writesOperands(content)), on("-cpuprofile -c", runsCode)), examples: examples{"gofmt -l .": Read, "gofmt -w .": Contained}},
		{names: "rename", does: all(runsCode, onWord("/* ../*", affects("renames files outside the workspace"))), examples: examples{"rename s/a/b/ *": confined}},
		{names: "setfacl setfattr setcap chattr chcon restorecon chflags xattr mknod", does: affects("changes files' attributes"), examples: examples{"chattr +i f": Escapes}},
	}
}

func remove(c *call) {
	how := removes
	if c.has("-r -R --recursive") {
		how |= tree
	}
	writesOperands(how)(c)
}

func rmdir(c *call) {
	writesOperands(removes | lossless)(c)
	for _, a := range c.operands {
		if top, _, nested := strings.Cut(strings.TrimPrefix(a.s, "./"), "/"); nested && c.has("-p --parents") {
			if top == "" || top == ".." || a.pattern != "" {
				c.found(untold("rmdir -p removes every parent that is left empty"))
			} else {
				c.write(a.renamed(top), removes)
			}
		}
	}
}

func mkdir(c *call) {
	var how access
	if c.has("-p --parents -d -D") {
		how = parents | follows
	}
	writesOperands(how)(c)
	for _, a := range c.operands {
		if before, _, climbs := strings.Cut(strings.TrimLeft(a.s, "./"), "/../"); climbs && how != 0 {
			c.write(a.renamed(a.s[:len(a.s)-len(strings.TrimLeft(a.s, "./"))]+before), how)
		}
	}
}

func tee(c *call) {
	c.out.text, c.out.known = c.in.text, c.in.known && len(c.opts) == 0 && c.name == "tee"
}

func chmod(c *call) {
	files := c.from(1)
	if !c.only("-R -v -c -f -h -H -L -P --*") || c.has("--reference") {
		files = c.operands // the mode was given as -x
	}
	c.retags(files)
}

// retags judges a change of mode or owner.
func (c *call) retags(files []arg) {
	c.checkOptions()
	how := follows
	if c.has("-R --recursive") {
		how |= tree
		if c.has("-L --dereference") || c.has("-H") && c.name != "chmod" {
			c.found(untold(c.name + " follows every link in the tree"))
		}
	}
	for _, a := range files {
		c.write(a, how)
		if c.has("-h --no-dereference -P") || how&tree != 0 && c.name != "chmod" {
			c.write(a, how&^follows)
		}
	}
}

// rewrites judges an edit in place, which may leave backups.
func (c *call) rewrites(files []arg, suffix string, how access) {
	if strings.ContainsAny(suffix, "*/"+markData+markUsers) {
		c.found(untold("its backups may land anywhere"))
		suffix = ""
	}
	for _, a := range files {
		c.read(a)
		c.write(a, how)
		for _, m := range c.glob(a, c.sc.dir()) {
			if suffix != "" {
				c.write(m.renamed(m.s+suffix), fills)
			}
			if suffix != "" && how&follows != 0 {
				c.found(Verdict{Hidden: true, HiddenOutside: true})
			}
		}
	}
}

func dd(c *call) {
	c.checkOptions()
	for _, a := range c.operands {
		switch key, value, _ := strings.Cut(a.s, "="); {
		case key == "if":
			c.read(a.renamed(value))
		case key == "of":
			c.write(a.renamed(value), content)
		case strings.ContainsAny(key, marks+"*?["):
			c.found(untold("dd takes operands that the text does not show"))
		}
	}
}

func split(c *call) {
	c.checkOptions()
	prefix := cmp.Or(c.operand(1), "x")
	if c.name == "csplit" {
		given, _ := c.last("-f --prefix")
		prefix = cmp.Or(given.s, "xx")
	}
	if suffix, _ := c.last("--suffix-format --additional-suffix"); strings.Contains(suffix.s, "/") || c.name == "csplit" && c.has("-b") {
		runsCode(c)
	}
	readsFiles(c)
	c.write(arg{s: prefix + markName}, content)
}

func mktemp(c *call) {
	dir, _ := c.last("-p --tmpdir")
	switch c.checkOptions(); {
	case c.surely("-u --dry-run"):
	case len(c.operands) == 0 && dir.s == "", c.has("-t --tmpdir") && dir.s == "":
		c.found(Verdict{Class: Escapes, Reason: "mktemp makes a file outside the workspace", Beyond: "a temporary file"})
	default:
		c.write(arg{s: path.Join(dir.s, path.Dir(c.operand(0)), markName)}, 0)
	}
	c.prints(markUsers + "\n")
}
