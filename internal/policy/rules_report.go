package policy

// reportRules are for administrators' tools that change the system, but under some options only report on it.
func reportRules() []rule {
	system := affects("changes the system")
	return []rule{
		{names: "blockdev", does: beyondOptions("--get* --report -q -v", system), examples: examples{"blockdev --getsize64 /dev/sda": Read, "blockdev --setro /dev/sda": Escapes}},
		{names: "losetup", valued: "-j --associated -O --output", does: all(beyondOperands(0, system), beyondOptions("-a --all -l --list -j --associated -O --output -n --noheadings -J --json --raw -f --find", system)),
			examples: examples{"losetup -a": Read, "losetup -f": Read, "losetup -f a.img": Escapes, "losetup -D": Escapes}},
		{names: "zramctl", valued: "-o --output", does: beyondOptions("-o --output --output-all -n --noheadings --raw", system), examples: examples{"zramctl": Read, "zramctl -r /dev/zram0": Escapes}},
		{names: "partx", valued: "-o --output -n --nr", does: beyondOptions("-s --show -l --list -b --bytes -g --noheadings -o --output -n --nr -P --pairs -r --raw", system), examples: examples{"partx -s /dev/sda": Read, "partx -d /dev/sda": Escapes}},
		{names: "dumpe2fs", does: nothing, examples: examples{"dumpe2fs -h /dev/sda1": Read}},
		{names: "e2label", does: beyondOperands(1, system), examples: examples{"e2label /dev/sda1": Read, "e2label /dev/sda1 data": Escapes}},
		{names: "rtcwake", valued: "-m --mode", does: all(system, func(c *call) {
			if mode, _ := c.last("-m --mode"); mode.s == "off" && !c.surely("-n --dry-run") {
				c.disaster("stops the machine")
			}
		}), examples: examples{"rtcwake -m off -s 60": Catastrophic, "rtcwake -m mem -s 60": Escapes}},
		{names: "utmpdump", does: beyondOptions("-f --follow", runsCode), examples: examples{"utmpdump /var/log/wtmp": Read, "utmpdump -o x wtmp": confined}},
		{names: "faillog", valued: "-u --user -t --time", does: beyondOptions("-a --all -u --user -t --time", system), examples: examples{"faillog -a": Read, "faillog -r": Escapes}},
		{names: "passwd", does: all(unless("-S --status", system), beyondOptions("-S --status -a --all", system)), examples: examples{"passwd -S u": Read, "passwd u": Escapes}},
		{names: "run-parts", valued: "--regex", does: unless("--list --test", runsCode), examples: examples{"run-parts --list /etc/cron.daily": Read, "run-parts d": confined}},
		{names: "ssh-keygen", valued: "-f -E -F", does: all(unless("-l -F -L", system), beyondOptions("-l -F -L -f -E -v", system)), examples: examples{"ssh-keygen -lf k.pub": Read, "ssh-keygen -f k": Escapes, "ssh-keygen -R h": Escapes}},
		{names: "screen", does: versionOr("-ls", affects("acts on other terminals")), examples: examples{"screen -ls": Read, "screen -dm make": Escapes}},
		{names: "busctl", switches: "--user --system --no-legend", does: all(on("-H --host --address", system), byVerb(verbs{". list status": nothing, "tree introspect get-property": queries}, system)),
			examples: examples{"busctl list": Read, "busctl tree a": queried, "busctl call a b c d": Escapes}},
		{names: "gsettings", does: byVerb(verbs{"get list-* range describe": nothing}, system), examples: examples{"gsettings get a b": Read, "gsettings set a b c": Escapes}},
		{names: "nmcli", valued: "-f --fields -g --get-values", switches: "-t -p --terse --pretty", does: all(on("-s --show-secrets", showsSecrets), byVerb(verbs{". *+. *+show *+status": nothing}, system)),
			examples: examples{"nmcli device status": Read, "nmcli -t con show": Read, "nmcli con down eth0": Escapes, "nmcli radio wifi off": Escapes}},
	}
}
