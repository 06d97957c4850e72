package shell

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"belay/internal/host"
)

// Whatever surrounds a mark and however it is cut into reads, the mark is found, no other is,
// and the rest arrives byte for byte.
func FuzzMarks(f *testing.F) {
	const stale, live, last = "AAAAAAAAAAAAAAAAAAAAAAAAAA", "BBBBBBBBBBBBBBBBBBBBBBBBBB", "CCCCCCCCCCCCCCCCCCCCCCCCCC"
	for _, seed := range []string{"", "\x1b", "中文\x1b[1m", markPrefix, markPrefix + "BBBB", markPrefix + stale + ";end;0\a", markPrefix + stale + ";end;"} {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(6))
	}
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		if bytes.Contains(output, []byte(live)) || bytes.Contains(output, []byte(last)) {
			t.Skip("only the shell knows a live secret")
		}
		var text []byte
		var marks []string
		s := scanner{
			secrets: []string{stale, live}, last: last,
			text: func(p []byte) { text = append(text, p...) },
			mark: func(kind, payload string) { marks = append(marks, kind+" "+payload+" "+strconv.Itoa(len(text))) },
		}
		stream := slices.Concat([]byte(markPrefix+live+";start;\a"), output, []byte(markPrefix+live+";end;1;2\a"))
		for read := range slices.Chunk(stream, int(size)+1) {
			s.scan(read)
		}
		if want := []string{"start  0", "end 1;2 " + strconv.Itoa(len(output))}; !slices.Equal(marks, want) || !bytes.Equal(text, output) {
			t.Errorf("marks %q and text %q", marks, text)
		}
	})
}

func TestShapes(t *testing.T) {
	state := host.State{Functions: map[string]bool{"nvm": true}, Aliases: map[string]string{"ls": "ls -F", "reload": "exec bash"}}
	for text, want := range map[string]shape{
		"ls | sort":                     {},
		"echo exit; (exit 1); $(exec)x": {list: true, fatal: true},
		"echo exit; (exit 1)":           {list: true},
		"cd a && ls":                    {list: true},
		"nvm use 20 && make":            {list: true, stateful: true, hides: true},
		"x=1":                           {stateful: true},
		"serve &":                       {stateful: true, unread: true},
		"set -o pipefail":               {stateful: true},
		"set -o errexit":                {stateful: true, fatal: true},
		"builtin 'exit'":                {fatal: true},
		`\exec ls`:                      {fatal: true},
		"eval 'exec ls'":                {stateful: true, fatal: true, hides: true},
		"eval eval ls":                  {stateful: true, fatal: true, hides: true},
		"reload":                        {stateful: true, fatal: true, hides: true},
		"echo 'open":                    {fatal: true},
	} {
		if got := shapeOf(text, state, true); got != want {
			t.Errorf("%q: %+v, want %+v", text, got, want)
		}
	}
}

func TestCommandsThatOpenAShell(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {"sudo -i", "sudo -u postgres -i", "sudo su -", "su - app", "ssh -p 2222 db", "ssh db -A", "ssh -t db sudo -i", "exec zsh",
			"cd /tmp && bash -l", "docker exec -it db /bin/sh", "kubectl exec -it pod -- bash"},
		false: {"", "sudo ls -s", "sudo -i ls", "ssh db uptime", "ssh -V", "ssh -N -L 1:a:2 db", "su -c id", "bash build.sh", "cat x | sh", "echo ssh db"},
	} {
		for _, command := range commands {
			if opensShell(command) != want {
				t.Errorf("%q: want %v", command, want)
			}
		}
	}
}

func TestHistoryIsBoundedAndVersioned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	h := &history{path: path}
	for i := range 4*maxHistory + 1 {
		h.add("line\n" + strconv.Itoa(i))
	}
	h.add(" private")
	for range 2 {
		h = &history{path: path}
		if err := h.load(); err != nil || len(h.entries) != maxHistory || h.entries[maxHistory-1] != "line\n4000" {
			t.Fatalf("%d entries, %v", len(h.entries), err)
		}
	}
	newer := historyHeader + "2\n"
	if err := os.WriteFile(path, []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	h = &history{path: path}
	err := h.load()
	h.add("more")
	if data, _ := os.ReadFile(path); err == nil || string(data) != newer {
		t.Errorf("a newer history: %v, %q", err, data)
	}
}

func TestAnUnknownShellIsRefused(t *testing.T) {
	if _, err := Start(t.Context(), Options{Path: "tcsh"}); err == nil || !strings.Contains(err.Error(), "tcsh") {
		t.Errorf("got %v", err)
	}
}
