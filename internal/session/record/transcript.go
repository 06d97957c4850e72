package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
)

const (
	keepDays      = 90
	maxTranscript = 16 << 10 // runes of any one text
)

// A transcript is a JSONL file of events, under sessions/DATE/.
type transcript struct {
	home, conversation string
	mask               masker
	file               *os.File
	day                string
	said               strings.Builder // a reply is masked whole, since a secret may span pieces
	err                error
}

func (t *transcript) add(e event.Event) {
	if t.home == "" || t.err != nil {
		return
	}
	if e.Type == event.Text {
		t.said.WriteString(e.Text)
		return
	}
	if e.Type == event.Result && e.Text == t.said.String() {
		t.said.Reset()
	}
	t.flush()
	if e.Type != event.Request {
		t.write(e)
	}
}

func (t *transcript) flush() {
	if t.said.Len() > 0 {
		t.write(event.Event{Type: event.Text, Text: t.said.String()})
		t.said.Reset()
	}
}

func (t *transcript) write(e event.Event) {
	now := time.Now()
	line := t.mask.tree(struct {
		event.Event
		Format int    `json:"format"`
		Time   string `json:"time"`
	}{e, format, now.Format("2006-01-02T15:04:05.000Z07:00")}, maxTranscript)
	err := t.open(now)
	if err == nil {
		_, err = t.file.Write(append(marshal(line), '\n'))
	}
	if err != nil && t.err == nil {
		t.err = hint.Errorf("check free space and permissions", "cannot write the transcript: %w", err)
	}
}

// open starts a file each day, so that pruning never takes one that a long-lived terminal still writes.
func (t *transcript) open(now time.Time) error {
	day := now.Format(time.DateOnly)
	if t.file != nil && t.day == day {
		return nil
	}
	if t.file != nil {
		t.file.Close()
		t.file = nil
	}
	root := filepath.Join(t.home, "sessions")
	dir := filepath.Join(root, day)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		prune(root, now)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	name := fmt.Sprintf("%s_%s.jsonl", now.Format("150405"), fileWord(t.conversation))
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	t.file, t.day = file, day
	return nil
}

// fileWord makes an id fit for a file's name. A service's client chooses its own.
func fileWord(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id[:min(len(id), 64)])
}

// prune removes the transcripts of days long past, and nothing else. What it cannot remove waits for tomorrow.
func prune(root string, now time.Time) {
	days, _ := os.ReadDir(root)
	for _, d := range days {
		day, err := time.ParseInLocation(time.DateOnly, d.Name(), now.Location())
		if err != nil || !d.IsDir() || !day.AddDate(0, 0, keepDays+1).Before(now) {
			continue
		}
		dir := filepath.Join(root, d.Name())
		files, _ := os.ReadDir(dir)
		for _, f := range files {
			if filepath.Ext(f.Name()) == ".jsonl" {
				os.Remove(filepath.Join(dir, f.Name()))
			}
		}
		os.Remove(dir)
	}
}

func (t *transcript) close() error {
	t.flush()
	if t.file == nil {
		return t.err
	}
	return errors.Join(t.err, t.file.Close())
}
