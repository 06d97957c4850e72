package sandbox

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"belay/internal/host"
)

func TestBlamed(t *testing.T) {
	for output, want := range map[string]string{
		`go: a.example/m@v1.0.0: Get "https://a.example/m": dial tcp: lookup a.example on 192.0.2.1:53: dial udp: connect: network is unreachable`: "network",
		"curl: (6) Could not resolve host: example.com":                                    "network",
		"npm error code EAI_AGAIN":                                                         "network",
		"E   socket.gaierror: [Errno -3] Temporary failure in name resolution":             "network",
		"Error: connect ECONNREFUSED 127.0.0.1:5432":                                       "port or socket",
		"dial unix /var/run/docker.sock: connect: permission denied":                       "port or socket",
		"E   OSError: [Errno 30] Read-only file system: '/opt/a'":                          "write outside",
		"error: could not write config file .git/config: Device or resource busy":          "git's hooks",
		`sudo: The "no new privileges" flag is set, which prevents sudo from running`:      "privileges",
		"botocore.exceptions.NoCredentialsError: Unable to locate credentials":             "credentials",
		"--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 3, want 4":                      "",
		"E   AssertionError: assert 'ok' == 'connection refused'":                          "",
		"  ✔ retries on ECONNREFUSED\n  ✖ adds":                                            "",
		"bash: ./run.sh: Permission denied":                                                "",
		"PermissionError: [Errno 13] Permission denied: 'data/amount.csv'":                 "",
		"bash: tests/test_connect.sh: Permission denied":                                   "",
		"FileNotFoundError: [Errno 2] No such file or directory: '/app/.dockerignore'":     "",
		"ModuleNotFoundError: No module named 'requests'\nmake: *** [Makefile:2] Error 1 ": "",
	} {
		got := Blamed(host.Result{ExitCode: 1, Stdout: output})
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
		if got := Blamed(host.Result{Stderr: output}); got != "" {
			t.Errorf("a success was blamed: %q", got)
		}
	}
}

func TestANewConfigurationKeepsOnlyInertLines(t *testing.T) {
	const plain = "# note\n[core]\n\tbare = false\r\n[remote \"origin\"]\n\turl = https://example.com/a.git\n"
	if kept, _ := splitGitConfig(plain); kept != plain {
		t.Errorf("got %q", kept)
	}
	for _, text := range []string{
		"[core]\nPager=planted", "[core] pager = planted", "[alias]\nbare = !planted", "[include]\npath = planted", "[remote \"a\"]\nuploadpack = planted",
		"[alias]\n[core] bare = true\nbare = !planted", "[alias]\n[core \"\\a\"]\nbare = !planted", "[alias]\n[user \"]\"]\nname = !planted",
		"[alias]\n[x][user]\nname = !planted", "[core]\nbare = false\rpager = planted", "[user][alias]\nname = !planted", "[remote \"a\"]\nurl = ext::planted",
	} {
		if kept, _ := splitGitConfig(text); strings.Contains(kept, "planted") {
			t.Errorf("%q became %q", text, kept)
		}
	}
}

func TestTheHelperStartsBeforeMostPackages(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "./jail").Output()
	if err != nil {
		t.Skip(err)
	}
	if slices.Contains(strings.Fields(string(out)), "unicode") {
		t.Error("package jail has an import that Go initialises late")
	}
}
