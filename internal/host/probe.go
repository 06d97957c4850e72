package host

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

const probed = "apt-get dnf yum apk pacman zypper pkg brew winget systemctl rc-service launchctl"

// ProbeScript is POSIX shell text whose output ParseProbe reads.
const ProbeScript = `echo "os=$(uname -s)"; echo "kernel=$(uname -r)"; echo "arch=$(uname -m)"; echo "hostname=$(uname -n)"
cat /etc/os-release 2>/dev/null; echo "VERSION=$(sw_vers -productVersion 2>/dev/null)"
for p in ` + probed + `; do command -v $p >/dev/null 2>&1 && echo "has.$p=1"; done
[ -d /run/systemd/system ] && echo systemd=1
case $(ls --help 2>&1) in *BusyBox*) echo tools=busybox;; *--almost-all*) echo tools=gnu;; *) echo tools=bsd;; esac`

// ParseProbe reads NAME=value lines, among any others that a login may print.
func ParseProbe(output string) Info {
	facts := EnvMap(strings.Split(output, "\n"))
	for name, value := range facts {
		facts[name] = strings.Trim(value, "\"' \r")
	}
	info := Info{
		Hostname: facts["hostname"], OS: strings.ToLower(facts["os"]), Kernel: facts["kernel"], Arch: facts["arch"],
		Distro: facts["ID"], Version: cmp.Or(facts["VERSION_ID"], facts["VERSION"]), Tools: facts["tools"],
	}
	switch {
	case info.OS == "darwin":
		info.Distro = "macos"
	case strings.Contains(info.OS, "_nt"):
		info.OS = "windows"
	}
	managers := []string{"apt-get", "dnf", "yum", "apk", "pacman", "zypper", "pkg", "brew", "winget"}
	// Debian packages dnf and pacman too, so the family's own manager goes first.
	for family := range strings.FieldsSeq(facts["ID_LIKE"] + " " + facts["ID"]) {
		own := map[string][]string{"debian": {"apt-get"}, "fedora": {"dnf", "yum"}, "arch": {"pacman"}, "suse": {"zypper"}, "alpine": {"apk"}}
		managers = slices.Concat(own[family], managers)
	}
	if i := slices.IndexFunc(managers, func(m string) bool { return facts["has."+m] != "" }); i >= 0 {
		info.PackageManager = strings.TrimSuffix(managers[i], "-get")
	}
	switch {
	case facts["systemd"] != "":
		info.Init = "systemd"
	case facts["has.rc-service"] != "":
		info.Init = "openrc"
	case facts["has.launchctl"] != "":
		info.Init = "launchd"
	}
	return info
}

// LocalInfo probes this machine without starting a process.
var LocalInfo = sync.OnceValue(func() Info {
	release, _ := os.ReadFile("/etc/os-release")
	hostname, _ := os.Hostname()
	facts := []string{string(release), "os=" + runtime.GOOS, "arch=" + runtime.GOARCH, "kernel=" + kernel(), "hostname=" + hostname}
	for program := range strings.FieldsSeq(probed) {
		if _, err := exec.LookPath(program); err == nil {
			facts = append(facts, "has."+program+"=1")
		}
	}
	if _, err := os.Stat("/run/systemd/system"); err == nil {
		facts = append(facts, "systemd=1")
	}
	switch ls, _ := filepath.EvalSymlinks("/bin/ls"); {
	case filepath.Base(ls) == "busybox":
		facts = append(facts, "tools=busybox")
	case runtime.GOOS == "linux":
		facts = append(facts, "tools=gnu")
	case runtime.GOOS != "windows":
		facts = append(facts, "tools=bsd")
	}
	return ParseProbe(strings.Join(facts, "\n"))
})

// String describes the system in one line.
func (i Info) String() string {
	parts := []string{strings.Join(strings.Fields(i.OS+" "+i.Distro+" "+i.Version+" "+i.Arch), " ")}
	for _, p := range [][2]string{{"packages: ", i.PackageManager}, {"init: ", i.Init}, {"tools: ", i.Tools}} {
		if p[1] != "" {
			parts = append(parts, p[0]+p[1])
		}
	}
	return strings.Join(parts, ", ")
}
