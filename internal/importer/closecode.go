package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/config"
	"belay/internal/guard"
	"belay/internal/model"
	"belay/internal/plain"
	"belay/internal/session"
	"belay/internal/textfile"
)

// A conversation is one of closecode's, in belay's terms.
type conversation struct {
	session.Conversation
	messages []model.Message
	damaged  int // messages that could not be read
}

func importConversations(c *config.Config, files []string, r *Report) {
	var all []conversation
	for _, path := range files {
		read := readSessionFile
		if filepath.Ext(path) == ".db" {
			read = func(path string) ([]conversation, error) { return readSessions(path, c.Home) }
		}
		found, err := read(path)
		if err != nil {
			r.fail(filepath.Base(path), err)
		}
		for _, v := range found {
			// closecode copies its older files into the database, and leaves them.
			copied := filepath.Ext(path) != ".db" && slices.ContainsFunc(all, func(other conversation) bool { return startsWith(other.messages, v.messages) })
			if v.damaged > 0 {
				r.add(Left, "%s: %s that cannot be read", filepath.Base(path), plain.Count(v.damaged, "message"))
			}
			if len(v.messages) > 0 && !copied {
				all = append(all, v)
			}
		}
	}
	// The store dates a conversation by its last write, so the newest goes last.
	slices.SortStableFunc(all, func(a, b conversation) int { return a.Updated.Compare(b.Updated) })
	store, masker := session.Open(c.Home), guard.NewMasker(c.Secrets()...)
	defer store.Close()
	counts := map[Outcome]int{}
	hasKey := len(all) > 0 && c.Key("OPENROUTER_API_KEY") != ""
	for _, v := range all {
		if !hasKey {
			v.Model = "" // resuming would restore a model that cannot answer
		}
		outcome, err := save(store, v, masker)
		if err != nil {
			r.fail("conversation "+v.ID, err)
			break
		}
		counts[outcome]++
	}
	for _, outcome := range []Outcome{Imported, Present} {
		if counts[outcome] > 0 {
			r.add(outcome, "%s", plain.Count(counts[outcome], "conversation"))
		}
	}
}

// save adds the messages that the store lacks, unless the conversation has gone on in belay.
func save(store *session.Store, v conversation, masker *guard.Masker) (Outcome, error) {
	own, err := store.Messages(v.ID)
	if err != nil {
		return "", err
	}
	messages := masked(v.messages, masker)
	if len(own) >= len(messages) || !startsWith(messages, own) {
		return Present, nil
	}
	if len(own) == 0 {
		v.Name = masker.Mask(v.Name)
		if err := store.Save(v.Conversation); err != nil {
			return "", err
		}
	}
	if err := store.Append(v.ID, messages[len(own):]...); err != nil {
		return "", err
	}
	// Otherwise it would pass for the latest, and --continue would take it up.
	return Imported, store.Backdate(v.ID, cmp.Or(v.Updated, v.Created, time.Unix(0, 0)))
}

// masked treats an old conversation's secrets as belay treats a new one's.
func masked(messages []model.Message, masker *guard.Masker) []model.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		m := &messages[i]
		m.Text, m.Calls = masker.Mask(m.Text), slices.Clone(m.Calls)
		for j, call := range m.Calls {
			var args map[string]any
			_ = json.Unmarshal(call.Args, &args) // it was written from a map
			for name, value := range args {
				if text, ok := value.(string); ok {
					args[name] = masker.Mask(text)
				}
			}
			m.Calls[j].Args, _ = json.Marshal(args)
		}
	}
	return messages
}

// startsWith passes over masked text, whose masks differ from run to run.
func startsWith(messages, start []model.Message) bool {
	return len(start) <= len(messages) && slices.EqualFunc(messages[:len(start)], start, func(a, b model.Message) bool {
		return a.Role == b.Role && a.CallID == b.CallID && (a.Text == b.Text || guard.HasMask(a.Text) && guard.HasMask(b.Text))
	})
}

// stableID gives a conversation the same id in every run, wherever its file has moved.
func stableID(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln([]byte("closecode"), parts...))
	return fmt.Sprintf("%x", sum[:6])
}

func readSessions(path, scratch string) ([]conversation, error) {
	tables, err := query(path, scratch, "SELECT * FROM sessions ORDER BY id", "SELECT session_id, payload FROM messages ORDER BY session_id, seq")
	if err != nil {
		return nil, err
	}
	payloads := map[string][]json.RawMessage{}
	for _, m := range tables[1] {
		payloads[m.text("session_id")] = append(payloads[m.text("session_id")], json.RawMessage(m.text("payload")))
	}
	var all []conversation
	for _, s := range tables[0] {
		v := conversation{Conversation: session.Conversation{
			ID: stableID(s["id"], s["created_at"]), Name: cmp.Or(s.text("name"), s.text("summary")),
			Created: epoch(s["created_at"]), Updated: epoch(s["updated_at"]),
		}}
		if name := s.text("model"); name != "" {
			v.Model = "openrouter/" + name
		}
		if s.text("mode") == "plan" {
			v.Mode = "plan"
		}
		v.messages, v.damaged = fromLangChain(payloads[s.text("id")])
		all = append(all, v)
	}
	return all, nil
}

func epoch(value any) time.Time {
	if seconds, ok := value.(float64); ok {
		return time.UnixMilli(int64(seconds * 1000))
	}
	return time.Time{}
}

func readSessionFile(path string) ([]conversation, error) {
	f, err := openLarge(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	var payloads []json.RawMessage
	if err := json.Unmarshal([]byte(text), &payloads); err != nil {
		return nil, fmt.Errorf("it is not a JSON list of messages: %w", err)
	}
	var v conversation
	if v.messages, v.damaged = fromLangChain(payloads); len(v.messages) > 0 {
		v.ID = stableID(filepath.Base(path), v.messages[0].Text)
	}
	if info, err := f.Stat(); err == nil {
		v.Created, v.Updated = info.ModTime(), info.ModTime()
	}
	return []conversation{v}, nil
}
