package policy

func packageRules() []rule {
	installs := affects("changes installed packages")
	removes := all(installs, onWord("libc6 glibc systemd sudo openssh-server coreutils bash linux-image* kernel*", risks("removes what the system needs")))
	fetches := affects("uses the network")
	return []rule{
		{names: "apt apt-get apt-cache apt-mark aptitude", service: true, valued: "-o --option -c --config-file -t", switches: "-y -qq --installed --upgradable",
			does: all(on("-o --option -c --config-file -p -s --pkg-cache --src-cache", installs), byVerb(verbs{
				"list show* search policy depends rdepends madison pkgnames stats": nothing, "remove purge autoremove": removes,
			}, installs)), examples: examples{"apt list --installed": Read, "apt-cache policy git": Read, "apt-get -y install git": Escapes, "apt -o x=y list": Escapes}},
		{names: "dpkg dpkg-query dpkg-deb", service: true, valued: "-f --showformat", does: beyondOptions("-l -L -s -S -p -c -I -W -V -f --list --listfiles --status --search --contents --info --show --showformat --verify --audit --get-selections --print-* --compare-versions", installs),
			examples: examples{"dpkg -l": Read, "dpkg -i a.deb": Escapes}},
		{names: "apt-config", valued: "-o --option -c --config-file --format", does: all(on("-o --option -c --config-file", runsCode), byVerb(verbs{"dump shell": nothing}, runsCode)), examples: examples{"apt-config dump": Read}},
		{names: "dpkg-divert dpkg-statoverride", does: all(beyondOptions("--list --listpackage --truename", installs), unless("--list --listpackage --truename", installs)), examples: examples{"dpkg-divert --list": Read, "dpkg-divert /bin/x": Escapes}},
		{names: "dpkg-architecture dpkg-buildflags dpkg-parsechangelog", valued: "-q -S -l?", does: on("-c --command -F", runsCode), examples: examples{"dpkg-architecture -qDEB_HOST_ARCH": Read, "dpkg-architecture -c make": confined}},
		{names: "rpm", service: true, valued: "--qf --queryformat", does: rpm, examples: examples{"rpm -qi git": Read, "rpm -i a.rpm": Escapes, "rpm -q --pipe x a": Escapes, "rpm -q '%(x)'": Escapes}},
		{names: "dnf yum zypper microdnf", service: true, switches: "-y -C", does: all(on("--setopt -c --config", installs), byVerb(verbs{
			"list info search provides whatprovides repolist repoquery check-update history+. history+list history+info se if lr repos": queries, "remove erase": removes,
		}, installs)), examples: examples{"dnf list installed": queried, "yum install -y git": Escapes}},
		{names: "apk", service: true, does: all(on("-U --update-cache", fetches), byVerb(verbs{"info list search policy version stats": nothing, "del": removes}, installs)), examples: examples{"apk info": Read, "apk add git": Escapes}},
		{names: "pacman yay paru", service: true, does: func(c *call) {
			if c.checkOptions(); !c.has("-Q") && !c.has("-s -i") || !c.only("-Q -S -s -i -l -e -d -t -q -o -m -k") || c.has("-S") && !c.has("-s -i") || !c.has("-Q -S") {
				installs(c)
			} else if c.name != "pacman" && c.has("-S") {
				queries(c)
			}
		}, examples: examples{"yay -Ss git": queried, "pacman -Qi git": Read, "pacman -Ss git": Read, "pacman -Syu": Escapes, "pacman -Rs git": Escapes}},
		{names: "brew port", service: true, does: byVerb(verbs{
			"list ls leaves deps config installed services+list": nothing, "info search outdated": all(queries, on("--github", fetches)), ".": beyondOptions("--prefix --cellar --repository -v", installs),
		}, installs), examples: examples{"brew list": Read, "brew search git": queried, "brew install git": Escapes}},
		{names: "snap flatpak", service: true, does: byVerb(verbs{"list version services changes": nothing, "info find search": queries}, installs), examples: examples{"snap list": Read}},
		{names: "pip pipx", service: true, does: all(on("--log --python --log-file --local-log", installs), byVerb(verbs{
			"list": on("-o --outdated -u --uptodate", queries), "show freeze check help config+list cache+dir cache+info": nothing, ".": beyondOptions("-V", installs),
		}, installs)), examples: examples{"pip3 list": Read, "pip install x": Escapes}},
		{names: "npm pnpm yarn bun", service: true, valued: "--prefix -C --filter --workspace --cwd", switches: "-g -s -r -v --silent --global", does: byVerb(verbs{
			"ls list ll why explain root prefix bin config+get config+list pkg+get": nodeReads, "view info outdated search": all(nodeReads, queries), "audit": all(nodeReads, beyondOperands(1, installs), on("--fix", installs), queries),
			"test t tst run run-script start exec build lint dev typecheck check format": runsCode, ".": func(c *call) {
				if nodeReads(c); !c.surely("-v --version") {
					installs(c)
				}
			}, "publish unpublish deprecate": risks("changes a public registry"),
		}, installs), examples: examples{"npm ls": Read, "npm test": confined, "npm run build": confined, "npm outdated": queried, "npm audit fix": Escapes, "npm ci": Escapes, "yarn": Escapes, "yarn list": confined}},
		{names: "npx bunx pnpx uvx tox nox", does: runsCode, examples: examples{"npx tsc": confined}},
		{names: "go", service: true, does: byVerb(verbs{
			"version help": nothing, "env": on("-w -u", affects("changes Go's settings")), "get install mod+download telemetry": installs, "clean": all(runsCode, on("-m -c -i --*", installs)),
		}, runsCode), examples: examples{"go version": Read, "go env GOPATH": Read, "go env -w A=b": Escapes, "go test ./...": confined, "go install x@latest": Escapes}},
		{names: "cargo", service: true, does: byVerb(verbs{
			"version": nothing, ".": beyondOptions("-V --list", runsCode), "install uninstall add update fetch search login": installs, "publish yank owner": risks("changes a public registry"),
		}, runsCode), examples: examples{"cargo test": confined, "cargo install x": Escapes}},
		{names: "uv poetry pipenv pdm bundle composer deno mix", service: true, does: byVerb(verbs{
			"run exec test build check lint fmt format compile venv show tree pip+list pip+show pip+freeze": runsCode, "publish": risks("changes a public registry"),
		}, installs), examples: examples{"uv run pytest": confined, "poetry add x": Escapes}},
		{names: "gem conda mamba micromamba rustup pyenv rbenv asdf mise", service: true, does: byVerb(verbs{
			"list versions version which current info env+list toolchain+list": on("-r --remote -b --both", fetches),
		}, installs), examples: examples{"conda env list": Read, "gem install x": Escapes}},
		{names: "add-apt-repository apt-key dpkg-reconfigure emerge nix nix-env pkg winget choco cpan cpanm easy_install twine", service: true, does: installs, examples: examples{"twine upload dist/*": Escapes}},
	}
}

// nodeReads allows for a project's own settings, which can give yarn, pnpm and bun a program to run.
func nodeReads(c *call) {
	if c.name != "npm" || !c.only("-v -g -a -l --global --depth --json --all --long --parseable --omit --prod* --audit-level") {
		runsCode(c)
	}
}

func rpm(c *call) {
	installs := affects("changes installed packages")
	c.checkOptions()
	if len(c.opts) == 0 || !among(c.opts[0].name, "-q --query") || !c.only("-q -a -i -l -f -p -c -d -R -v --query --all --qf --queryformat --last --what* --changelog --requires --provides --scripts") {
		installs(c)
	}
	for _, a := range c.args {
		if like(a.s, "*%(* *%{lua* *%[* *://*") { // a macro can run a command
			installs(c)
		}
	}
}
