package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"belay/internal/hint"
)

const (
	historyHeader  = "belay history "
	historyVersion = 1
	maxHistory     = 1000
	maxHistoryLine = 4096
)

// A history is lines kept in a file: a header, then one quoted line each.
type history struct {
	path    string // "": not kept
	loaded  bool
	entries []string
}

func (h *history) load() error {
	if h.loaded || h.path == "" {
		return nil
	}
	h.loaded = true
	path := h.path
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil
	}
	h.path = "" // nothing is added to a file that was not understood
	if err != nil {
		return fmt.Errorf("cannot read the history: %w", err)
	}
	lines := strings.Split(string(data), "\n")
	if lines[0] != historyHeader+strconv.Itoa(historyVersion) {
		return hint.Errorf("upgrade belay, or move that file away", "%s is not a history that this belay can read", path)
	}
	h.path = path
	for _, line := range lines[max(len(lines)-1-maxHistory, 1):] {
		if entry, err := strconv.Unquote(line); err == nil {
			h.entries = append(h.entries, entry)
		}
	}
	if len(lines) > 4*maxHistory {
		kept := lines[0] + "\n" + strings.Join(lines[len(lines)-1-maxHistory:], "\n")
		if os.WriteFile(path+".new", []byte(kept), 0o600) == nil {
			_ = os.Rename(path+".new", path) // if not, it is shortened next time
		}
	}
	return nil
}

// add skips a line that starts with a space, as shells do. A history that cannot be written stops nothing.
func (h *history) add(line string) {
	if line == "" || line[0] == ' ' || len(line) > maxHistoryLine || len(h.entries) > 0 && h.entries[len(h.entries)-1] == line {
		return
	}
	h.entries = append(h.entries, line)
	if h.path == "" || os.MkdirAll(filepath.Dir(h.path), 0o700) != nil {
		return
	}
	f, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	record := strconv.Quote(line) + "\n"
	if info, err := f.Stat(); err == nil && info.Size() == 0 {
		record = historyHeader + strconv.Itoa(historyVersion) + "\n" + record
	}
	_, _ = f.WriteString(record)
}
