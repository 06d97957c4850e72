package desk

import (
	"context"
	"slices"
	"strings"

	"belay/internal/host"
	"belay/internal/tool"
)

// A described host is one whose package manager the user has corrected with /system.
// Its OS stays as probed, since the policy relies on that.
type described struct {
	host.Host
	info host.Info
}

func (h described) Info(context.Context) (host.Info, error) { return h.info, nil }

func (h described) Side() host.Host { return tool.Side(h.Host) }

func describedAs(h host.Host, info host.Info, description string) host.Host {
	managers := map[string]string{
		"ubuntu": "apt", "debian": "apt", "centos": "yum", "rocky": "dnf", "fedora": "dnf", "rhel": "dnf", "alpine": "apk",
		"macos": "brew", "arch": "pacman", "opensuse": "zypper", "windows": "winget",
	}
	words := strings.FieldsFunc(strings.ToLower(description), func(r rune) bool { return r < 'a' || r > 'z' })
	for _, word := range words {
		if manager, ok := managers[word]; ok {
			info.PackageManager = manager
		}
	}
	for _, manager := range managers {
		if slices.Contains(words, manager) {
			info.PackageManager = manager
		}
	}
	return described{h, info}
}
