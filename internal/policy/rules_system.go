package policy

import (
	"slices"
	"strings"
)

func systemRules() []rule {
	halts, system := wrecks("stops the machine"), affects("changes the system")
	service, firewall := affects("changes a service"), touches("changes the firewall")
	locksOut := risks("can cut this machine off the network")
	return []rule{
		{names: "reboot halt poweroff", does: all(system, unless("--help --version -w --wtmp-only", halts)), examples: examples{"reboot": Catastrophic, "/sbin/poweroff -f": Catastrophic}},
		{names: "shutdown", does: all(system, unless("-c -k --show --help", halts)), examples: examples{"shutdown -h now": Catastrophic, "shutdown -c": Escapes}},
		{names: "init telinit", does: all(system, onWord("0 6", halts)), examples: examples{"init 0": Catastrophic, "telinit q": Escapes}},
		{names: "kexec", does: all(system, on("-e --exec", halts)), examples: examples{"kexec -e": Catastrophic}},
		{names: "mkfs newfs mke2fs mkswap mkdosfs mkntfs mkexfatfs mkudffs mkreiserfs blkdiscard nwipe", does: makesFileSystem, examples: examples{"mkfs.ext4 -n /dev/sda1": Escapes, "mkfs.vfat -n USB /dev/sda1": Catastrophic, "mkfs.ext4 /dev/sda1": Catastrophic, "mkfs -t xfs $DEV": Catastrophic, "mkfs.ext4 disk.img": Escapes}},
		{names: "wipefs", does: on("-a --all -o --offset", unless("-n --no-act", formats)), examples: examples{"wipefs /dev/sda": Read, "wipefs -a /dev/sda": Catastrophic}},
		{names: "fdisk sfdisk gdisk sgdisk cfdisk parted", does: partitions, examples: examples{
			"fdisk -l": Read, "parted /dev/sda print": Read, "sfdisk -d /dev/sda": Read, "sfdisk /dev/sda < table": Catastrophic, "fdisk /dev/sda": Escapes, "sgdisk --zap-all /dev/sda": Catastrophic, "parted -s /dev/sda mklabel gpt": Catastrophic,
		}},
		{names: "cryptsetup", does: byVerb(verbs{"status luksDump isLuks": nothing, "luksFormat erase luksErase": formats}, all(system, onWord("luksformat", formats))), examples: examples{"cryptsetup luksFormat /dev/sda": Catastrophic}},
		{names: "diskutil", does: byVerb(verbs{"list info": nothing, "erase* zeroDisk randomDisk secureErase partitionDisk reformat": wrecks("erases a disk")}, system), examples: examples{"diskutil list": Read, "diskutil eraseDisk APFS x disk2": Catastrophic}},
		{names: "nvme", does: byVerb(verbs{"list smart-log id-ctrl": nothing, "format sanitize": formats}, system), examples: examples{"nvme format /dev/nvme0n1": Catastrophic}},
		{names: "ddrescue dd_rescue dcfldd dc3dd", does: all(affects("copies raw data"), copiesToDisk), examples: examples{
			"ddrescue -f a.img /dev/sda map": Catastrophic, "ddrescue /dev/sda a.img map": Escapes, "dcfldd if=/dev/zero of=/dev/sda": Catastrophic, "dcfldd if=/dev/sda of=/dev/null": Escapes,
		}},
		{names: "scrub e2image bmaptool qemu-img ntfsclone", valued: "-O --overwrite -o --output -f", does: all(runsCode, imagesToDisk), examples: examples{
			"scrub /dev/sda": Catastrophic, "bmaptool copy a.img /dev/sda": Catastrophic, "qemu-img convert -O raw a.qcow2 /dev/sda": Catastrophic, "ntfsclone --overwrite /dev/sda1 a.img": Catastrophic, "e2image -ra /dev/sda1 /dev/sdb1": Catastrophic,
			"qemu-img info /dev/sda": confined, "qemu-img convert /dev/sda a.img": confined, "ntfsclone -o a.img /dev/sda1": confined, "e2image /dev/sda1 a.img": confined, "scrub -n /dev/sda": confined,
		}},
		{names: "badblocks", does: all(system, on("-w", formats)), examples: examples{"badblocks -w /dev/sda": Catastrophic}},
		{names: "hdparm", does: all(beyondOptions("-I -i -t -T -C", system), on("--security-erase*", formats)), examples: examples{"hdparm -I /dev/sda": Read}},
		{names: "smartctl", does: beyondOptions("-a -x -i -H -A -c --all --info --health --scan", system), examples: examples{"smartctl -H /dev/sda": Read, "smartctl -t long /dev/sda": Escapes}},
		{names: "zfs zpool", does: byVerb(verbs{"list get status iostat history": on("-c", runsCode), "destroy rollback labelclear": risks("destroys stored data")}, system), examples: examples{"zpool status": Read, "zfs destroy a/b": Escapes}},
		{names: "lvs vgs pvs lvdisplay vgdisplay pvdisplay", does: nothing, examples: examples{"lvs": Read}},
		{names: "blkid", valued: "-s -o -t -U -L", does: on("-g -w -c", system), examples: examples{"blkid -o value": Read}},
		{names: "sensors", does: on("-s --set", system), examples: examples{"sensors": Read}},
		{names: "lvremove vgremove pvremove lvreduce pvcreate mdadm fsck e2fsck resize2fs userdel deluser groupdel grub-install", does: risks("can destroy data or lock people out"), examples: examples{"userdel -r u": Escapes}},
		{names: "systemctl", service: true, switches: "--user --system --failed --no-legend --full --plain --value --now --force --reverse --recursive --no-block -l -a -f -r -i",
			valued: "-t --type --state -p --property -n --lines -o --output -H --host -M --machine -s --signal --root --when",
			does: all(on("-H --host", touches("uses the network")), byVerb(verbs{
				". status show cat list-* is-* get-default show-environment help":                                                              nothing,
				"reboot poweroff halt kexec soft-reboot *+reboot.target *+poweroff.target *+halt.target *+runlevel0.target *+runlevel6.target": onlyStarting(halts),
				"suspend hibernate rescue emergency isolate stop+ssh* disable+ssh* stop+network* mask+ssh*":                                    locksOut,
			}, service)),
			examples: examples{"systemctl --no-pager status nginx": Read, "systemctl --failed": Read, "systemctl restart nginx": Escapes, "systemctl --job-mode status stop x": Escapes, "systemctl reboot": Catastrophic, "systemctl status reboot.target": Read}},
		{names: "service rc-service", service: true, does: byVerb(verbs{"*+status": nothing, ".": beyondOptions("--status-all", service)}, service), examples: examples{"service nginx status": Read, "service --status-all": Read, "service nginx stop": Escapes}},
		{names: "launchctl", does: byVerb(verbs{"list print* version": nothing, "reboot": halts}, service), examples: examples{"launchctl list": Read}},
		{names: "supervisorctl pm2 chronyc fail2ban-client", service: true, does: byVerb(verbs{"status tail tracking sources sourcestats": queries}, service), examples: examples{"supervisorctl status": queried, "pm2 restart all": Escapes}},
		{names: "journalctl", service: true, valued: "-u --unit -p --priority -S --since -U --until -o --output -t -g --grep",
			does: on("--vacuum-* --vac* --rotate --flush --sync --relinquish-var --smart-relinquish-var --setup-keys --update-catalog --cursor-file", affects("changes the journal")), examples: examples{"journalctl -u nginx -n 50": Read, "journalctl --vacuum-time=1d": Escapes}},
		{names: "hostnamectl timedatectl localectl loginctl networkctl resolvectl coredumpctl systemd-analyze", valued: "-p --property",
			does: all(on("-H --host", touches("uses the network")), byVerb(verbs{`. status show* list* *-status info blame time critical-chain security calendar timespan timestamp plot dot dump cat-config unit-paths exit-status capability syscall-filter compare-versions
 statistics hostname+. chassis+. icon-name+. dns+. domain+.`: nothing, "query": queries, "poweroff reboot": halts}, system), func(c *call) {
				if c.name == "coredumpctl" {
					on("-o --output", system)(c)
				}
			}), examples: examples{"coredumpctl info -o x": Escapes, "timedatectl": Read, "loginctl poweroff": Catastrophic, "hostnamectl set-hostname x": Escapes}},
		{names: "dmesg", valued: "-l --level -f -n", does: on("-c -C -D -E -n --clear --read-clear --console-*", system), examples: examples{"dmesg -T": Read, "dmesg -C": Escapes}},
		{names: "sysctl", does: all(on("-w --write -p -f --load --system", system), onWord("*=*", system)), examples: examples{"sysctl -a": Read, "sysctl vm.swappiness=1": Escapes}},
		{names: "sar", does: on("-o", system), examples: examples{"sar -u 1 3": Read}},
		{names: "nvidia-smi", does: all(beyondOptions("-L -q -l --query* --format --list-gpus", system), onWord("drain mig *conf* vgpu", system)), examples: examples{"nvidia-smi": Read, "nvidia-smi -r": Escapes}},
		{names: "dmidecode", valued: "-t -s", does: on("--dump-bin", system), examples: examples{"dmidecode -t memory": Read}},
		{names: "mount", valued: "-t --types", does: all(beyondOperands(0, system), beyondOptions("-l -t -v --types", system)), examples: examples{"mount": Read, "mount -a": Escapes, "mount /dev/sdb1 /mnt": Escapes}},
		{names: "swapon", does: all(beyondOperands(0, system), beyondOptions("-s --show --summary --noheadings --bytes", system)), examples: examples{"swapon --show": Read, "swapon -a": Escapes}},
		{names: "ldconfig", does: unless("-p --print-cache", system), examples: examples{"ldconfig -p": Read, "ldconfig": Escapes}},
		{names: "stty", does: all(onlyWord("size speed", touches("changes the terminal")), beyondOptions("-a -g --all", touches("changes the terminal"))), examples: examples{"stty size": Read, "stty raw": Escapes}},
		{names: "chage", does: beyondOptions("-l --list", system), examples: examples{"chage -l u": Read, "chage -E 0 u": Escapes}},
		{names: "update-alternatives", does: beyondOptions("--list --display --query --get-selections", system), examples: examples{"update-alternatives --list editor": Read}},
		{names: "defaults", does: byVerb(verbs{"read* domains find": nothing}, system), examples: examples{"defaults read com.apple.dock": Read}},
		{names: "nginx apachectl apache2ctl httpd sshd", service: true, does: func(c *call) {
			if len(c.args) != 1 || !among(c.args[0].s, "-v -V") {
				service(c)
			}
		}, examples: examples{"nginx -v": Read, "nginx -s reload": Escapes}},
		{names: `umount swapoff modprobe insmod rmmod useradd adduser usermod groupadd addgroup groupmod gpasswd chpasswd chsh chfn newgrp setenforce hwclock ntpdate updatedb update-grub update-initramfs
			update-rc.d chkconfig rc-update update-ca-certificates locale-gen lvcreate lvextend vgcreate vgextend tune2fs eject logrotate logger wall write sync renice ipcrm netplan dhclient ifup ifdown
			open xdg-open pbcopy pbpaste xclip xsel say notify-send script gpg ssh-add ssh-agent security mesg pmset networksetup softwareupdate dbus-send virsh vagrant lp lpr belay`,
			does: affects("acts on the system beyond the workspace"), examples: examples{"useradd u": Escapes, "belay exec --yes -- rm x": Escapes}},
		{names: "tmux", valued: "-L -S -t", does: func(c *call) {
			if len(c.args) != 1 || !among(c.args[0].s, "ls list-sessions list-windows list-panes -V") {
				affects("acts on other terminals")(c)
			}
		}, examples: examples{"tmux ls": Read, "tmux send-keys x": Escapes}},
		{names: "kill", builtin: true, does: kill, examples: examples{"kill -l": Read, "kill -0 7": queried, "kill 7": Escapes, "kill -9 -1": Escapes}},
		{names: "pkill killall skill", does: touches("signals processes"), examples: examples{"pkill node": Escapes}},
		{names: "killall5", does: risks("signals every process"), examples: examples{"killall5": Escapes}},
		{names: "fuser", does: on("-k --kill", touches("signals processes")), examples: examples{"fuser 80/tcp": Read, "fuser -k 80/tcp": Escapes}},
		{names: "crontab", valued: "-u", does: all(unless("-l", touches("changes scheduled jobs")), beyondOperands(0, touches("changes scheduled jobs")), on("-e", touches("changes scheduled jobs")), on("-r", risks("removes every scheduled job"))), examples: examples{"crontab -l": Read, "crontab f": Escapes}},
		{names: "at batch atrm", does: all(touches("changes scheduled jobs"), func(c *call) { c.scriptFromInput(c.sc.in("")) }), examples: examples{"echo reboot | at now": Catastrophic}},
		{names: "atq iptables-save ip6tables-save", does: on("-f --file -M --modprobe", system), examples: examples{"iptables-save": Read}},
		{names: "ss", does: on("-K --kill -D --diag", touches("closes connections")), examples: examples{"ss -tlnp": Read, "ss -K dst x": Escapes}},
		{names: "ip", does: ip, examples: examples{"ip -br a": Read, "ip --json -f inet addr": Read, "ip -f a": Escapes, "ip route get 192.0.2.1": Read, "ip link set eth0 down": Escapes, "ip l s eth0 down": Escapes, "ip -b f": Escapes, "ip netns exec x sh": Escapes}},
		{names: "tc bridge", switches: "-s -d", does: byVerb(verbs{"*+show *+list *+.": nothing}, touches("changes the network's settings")), examples: examples{"tc -s qdisc show": Read, "tc qdisc del dev eth0 root": Escapes}},
		{names: "ifconfig iwconfig", does: beyondOperands(1, touches("changes the network's settings")), examples: examples{"ifconfig eth0": Read, "ifconfig eth0 down": Escapes}},
		{names: "route arp", does: all(beyondOperands(0, touches("changes the network's settings")), beyondOptions("-n -e -a -v -4 -6", touches("changes the network's settings"))), examples: examples{"route -n": Read, "arp -d x": Escapes}},
		{names: "ethtool", does: beyondOptions("-i -S -k -g -a -c -l", touches("changes the network's settings")), examples: examples{"ethtool -i eth0": Read}},
		{names: "iptables ip6tables", valued: "-t --table", does: all(beyondOptions("-L -S -n -v -x -t -w --list --list-rules --line-numbers --numeric --verbose --table", firewall), on("-F --flush -P --policy", locksOut)), examples: examples{"iptables -nvL": Read, "iptables -F": Escapes}},
		{names: "nft", switches: "-a -n -j", does: all(on("-f -i --file", firewall), func(c *call) {
			if strings.ContainsAny(strings.Join(texts(c.operands), ""), ";\n"+markData) {
				firewall(c)
			}
		}, byVerb(verbs{"list": nothing, "flush": locksOut}, firewall)), examples: examples{"nft list ruleset": Read, "nft 'list tables; flush ruleset'": Escapes}},
		{names: "ufw", does: byVerb(verbs{"status show version app+list": nothing, "enable disable reset": locksOut}, firewall), examples: examples{"ufw status": Read, "ufw allow 22": Escapes}},
		{names: "firewall-cmd", does: beyondOptions("--state --list-* --get-* --query-* --zone --permanent", firewall), examples: examples{"firewall-cmd --list-all": Read, "firewall-cmd --reload": Escapes}},
	}
}

// onlyWord has an effect unless every operand is one of these.
func onlyWord(words string, e effect) effect {
	return func(c *call) {
		if slices.ContainsFunc(c.operands, func(a arg) bool { return !among(a.s, words) }) {
			e(c)
		}
	}
}

// onlyStarting has an effect if systemctl's verb brings about its target.
func onlyStarting(e effect) effect {
	return func(c *call) {
		switch {
		case like(c.operand(0), "status show cat list-* is-*"):
		case c.surely("--dry-run"), slices.ContainsFunc(c.values("--when"), func(a arg) bool { return among(a.s, "cancel show") }):
			c.beyond("changes when the machine stops")
		case len(c.operands) == 1 || among(c.operand(0), "start restart isolate reboot poweroff halt"):
			e(c)
		default:
			affects("changes a service")(c)
		}
	}
}

// formats is for a program that destroys what is on the device that it is given. An image file is no device.
func formats(c *call) {
	affects("formats what it is given")(c)
	for _, a := range c.operands {
		abs := join(c.sc.dir(), a.s)
		if like(a.s, markUsers+" "+markData) && a == c.operands[len(c.operands)-1] || slices.ContainsFunc([]string{abs, c.settle(abs, follows)}, isDisk) {
			c.disaster("erases the disk " + show(a.s))
		}
	}
}

// makesFileSystem allows for trial runs, whose option differs by file system.
func makesFileSystem(c *call) {
	if like(c.name, "mke2fs mkfs.ext*") && c.surely("-n") || c.name == "mkfs.xfs" && c.surely("-N") || like(c.name, "*ntfs") && c.surely("-n --no-action") {
		affects("formats what it is given, unless this is a trial")(c)
	} else {
		formats(c)
	}
}

// copiesToDisk is for dd's relatives, whose output is of= or else the second file.
func copiesToDisk(c *call) {
	for i, a := range c.operands {
		if out, named := strings.CutPrefix(a.s, "of="); named || i == 1 && c.only("-f -d -n -v --force --no-scrape") {
			c.special(out, content)
		}
	}
}

// imagesToDisk is for imaging tools, most of which write to their last operand.
func imagesToDisk(c *call) {
	var outputs []arg
	switch n := len(c.operands); {
	case c.name == "ntfsclone":
		outputs = c.values("-O --overwrite")
	case c.name == "scrub" && !c.has("-n --dry-run"), c.name == "e2image" && n > 1, among(c.operand(0), "copy convert"):
		outputs = c.from(max(n-1, 0))
	}
	for _, a := range outputs {
		c.special(a.s, content)
	}
}

func isDisk(p string) bool {
	return strings.HasPrefix(p, "/dev/") && !strings.HasPrefix(p, "/dev/shm/")
}

func partitions(c *call) {
	c.checkOptions()
	if c.only("-l --list -p --print -s -m -u") && (c.surely("-l --list -p --print") && c.name != "parted" || c.surely("-l --list") && len(c.operands) == 0 ||
		c.name == "parted" && len(c.operands) == 2 && c.operand(1) == "print") {
		return
	}
	if c.name == "sfdisk" && len(c.opts) > 0 && c.only("-d --dump -J --json -F --list-free -s --show-size -V --verify -T --list-types") {
		return
	}
	c.risky("changes a disk's partitions")
	if c.name == "sfdisk" && c.in.piped && !c.has("-n --no-act -a --append -N --partno") { // it writes a whole new table
		formats(c)
	}
	onWord("mklabel mktable rm", formats)(c)
	if c.has("--zap* --delete --clear") || c.name == "sgdisk" && c.has("-Z -z -o") {
		formats(c)
	}
}

func kill(c *call) {
	words := texts(c.args)
	switch {
	case len(words) > 0 && among(words[0], "-l -L --list"):
	case len(words) > 0 && words[0] == "-0" && !slices.ContainsFunc(words[1:], func(w string) bool { return like(w, "-* *"+markData+"*") }):
		c.found(Verdict{Class: Escapes, Query: true, Reason: "kill -0 only asks whether a process is there"})
	case slices.Contains(words, "1") || len(words) > 1 && words[len(words)-1] == "-1":
		c.risky("signals init or every process")
	default:
		c.beyond("signals processes")
	}
}

func ip(c *call) {
	words := texts(c.args)
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		option := "-" + strings.TrimLeft(words[0], "-")
		if among(option, "-f -family") && len(words) > 1 && among(words[1], "inet inet6 link bridge") {
			words = words[1:]
		} else if !like(option, "-4 -6 -0 -s -d -o -j -p -c -c=* -h -t -br -brief -stats -statistics -json -pretty -color -color=* -details -oneline -human -V") {
			break
		}
		words = words[1:]
	}
	if len(words) > 0 && (strings.HasPrefix(words[0], "-") || strings.ContainsAny(words[0], marks) || c.hasGlob()) ||
		len(words) > 1 && !among(words[1], "show sh list ls lst get help") && words[0] != "monitor" && (!among(words[1], "s l") || !among(words[0], "a addr address r route n neigh")) {
		affects("changes the network's settings")(c)
	}
}
