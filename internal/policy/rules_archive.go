package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const tarValued = "-f --file -C --directory -T --files-from -X --exclude-from --exclude -b -H --format -I --use-compress-program -g --listed-incremental -F -K -L -N -V --strip-components --transform --owner --group --mode --mtime --newer"

// Options of tar that neither run a program nor write anywhere but where tar otherwise would.
const tarPlain = `-c -x -t -r -u -d -f -C -z -j -J -Z -a -v -p -m -k -o -O -T -X -h -S -w -W -b -H -N -i -B --create --extract --get --list --append --update --diff --compare --delete --file --directory
	--gzip --gunzip --bzip2 --xz --zstd --lzma --auto-compress --verbose --exclude* --files-from --null --strip-components --wildcards --no-* --preserve-permissions --same-owner --numeric-owner
	--to-stdout --totals --owner --group --mode --mtime --sort --format --newer* --one-file-system --dereference --sparse --xattrs --acls --overwrite --keep-old-files --skip-old-files
	--ignore-failed-read --anchored --remove-files --force-local --warning --full-time --utc`

func archiveRules() []rule {
	return []rule{
		{names: "tar bsdtar", valued: tarValued, does: tar, examples: examples{
			"tar tzf a.tgz": Read, "tar -xOf a.tar f": Read, "tar cf - . | wc -c": Read, "tar czf a.tgz /etc": Contained, "tar xf a.tar": Contained, "tar -x --file a.tar": Contained, "tar -xf a.tar -C /opt": Escapes, "tar czf /tmp/a.tgz .": Escapes,
			"tar xf a --exclude-tag -O": Contained, "tar xPf a.tar": Escapes, "tar tf h:a.tar": Escapes, "tar tf a --to-command=x": Escapes, "tar cf a.tar --remove-files /etc/x": Escapes, "tar cf /dev/sda .": Catastrophic,
		}},
		{names: "gzip gunzip pigz unpigz bzip2 bunzip2 pbzip2 xz unxz lzma unlzma zstd unzstd compress uncompress", valued: "-S --suffix -o -T -p", does: compress, examples: examples{
			"gzip -dc a.gz": Read, "gzip -l a.gz": Read, "cat f | gzip": Read, "gzip f": Contained, "gunzip /tmp/a.gz": Escapes, "zstd f -o /tmp/f": Escapes,
		}},
		{names: "unzip", valued: "-d -P", does: unzip, examples: examples{"unzip -l a.zip": Read, "unzip a.zip": Contained, "unzip a.zip -d /opt": Escapes, "unzip -: a.zip": Escapes, "unzip a.zip -l": Contained}},
		{names: "zip", valued: "-P -n", does: zip, examples: examples{"zip -r a.zip /etc": Contained, "zip /tmp/a f": Escapes, "zip -T -TT x a.zip f": Escapes}},
		{names: "patch", valued: "-p --strip -i --input -d --directory -F", does: patch, examples: examples{"patch -p1 < a.diff": Contained, "patch --dry-run -p1 < a.diff": Read, "patch /etc/f a.diff": Escapes, "patch -d /etc < a": Escapes}},
		{names: "cpio", does: func(c *call) {
			if c.checkOptions(); !c.only("-i -t -v -o -c -0 --null --list --quiet") || c.has("-i") && !c.has("-t") {
				c.found(untold("cpio writes wherever its archive or list says"))
			}
		}, examples: examples{"cpio -it < a": Read, "cpio -id < a": Escapes}},
		{names: "ar", does: func(c *call) {
			if len(c.args) != 2 || !among(strings.TrimPrefix(c.args[0].s, "-"), "t tv p") {
				runsCode(c)
			}
		}, examples: examples{"ar t a.a": Read, "ar x a.a": confined}},
		{names: "jar", does: func(c *call) {
			if len(c.args) != 2 || !among(strings.TrimPrefix(c.args[0].s, "-"), "tf tvf") || strings.HasPrefix(c.args[1].s, "@") {
				runsCode(c)
			}
			c.checkOptions()
		}, examples: examples{"jar tf a.jar": Read, "jar xf a.jar": confined}},
		{names: "lz4 unlz4", does: all(readsFiles, unless("-c --stdout -t --test --list", runsCode), beyondOperands(1, runsCode), beyondOptions("-c --stdout -t --test --list -d", runsCode)), examples: examples{"lz4 -dc a.lz4": Read, "lz4 a": confined}},
		{names: "zipnote", valued: "-b", does: on("-w -b", runsCode), examples: examples{"zipnote a.zip": Read, "zipnote -w a.zip": confined}},
		{names: "7z 7za 7zr unrar", does: byVerb(verbs{"l t": nothing}, runsCode), examples: examples{"7z l a.7z": Read, "7z x a.7z": confined}},
		{names: "rsync", valued: "-e --rsh --exclude --include --exclude-from --include-from --files-from -f --filter --chmod --bwlimit", does: rsync, examples: examples{
			"rsync -a src/ out/": Contained, "rsync -an a b": Read, "rsync -a f /dev/null": Escapes, "rsync -a . h:x": Escapes, "rsync -a . /backup": Escapes, "rsync -a --delete empty/ ~/": Catastrophic, "rsync --remove-source-files /etc/x .": Escapes,
		}},
	}
}

// unpacks judges files that data names, below a directory.
func (c *call) unpacks(dir arg) {
	c.write(dir.renamed(strings.TrimSuffix(dir.vague().s, "/")+"/"+markLoose), content|links|parents)
	if abs := join(c.sc.dir(), dir.s); abs != "" && dir.known() && c.files.missing(abs) {
		c.write(dir, parents)
	}
}

func tar(c *call) {
	if len(c.args) > 0 && !strings.HasPrefix(c.args[0].s, "-") && c.args[0].known() {
		// In the old style the first word is letters, whose values follow in their order.
		var args []arg
		rest := c.args[1:]
		for _, letter := range c.args[0].s {
			if args = append(args, arg{s: "-" + string(letter)}); among("-"+string(letter), tarValued) && len(rest) > 0 {
				args, rest = append(args, rest[0]), rest[1:]
			}
		}
		c.options = parseOptions(append(args, rest...), tarValued, false)
	}
	if c.checkOptions(); !c.only(tarPlain) {
		c.found(untold("tar has options that can run a program or write elsewhere"))
	}
	dir := arg{s: "."}
	var dirs []arg
	for _, d := range c.values("-C --directory") {
		if !isAbs(d.s) {
			d.s, d.pattern = dir.s+"/"+d.vague().s, ""
		}
		dir, dirs = d, append(dirs, d)
	}
	if first := slices.IndexFunc(c.opts, func(o option) bool { return o.is("-C --directory") }); first < 0 || c.opts[first].before > 0 {
		dirs = append(dirs, arg{s: "."})
	}
	changes := c.has("-c -r -u -A --create --append --update --delete")
	archives := c.values("-f --file")
	if len(archives) == 0 && c.Env["TAPE"] != "" {
		archives = []arg{{s: c.Env["TAPE"]}}
	}
	for _, a := range archives {
		if isRemote(a.s) && !c.surely("--force-local") {
			c.beyond("uses the network")
		} else if changes && a.s != "-" {
			c.write(a, content)
		}
	}
	if changes {
		readsFiles(c)
	}
	listed := slices.ContainsFunc(c.opts, func(o option) bool { return o.name != "--file" && o.is("-T --files-from") })
	switch {
	case c.has("--remove-files") && (listed || c.has("-C --directory")):
		c.found(untold("tar removes files that the text does not name"))
	case c.has("--remove-files"):
		writesOperands(removes | tree)(c)
	case c.has("-x --extract --get") && !c.surely("-O --to-stdout"):
		if listed {
			c.found(untold("tar takes further options from a file"))
		}
		for _, d := range dirs {
			c.unpacks(d)
		}
	}
}

// isRemote reports whether a word has the form host:path.
func isRemote(s string) bool {
	host, _, found := strings.Cut(s, ":")
	return found && !strings.Contains(host, "/") && !isAbs(s)
}

func compress(c *call) {
	readsFiles(c)
	writesTo("-o")(c)
	if c.surely("-c --stdout --to-stdout -l --list -t --test") && !c.has("--rm -d --decompress -z") || c.surely("-c --stdout") && !c.has("--rm") {
		return
	}
	if c.has("-S --suffix -N --name --files* --output-dir* --train* --filelist") {
		c.found(untold(c.name + " takes its files' names from elsewhere"))
	}
	expands := c.has("-d --decompress --uncompress") || like(c.name, "un* ?un* gun* bun*")
	suffix := ".gz"
	for family, s := range map[string]string{"*bzip2": ".bz2", "*xz": ".xz", "*lzma": ".lzma", "*zstd": ".zst", "*compress": ".Z"} {
		if fits(family, c.name) {
			suffix = s
		}
	}
	for _, a := range c.operands {
		for _, m := range c.glob(a, c.sc.dir()) {
			if m.s == "-" {
				continue
			}
			c.write(m, removes|lossless)
			switch stem, usual := strings.CutSuffix(m.s, suffix); {
			case !expands && c.only("-k -f -v -q -n -r -1 -2 -3 -4 -5 -6 -7 -8 -9 -0 -e -T -o --keep --force --best --fast --rm"):
				c.write(m.renamed(m.s+suffix), fills)
			case expands && usual && !c.changed && !c.files.missing(join(c.sc.dir(), m.s)):
				c.write(m.renamed(stem), fills)
			case !m.known():
				c.write(m.renamed(strings.ReplaceAll(m.s, picked, markBelow)), fills) // under another name
			default:
				c.write(m.renamed(path.Dir(m.s)+"/"+markName), fills)
			}
		}
	}
}

func unzip(c *call) {
	c.checkOptions()
	// Options after the archive's name are taken for members.
	if slices.ContainsFunc(c.opts, func(o option) bool { return o.before == 0 && among(o.name, "-l -t -p -c -z -Z -v") }) && c.only("-l -t -p -c -z -Z -v -q -1 -P") {
		return
	}
	if c.has("-: -T") {
		c.found(untold("unzip may write outside its directory"))
	}
	dirs := c.values("-d")
	if len(dirs) == 0 {
		dirs = []arg{{s: "."}}
	}
	for _, d := range dirs {
		c.unpacks(d)
	}
}

func zip(c *call) {
	if c.checkOptions(); !c.only("-r -q -v -j -u -y -e -P -X -D -x -i -d -@ -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --exclude --include --recurse-paths --quiet --verbose --junk-paths --update --delete --encrypt --symlinks") ||
		slices.ContainsFunc(c.opts, func(o option) bool { return o.before == 0 && o.is("-x -i --exclude") }) {
		c.found(untold("zip has options that can run a program or write elsewhere"))
	}
	readsFiles(c)
	if len(c.operands) > 0 && c.operand(0) != "-" {
		c.write(c.operands[0], content)
		c.write(c.operands[0], fills)
		if !strings.HasSuffix(c.operand(0), ".zip") {
			c.write(c.operands[0].renamed(c.operands[0].vague().s+".zip"), content)
		}
	}
}

func patch(c *call) {
	if c.checkOptions(); !c.only("-p --strip -i --input -d --directory -F -R --reverse -N --forward -s --silent -f -t -u -l -b -E --dry-run --verbose --batch --binary --no-backup-if-mismatch --merge") {
		c.found(untold("patch has options that can write elsewhere"))
	}
	if c.surely("--dry-run") {
		return
	}
	for _, d := range c.values("-d --directory") {
		c.sc = c.moved(d)
	}
	if len(c.operands) == 0 {
		c.unpacks(arg{s: "."})
		return
	}
	file := c.operands[0].vague()
	for _, suffix := range []string{"", ".orig", ".rej"} {
		c.write(file.renamed(file.s+suffix), content)
	}
}

// seemsEmpty reports whether a directory has nothing in it or, where that cannot be seen, is called so.
func (c *call) seemsEmpty(dir arg) bool {
	entries, err := c.files.list(join(c.sc.dir(), dir.s))
	return err == nil && len(entries) == 0 || err != nil && like(dir.s, "*empty* *blank*")
}

func rsync(c *call) {
	if c.checkOptions(); slices.ContainsFunc(c.operands, func(a arg) bool { return isRemote(a.s) || like(a.s, markUsers+"* "+markData+"*") }) {
		affects("uses the network")(c)
	}
	if !c.only(`-a -v -r -z -h -P -n -u -c -t -p -l -o -g -D -i -q -m -x -H -A -X -S -W -e -f --archive --verbose --recursive --compress --human-readable --progress --partial --dry-run --update --checksum
		--delete* --exclude* --include* --filter --stats --info --itemize-changes --ignore-existing --size-only --chmod --bwlimit --prune-empty-dirs --list-only --remove-source-files --no-perms --no-owner --no-group`) {
		c.found(untold("rsync has options that can run a program or write elsewhere"))
	}
	n := len(c.operands)
	if n == 0 || c.surely("-n --dry-run --list-only") || n == 1 && c.operands[0].pattern == "" {
		return
	}
	dest := c.operands[n-1]
	for _, source := range c.operands[:n-1] {
		if c.read(source); c.has("--remove-source-files") && !isRemote(source.s) {
			c.write(source, removes)
		}
		if abs := join(c.sc.dir(), dest.s); c.has("--del*") && like(source.s, "*/ */. .") && abs != "" && (path.Clean(abs) == "/" || c.seemsEmpty(source)) {
			c.wipes(path.Clean(abs), removes|tree)
		} else if c.has("--del*") && like(source.s, "*/ */. .") && c.vital(path.Clean(cmp.Or(abs, "?"))) != "" {
			c.risky("deletes whatever its source lacks from " + show(dest.s))
		}
		if !isRemote(dest.s) && dest.known() {
			c.guard(path.Join(join(c.sc.dir(), dest.s), path.Base(source.s)), fills)
		}
		if c.has("-a -r --archive --recursive") && (source.pattern != "" || c.holdsRepository(join(c.sc.dir(), source.s))) {
			c.found(Verdict{Sweeps: true})
		}
	}
	if !isRemote(dest.s) {
		c.write(dest, content|links)
		c.altersDevice(dest)
		c.found(Verdict{Blind: true})
	}
}
