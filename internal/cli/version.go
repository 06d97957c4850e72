package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// release is set by the linker in a release build.
var release string

func version() string {
	name, built := release, []string{runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, strings.Trim(info.Main.Version, "()"))
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				built = append([]string{s.Value[:min(len(s.Value), 12)]}, built...)
			}
		}
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(name, "devel"), strings.Join(built, ", "))
}
