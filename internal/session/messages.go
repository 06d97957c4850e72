package session

import (
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"belay/internal/model"
)

// Append adds messages to a conversation, all or none. It creates the conversation if need be.
func (s *Store) Append(id string, m ...model.Message) error {
	name := ""
	if i := slices.IndexFunc(m, func(m model.Message) bool { return m.Role == model.User }); i >= 0 {
		name = title(m[i].Text)
	}
	return s.add(id, name, m, false)
}

// Compact makes history the start of what Messages returns. Export still has every message.
func (s *Store) Compact(id string, history []model.Message) error {
	return s.add(id, "", history, true)
}

func (s *Store) add(id, name string, messages []model.Message, carried bool) error {
	added, epochs := len(messages), 0
	if carried {
		added, epochs = 0, 1
	}
	now := time.Now().UnixNano()
	return s.write(func(tx *sql.Tx) error {
		var epoch int
		err := tx.QueryRow(`INSERT INTO conversations (id, name, created, updated, count) VALUES (?1, ?2, ?3, ?3, ?4)
			ON CONFLICT (id) DO UPDATE SET name = iif(name = '', ?2, name), updated = ?3, count = count + ?4, epoch = epoch + ?5
			RETURNING epoch`, id, name, now, added, epochs).Scan(&epoch)
		if err != nil {
			return err
		}
		for _, m := range messages {
			body, err := encode(m)
			if err != nil {
				return err
			}
			if _, err := tx.Exec("INSERT INTO messages (conversation, epoch, carried, time, body) VALUES (?, ?, ?, ?, ?)",
				id, epoch, carried, now, body); err != nil {
				return err
			}
		}
		return nil
	})
}

// encode leaves "<" and "&" as they are, so that a resumed call has the bytes that the provider cached.
func encode(m model.Message) (string, error) {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	err := e.Encode(m)
	return strings.TrimSuffix(b.String(), "\n"), err
}

// Messages returns the history to resume with: the last compaction and all since. An unknown id has none.
func (s *Store) Messages(id string) ([]model.Message, error) {
	return s.messages(id, "epoch = (SELECT epoch FROM conversations WHERE id = ?1)")
}

func (s *Store) messages(id, where string) (messages []model.Message, err error) {
	err = s.with(func(db *sql.DB) error {
		rows, err := db.Query("SELECT body FROM messages WHERE conversation = ?1 AND "+where+" ORDER BY seq", id)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var body []byte
			var m model.Message
			if err := rows.Scan(&body); err != nil {
				return err
			}
			if err := json.Unmarshal(body, &m); err != nil {
				return err
			}
			messages = append(messages, m)
		}
		return rows.Err()
	})
	return messages, err
}
