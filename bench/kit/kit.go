// Package kit holds what the benchmarks share.
package kit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/hint"
)

// Main calls run with a scratch directory, and exits with its result.
func Main(run func(scratch string) error) {
	scratch, err := os.MkdirTemp("", "belay-bench")
	if err == nil {
		err = run(scratch)
		_ = os.RemoveAll(scratch)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", hint.Text(err))
		os.Exit(1)
	}
}

// Binary builds belay into dir as a release is built, unless $BELAY_TEST_BINARY names one.
func Binary(dir string) (string, error) {
	if given := os.Getenv("BELAY_TEST_BINARY"); given != "" {
		return given, nil
	}
	path := filepath.Join(dir, "belay")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "belay/cmd/belay")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return path, build.Run()
}

// Median is the middle one of some times.
func Median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// MS writes a time in milliseconds.
func MS(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// Memory is a figure of /proc/PID/status, such as VmRSS, in bytes.
func Memory(pid int, name string) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), name+":")
	figure, _, _ := strings.Cut(rest, "kB")
	kilobytes, err := strconv.ParseInt(strings.TrimSpace(figure), 10, 64)
	return kilobytes << 10, err
}
