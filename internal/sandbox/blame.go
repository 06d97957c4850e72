package sandbox

import (
	"slices"
	"strings"

	"belay/internal/host"
	"belay/internal/sandbox/jail"
)

// A symptom is a line of output that holds one of signs and, if any are given, one of with. Both are separated by bars.
type symptom struct{ clause, signs, with string }

const (
	denied     = "permission denied|operation not permitted|eacces|eperm"
	offNetwork = "could not reach the network"
	offHost    = "could not reach a port or socket of this machine"
)

var symptoms = []symptom{
	{clause: "the confinement could not be set up", signs: jail.Failure},
	{"could not change git's hooks or configuration", "device or resource busy|read-only file system|could not write config file|" + denied, ".git/config|.git/hooks"},
	{clause: "could not write outside the workspace", signs: "read-only file system|erofs:|[errno 30]"},
	{clause: "could not remove or link a protected file", signs: "device or resource busy|ebusy:|invalid cross-device link|exdev:"},
	{clause: offNetwork, signs: "network is unreachable|enetunreach|temporary failure in name resolution|temporary failure resolving|could not resolve host|" +
		"couldn't resolve host|eai_again|getaddrinfo enotfound|unable to resolve host|unknownhostexception|name or service not known|" +
		"nodename nor servname|failed to lookup address|could not resolve proxy|proxyconnect tcp|cannot connect to proxy"},
	{offNetwork, "lookup ", ":53: |no such host"},
	{clause: offHost, signs: "connection refused|econnrefused|couldn't connect to server|could not connect to server|cannot connect to the docker daemon|" +
		"failed to connect to bus|address family not supported|eafnosupport|connection to your authentication agent|error connecting to agent"},
	{offHost, denied, "connect:|connect |connecting |dial |socket:|.sock"},
	{"could not read credentials", "no such file|enoent|" + denied, "/.ssh|/.aws/|/.kube/|/.azure/|/.gnupg|/.docker/|/.belay/|/.config/gcloud|/.config/gh/"},
	{clause: "could not read credentials", signs: "unable to locate credentials|could not find default credentials"},
	{"could not gain privileges", "sudo:", "no new privileges|must be owned by uid 0|effective uid is not 0|is owned by uid"},
	{"was denied a system call", denied, "mount:|unshare|namespace|mknod:|chroot:|keyctl"},
	{clause: "was denied a system call", signs: "bad system call"},
}

// Blamed returns "" or a clause, such as "could not reach the network", that says how confinement may have
// made a command fail. It goes by the system's error messages in the output, so it is a heuristic.
func Blamed(r host.Result) string {
	if r.ExitCode == 0 {
		return ""
	}
	output := strings.ToLower(r.Stdout + "\n" + r.Stderr)
	for _, s := range symptoms {
		if !holdsAny(output, s.signs) {
			continue
		}
		for line := range strings.Lines(output) {
			if holdsAny(line, s.signs) && holdsAny(line, s.with) && !expectation(line) {
				return s.clause
			}
		}
	}
	return pythonSocket(output)
}

// pythonSocket reads a traceback, which names the call some lines above the error.
func pythonSocket(output string) string {
	before, _, found := strings.Cut(output, "permissionerror: [errno 13] permission denied\n")
	if found && holdsAny(before[max(0, len(before)-300):], ".connect(|.sendto(") {
		return offHost
	}
	return ""
}

// expectation reports whether a line only quotes an error: a test's name, its source, or what it wanted.
func expectation(line string) bool {
	line = strings.TrimLeft(strings.TrimPrefix(line, "e "), " \t>")
	return slices.ContainsFunc([]string{"=== run", "--- pass", "--- fail", "ok ", "✓", "✔", "# subtest", "assert", "expect", "want", "raise "},
		func(start string) bool { return strings.HasPrefix(line, start) })
}

func holdsAny(text, words string) bool {
	for word := range strings.SplitSeq(words, "|") {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
