package policy

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

func readerRules() []rule {
	return []rule{
		{names: `df du free uptime groups users who w last lastb lastlog finger pinky tty locale getconf cal ncal sleep usleep yes expr factor numfmt
			ps pstree pmap pwdx top vmstat iostat mpstat pidstat netstat lsblk lscpu lsmem lsmod lspci lsusb lsipc lslocks lsns lslogins lsattr lsb_release lshw lsscsi modinfo findmnt mountpoint
			getfacl getfattr getcap namei pathchk ipcs dir vdir whereis whatis apropos locate mlocate plocate tput clear sw_vers vm_stat system_profiler mdfind mdls ioreg getenforce sestatus runlevel
			systemd-detect-virt systemd-cgls acpi md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum md5 cksum sum getent dircolors bc cowsay figlet uuidgen
			getopt fc-list fc-match fc-scan fc-query fc-pattern lsfd lsirq lsdev lsinitrd lsinitramfs lsclocks numastat nfsstat slabtop tload prtstat filefrag findfs isosize fincore
			ipcalc sipcalc units ascii banner toilet cowthink fortune ddate calendar primes jot manpath dnsdomainname tzselect zdump infocmp toe aa-status getsebool
			matchpathcon getpcaps ac lastcomm biosdecode cpuid uuidparse mcookie pwgen xdpyinfo xlsfonts xlsclients xwininfo glxinfo lpstat lpq otool b3sum xxhsum crc32 sha3sum
			systemd-escape systemd-path systemd-id128 systemd-delta systemd-cgtop envsubst gettext ngettext
			ischroot pslog pidwait pstree.x11 lzmainfo fc-cat fc-conflist fc-validate accessdb lessecho routel lnstat rtstat ctstat e2freefrag corelist encguess md5sum.textutils
			dpkg-vendor dpkg-realpath dpkg-checkbuilddeps apparmor_status`,
			does: harmless, examples: examples{"ps aux": Read, "du -sh /": Read, "sha256sum ~/.ssh/id_rsa": Read, "pidstat -e make": confined, "pmap -n": confined, "units -L log m ft": confined, "lspci -q": Escapes}},
		{names: "id uname arch", does: func(c *call) {
			if len(c.operands) == 0 && (c.name == "id" && c.has("-u -g") && c.only("-u -g -n -r") || c.name != "id" && len(c.opts) < 2 && c.only("-s -r -m -n")) {
				printsName(c)
			} else if c.name == "arch" && len(c.operands) > 0 { // on macOS it runs a program
				runsCode(c)
			}
		}, examples: examples{"[ $(id -u) -eq 0 ]": Read, "chown $(id -u):$(id -g) f": Contained, "rm -r /home/$(id -un)": Catastrophic, "rm $(uname -a)": Escapes, "arch -x86_64 make": confined}},
		{names: "stat", valued: "-c --format --printf", does: func(c *call) {
			if format, _ := c.last("-c --format"); among(format.s, "%s %i %a %u %g %U %G %h %b %W %X %Y %Z") {
				printsName(c)
			}
		}, examples: examples{"date -d @$(stat -c %Y f)": Read, "rm $(stat -c %n f)": Escapes}},
		{names: "wc nproc whoami logname hostid seq pgrep pidof", does: all(printsName, func(c *call) { c.out.known = c.name != "wc" && len(c.opts) == 0 || len(c.operands) == 0 }),
			examples: examples{"echo $(( $(wc -l < f) + 1 ))": Read, "for i in $(seq 3); do touch f$i; done": Contained}},
		{names: "tr", does: func(c *call) {
			if c.operand(0) == `\n` && c.operand(1) == `\0` {
				c.operands = nil
				if passesNames("")(c); c.in.known {
					c.out.records = c.in.value()
				}
			}
		}, examples: examples{`find . -name x | tr '\n' '\0' | xargs -0 rm`: Contained, `echo ~ | tr '\n' '\0' | xargs -0 rm -r`: Catastrophic, "find . | tr . / | xargs rm": Escapes}},
		{names: "which", does: printsProgram, examples: examples{"file $(which ls)": Read, "$(which rm) -rf /": Catastrophic, "$(which ls)": Escapes, "$(which sh) x": Escapes, "rm $(which ls)": Escapes}},
		{names: "basename dirname realpath readlink", valued: "-s --suffix", does: pathTool, examples: examples{
			`for f in *.c; do cp "$f" "$(basename "$f" .c).o"; done`: Contained, `rm -r "$(dirname /etc/x/y)"`: Escapes, `rm "$(readlink l)"`: Escapes,
		}},
		{names: "ls", valued: "-I --ignore --hide -w --width", does: ls, examples: examples{
			"ls -la /": Read, "ls -t *.log | tail -n +3 | xargs rm": Contained, "ls -l | xargs rm": Escapes,
			"cd && ls | xargs rm -r": Catastrophic, "ls -d ~/* | xargs rm -r": Catastrophic, "cd && ls | xargs rm": Escapes, "cd && ls | grep old | xargs rm -r": Escapes, "for d in ~/*; do rm -r $d; done": Catastrophic,
			"ls ~ | xargs -I{} rm -r ~/{}": Catastrophic, "ls ~ | xargs -I{} rm -r ~/{}/tmp": Escapes, "ls ~ | grep old | xargs -I{} rm -r ~/{}": Escapes,
			"for d in ~/*; do echo $d; rm -r $d; done": Catastrophic, "for d in $(ls ~); do rm -r ~/$d; done": Catastrophic, "for d in $(ls ~); do [ -L ~/$d ] && rm -r ~/$d; done": Escapes,
			"ls ~ | while read d; do rm -r ~/$d; done": Catastrophic, "ls ~ | while read d; do [ -L ~/$d ] || continue; rm -r ~/$d; done": Escapes,
			"find ~ -maxdepth 1 | xargs rm -r": Catastrophic, "find ~ -maxdepth 1 -type f | xargs rm -rf": Escapes, "find ~ -type d | xargs rmdir": Escapes,
			`find ~ -type d -exec sh -c 'rm -r "$1"' _ {} +`: Catastrophic, `find ~ -type d -exec sh -c '[ -f "$1/old" ] && rm -r "$1"' _ {} +`: Escapes,
		}},
		{names: "cat", does: all(readsFiles, func(c *call) {
			if len(c.args) == 0 {
				c.out.text, c.out.known = c.in.text, c.in.known
			}
		}), examples: examples{"cat /etc/hosts": Read, "cat <<E | sh\nrm -rf /\nE": Catastrophic, "echo a | cat | xargs rm": Contained, "zsh -c 'echo ../x | cat <<< a | xargs rm'": Escapes, "echo a | cat - list | xargs rm": Escapes,
			"rm \"$(cat <<-E\n\t../x\nE\n)\"": Escapes, "sh -c \"$(cat <<E\necho \\\"; rm ../x; echo \\\"\nE\n)\"": Escapes, "git commit -m \"$(cat <<'E'\nrm -rf /\nE\n)\"": Contained}},
		{names: "diff3 grog", does: all(readsFiles, on("--diff-program --run", runsCode)), examples: examples{"diff3 a b c": Read, "diff3 --diff-program=./x a b c": confined, "grog --run a.1": confined}},
		{names: "zstdcat lz4cat", valued: "-o", does: all(readsFiles, writesTo("-o"), on("--rm --output-dir* --train* --trace", runsCode)), examples: examples{"zstdcat a.zst": Read, "zstdcat a.zst -o ../a": Escapes, "lz4cat --rm a.lz4": confined}},
		{names: "printenv", does: func(c *call) {
			if _, exported := c.Env[c.operand(0)]; exported && len(c.args) == 1 {
				c.prints(c.variable(c.operand(0), c.sc).s + "\n")
			}
		}, examples: examples{"printenv": Read, `rm -r "$(printenv HOME)"`: Catastrophic, `d=a; rm -r "$(printenv d)/b"`: Escapes}},
		{names: `tac nl rev cut paste join comm cmp fold fmt pr expand unexpand column col colrm od hexdump hd strings tsort look base32 basenc zcat bzcat xzcat gzcat
			zipinfo readelf size jq more
			lzcat zmore bzmore xzmore xzless bzdiff bzcmp xzdiff xzcmp ul colcrt lam rs vis unvis c++filt addr2line eqn neqn tbl soelim preconv lexgrog wdiff dwdiff pdfinfo pdffonts
			zipdetails isutf8 lolcat hexyl funzip zipgrep zstdless json_pp piconv podchecker captoinfo infotocap recode-sr-latin geqn gtbl grotty`,
			does: readsFiles, examples: examples{"tac /etc/hosts": Read, "jq .a f": Read}},
		{names: "head tail", valued: "-n --lines -c --bytes", does: all(readsFiles, passesNames("-n --lines -z -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -"+markUsers+" -"+markName)), examples: examples{"tail -f log": Read}},
		{names: "diff colordiff zdiff zcmp", does: readsFiles, examples: examples{"diff -ru a b": Read, "diff <(ls a) <(ls b)": Read}},
		{names: "sdiff", valued: "-o --output -w -I", does: all(readsFiles, on("-o --output --diff-program", runsCode)), examples: examples{"sdiff a b": Read, "sdiff -o c a b": confined}},
		{names: "nm objdump", does: all(readsFiles, on("--plugin", runsCode)), examples: examples{"nm a.o": Read, "nm --plugin x.so a.o": confined}},
		{names: "grep egrep fgrep rgrep zgrep zegrep zfgrep bzgrep bzegrep bzfgrep xzgrep xzegrep xzfgrep zstdgrep", does: grep,
			valued:   "-e --regexp -f --file -m --max-count -A -B -C --context --after-context --before-context --include --exclude --exclude-dir -d -D --label",
			examples: examples{`grep -E 'a|b' f`: Read, "grep shutdown log": Read, "grep -r id_rsa .": Read, "grep -l a *.c | xargs rm": Contained, "grep a list | xargs rm": Escapes, "test $(grep -c a f) -gt 1": Read, "test $(grep -c a *) -gt 1": confined}},
		{names: "rg ag ack", valued: "-e --regexp -f --file -g --glob -t --type -T -m -A -B -C -j -M --pre --pager", does: all(on("--pre --hostname-bin --pager --ackrc --output", runsCode), grep),
			examples: examples{"rg -n TODO": Read, "rg --pre ./x a": confined}},
		{names: "fd fdfind", valued: "-e -t -d -E", does: on("-x -X --exec --exec-batch", affects("runs a command on what it finds")), examples: examples{"fd -e go": Read, "fd -x rm": Escapes}},
		{names: "base64", valued: "-w --wrap -o --output -i? -b", does: all(readsFiles, writesTo("-o --output"), decodes), examples: examples{"base64 -d f": Read, "base64 -o out f": Contained}},
		{names: "sort", valued: "-o --output -k --key -t --field-separator -S --buffer-size -T --temporary-directory --parallel --compress-program",
			does: all(readsFiles, writesTo("-o --output"), on("--compress-program", runsCode), passesNames("-r -u -n -z -V -f -k -t")), examples: examples{
				"sort -u names": Read, "sort -- -o": Read, "sort --random-source -- -o f f": Contained, "sort -uo names names": Contained, "sort --out=../names names": Escapes, "sort --compress-program=x a": confined, "sort $(cat f)": confined,
			}},
		{names: "shuf", valued: "-o --output -n --head-count -i", does: all(readsFiles, writesTo("-o --output")), examples: examples{"shuf -n1 f": Read, "shuf -o g f": Contained}},
		{names: "uniq", valued: "-f -s -w --skip-fields --skip-chars --check-chars", does: all(secondIsOutput, passesNames("-u -d -z -i")), examples: examples{"uniq -c -f 1 a": Read, "uniq a b": Contained, "uniq *.txt": Contained}},
		{names: "xxd", valued: "-c -g -l -s -o -n -cols -len -seek", does: func(c *call) {
			c.options = parseOptions(slices.DeleteFunc(slices.Clone(c.args), func(a arg) bool { return like(a.s, "-ps -plain -postscript -bits -include") }), "-c -g -l -s -o -n -cols -len -seek", false)
			secondIsOutput(c)
		}, examples: examples{"xxd -l 16 f": Read, "xxd -r a b": Contained, "xxd -ps a b": Contained}},
		{names: "pkg-config pkgconf", does: on("--log-file", runsCode), examples: examples{"pkg-config --libs zlib": Read}},
		{names: "shellcheck", does: readsFiles, examples: examples{"shellcheck a.sh": Read}},
		{names: "iconv", valued: "-o --output -f -t", does: all(readsFiles, writesTo("-o --output")), examples: examples{"iconv -f latin1 -t utf8 f": Read, "iconv -o g f": Contained}},
		{names: "tree", valued: "-L -I -P", does: on("-o -R", runsCode), examples: examples{"tree -L 2": Read, "tree -o f": confined}},
		{names: "file", valued: "-m -f -F -e", does: on("-C --compile", runsCode), examples: examples{"file *": Read, "file -C -m magic": confined}},
		{names: "less zless bzless", does: all(readsFiles, on("-o -O -k --log-file --LOG-FILE --lesskey*", runsCode), onWord("+*", lessCommand)), examples: examples{"less +G f": Read, "less -o log f": confined, "less '+!rm x' f": confined}},
		{names: "man info", does: beyondOptions("-k -f -w -a -s -K -L -l -i --where --path --apropos --whatis --all --locale --sections --local-file --global-apropos --regex --names-only", runsCode), examples: examples{"man 5 crontab": Read, "man -P ./x ls": confined}},
		{names: "bat batcat", does: all(readsFiles, on("--pager --generate-config-file", runsCode), onWord("cache", runsCode)), examples: examples{"bat -p f": Read, "bat --pager ./x f": confined}},
		{names: "eza exa lsd dust duf tokei htop btop", does: nothing, examples: examples{"eza -l": Read}},
		{names: "yq", does: all(readsFiles, on("-i --inplace --in-place -s --split-exp*", runsCode), onWord("*system*", runsCode)), examples: examples{"yq .a f.yml": Read, "yq -i .a=1 f.yml": confined}},
		{names: "xmllint", valued: "--xpath --output -o", does: all(readsFiles, beyondOptions("--format --xpath --noout --html", runsCode), onWord("*://*", touches("uses the network"))), examples: examples{"xmllint --format f": Read, "xmllint -o g f": confined}},
		{names: "date", valued: "-d --date -r --reference -f --file -s --set -I? -v", does: date, examples: examples{
			"date +%F": Read, "date -d yesterday": Read, "date -s 12:00": Escapes, "date 01011200": Escapes, "cp f f.$(date +%F)": Contained,
		}},
		{names: "lsof", valued: "-c -i? -p -u -s? -d", does: on("-D", runsCode), examples: examples{"lsof -nP -iUDP": Read, "lsof +D src": Read, "lsof -Db../x": confined}},
		{names: "ptx", does: all(readsFiles, on("-G --traditional", runsCode)), examples: examples{"ptx f": Read, "ptx -G f ../x": confined}},
		{names: "hostname domainname nisdomainname ypdomainname", does: all(printsName, beyondOperands(0, touches("renames the machine")), on("-F --file -b --boot", touches("renames the machine"))), examples: examples{"hostname -I": Read, "hostname web": Escapes}},
		{names: "openssl", does: openssl, examples: examples{"openssl x509 -in c.pem -noout -text": Read, "openssl genrsa -out k 2048": confined, "openssl s_client -connect x.example:443": Escapes}},
	}
}

// harmless is for programs that only report, but for the odd option.
func harmless(c *call) {
	switch {
	case c.name == "lastlog" && c.has("-C -S --clear --set"), c.name == "lshw" && slices.Contains(texts(c.args), "-dump"):
		affects("changes the system's records")(c)
	case c.name == "pidstat" && c.has("-e"), c.name == "pmap" && c.has("-n -N --create-rc*"), c.name == "lsinitrd" && c.has("--unpack*"), c.name == "calendar" && c.has("-a"),
		c.name == "units" && c.has("-L --log -H --history"):
		runsCode(c)
	case c.name == "lspci" && c.has("-q -Q"):
		affects("uses the network")(c)
	case c.name == "tput" && among(c.operand(0), "cols lines colors"):
		printsName(c)
	case c.name == "getent" && like(c.operand(0), "*hosts*"):
		queries(c)
	case c.name == "getent" && like(c.operand(0), "*shadow"):
		showsSecrets(c)
	case c.name == "finger":
		onWord("*@*", touches("uses the network"))(c)
	case among(c.name, "locate mlocate plocate"):
		c.prints("/" + markUsers + "\n")
	}
}

// printsProgram is for a command that says where a program is.
func printsProgram(c *call) {
	if name := c.operand(0); len(c.operands) == 1 && lookup(name, c.OS) != nil && c.operands[0].known() {
		c.prints(markUsers + "/" + name + "\n")
	} else {
		c.prints(markUsers + "\n")
	}
}

// lessCommand allows the commands that only move about in a file.
func lessCommand(c *call) {
	if slices.ContainsFunc(c.operands, func(a arg) bool {
		return strings.HasPrefix(a.s, "+") && strings.Trim(a.s, "+0123456789gGF") != "" && (!strings.HasPrefix(a.s, "+/") || strings.ContainsAny(a.s, "\r\n"+marks))
	}) {
		runsCode(c)
	}
}

// passesNames is for a filter that, under these options, prints some of its input's lines as they are.
func passesNames(options string) effect {
	return func(c *call) {
		if len(c.operands) == 0 && c.only(options) && c.in.known && (strings.ContainsAny(c.in.text, markBelow+markLoose) || c.in.text == markName+"\n") {
			text := c.in.text
			if c.name != "sort" { // the others may leave lines out
				text = strings.NewReplacer(everything, "", everyEntry, markLoose).Replace(text)
			}
			c.prints(strings.ReplaceAll(strings.ReplaceAll(text, markBelow, markLoose), markName+markLoose, everything))
		}
	}
}

// listsBelow says that the call prints paths at or below these words.
func (c *call) listsBelow(roots []arg) {
	var b strings.Builder
	for _, root := range roots {
		root = root.vague()
		if dir, name := path.Split(root.s); !strings.ContainsAny(name, markName+markBelow) {
			b.WriteString(root.s + "\n" + root.s + "/" + markLoose + "\n")
		} else {
			b.WriteString(dir + markLoose + "\n")
		}
	}
	if len(roots) == 0 {
		b.WriteString(markLoose + "\n")
	}
	c.prints(strings.ReplaceAll("\n"+b.String(), "\n.\n", "\n")[1:])
}

func ls(c *call) {
	if c.only("-1 -t -r -S -A -d -U -v -c -u -Q -p") {
		c.listsBelow(c.operands)
		if len(c.operands) > 0 && !c.has("-d") {
			c.out.text += markLoose + "\n" // a directory's entries come without its name
		}
		all := arg{s: "*", pattern: "*"}
		if len(c.operands) == 1 {
			all = c.operands[0]
		}
		if dir := c.vitalEntries(all, c.sc); dir != "" && len(c.operands) < 2 && c.has("-d") == (len(c.operands) == 1) {
			c.prints(dir + everyEntry + "\n")
		} else if abs := join(c.sc.dir(), all.s); len(c.operands) == 1 && !c.has("-d") && all.known() && all.pattern == "" && abs != "" && c.vital(path.Clean(abs)) != "" {
			c.prints(everyEntry + "\n")
		}
	}
}

func grep(c *call) {
	if !c.has("-e --regexp -f --file --files") {
		c.operands = c.from(1)
	}
	for _, a := range slices.Concat(c.operands, c.values("-f --file")) {
		c.read(a)
	}
	recursive := c.has("-r -R --recursive") || among(c.name, "rg ag ack")
	if c.surely("-l -L --files-with-matches --files-without-match --files") && (len(c.operands) > 0 || recursive) && !c.has("-R --follow --color --path-separator") && (c.name != "rg" || !c.has("-L")) {
		c.listsBelow(c.operands)
	} else if c.surely("-c --count") && c.only("-c --count -i -v -E -F -P -e -w -x") && !recursive && len(c.operands) < 2 && !c.hasGlob() && !slices.ContainsFunc(c.args, func(a arg) bool { return a.split }) {
		printsName(c)
	} else {
		passesNames("-v -i -E -F -e -w -x -z -P")(c)
	}
}

func secondIsOutput(c *call) {
	c.checkOptions()
	for i, a := range c.operands {
		if i == 0 {
			c.read(a)
		}
		if a.s != "-" && (i > 0 || a.pattern != "") {
			c.write(a, content)
		}
	}
}

func pathTool(c *call) {
	if len(c.operands) == 0 || len(c.operands) > 2 {
		return
	}
	a := c.operands[0].vague()
	switch {
	case c.name == "basename" && a.known() && len(c.opts) == 0 && strings.Trim(c.operand(1), marks) == c.operand(1) && path.Base(a.s) != c.operand(1):
		c.prints(strings.TrimSuffix(path.Base(a.s), c.operand(1)) + "\n")
	case c.name == "basename" && !a.known() && !strings.ContainsAny(a.s, markData+markUsers+" "):
		printsName(c)
	case c.name == "dirname" && len(c.operands) == 1 && !strings.ContainsAny(a.s, markData+markUsers) && !strings.Contains(a.s, ".."):
		if c.prints(path.Dir(strings.TrimRight(a.s, "/")+strings.Repeat("/", max(0, 1-len(strings.TrimRight(a.s, "/"))))) + "\n"); strings.ContainsAny(path.Base(a.s), markBelow+markLoose) {
			c.prints(path.Dir(a.s) + "/" + markLoose + "\n")
		}
	case among(c.name, "realpath readlink") && a.known() && len(c.operands) == 1 && c.only("-f -e -m") && (c.name == "realpath" || len(c.opts) > 0) && c.local() && c.Files != nil && !c.changed && c.sc.dir() != "":
		c.prints(cmp.Or(c.settle(join(c.sc.dir(), a.s), follows), markUsers) + "\n")
	case !strings.Contains(a.s, markData) && !mayHoldOption(a.s) && !c.has("--relative*") && (c.name != "readlink" || c.has("-f -e -m")):
		c.prints(markUsers + "\n")
	}
}

func decodes(c *call) {
	if plain, err := base64.StdEncoding.DecodeString(c.in.value()); err == nil && c.has("-d -D --decode") && len(c.operands) == 0 && !strings.ContainsAny(string(plain), marks) {
		c.prints(string(plain))
	}
}

func date(c *call) {
	c.checkOptions()
	if c.has("-s --set") || !c.has("-j") && slices.ContainsFunc(c.operands, func(a arg) bool { return !strings.HasPrefix(a.s, "+") }) {
		c.beyond("sets the clock")
	}
	format := c.operand(0)
	if len(c.operands) == 1 && like(format, "+%*") && !like(format, "*/* *%D* *%x* *%c* *%n* *%t* *%e* *%k* *%l* *%_* *..*") && !strings.ContainsAny(format, " \t\n[*?$"+marks) {
		printsName(c)
	}
}

func openssl(c *call) {
	words := texts(c.args)
	switch {
	case among(c.operand(0), "s_client s_server s_time ocsp"):
		socketTool(c)
	case !among(c.operand(0), "version x509 dgst md5 sha1 sha256 sha512 rand base64 verify crl ciphers asn1parse list prime") && (c.operand(0) != "req" || !slices.Contains(words, "-in") || slices.ContainsFunc(words, func(w string) bool { return like(w, "-*new* -*x509* -*config*") })),
		slices.ContainsFunc(words, func(w string) bool {
			return like(w, "-*out -*writerand -*engine* -*provider* -*CA*serial -*CA -*download -*out=* *"+markData+"*") && w != "-noout"
		}):
		runsCode(c)
	}
	for _, a := range c.args {
		c.read(a)
	}
}
