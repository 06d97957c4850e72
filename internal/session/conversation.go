package session

import (
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"belay/internal/hint"
	"belay/internal/plain"
)

// ErrNotFound means that no conversation matches.
var ErrNotFound = errors.New("no conversation")

const maxName = 60

// A Conversation describes one series of tasks.
type Conversation struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Model   string    `json:"model"`
	Mode    string    `json:"mode"`
	Target  string    `json:"target"`
	Dir     string    `json:"dir"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Count   int       `json:"count"` // messages
}

// NewID returns an id for a conversation. Its first few characters are enough to name it.
func NewID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

// Save creates or updates a conversation. An empty Name keeps the stored one,
// which is taken from the first message. The store keeps Updated and Count itself.
func (s *Store) Save(c Conversation) error {
	now := time.Now()
	if c.Created.IsZero() {
		c.Created = now
	}
	return s.with(func(db *sql.DB) error {
		_, err := db.Exec(`INSERT INTO conversations (id, name, model, mode, target, dir, created, updated)
			VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
			ON CONFLICT (id) DO UPDATE SET name = iif(?2 = '', name, ?2), model = ?3, mode = ?4, target = ?5, dir = ?6, updated = ?8`,
			c.ID, title(c.Name), c.Model, c.Mode, c.Target, c.Dir, c.Created.UnixNano(), now.UnixNano())
		return err
	})
}

// Backdate sets when a conversation was last used, for one that was held in another program.
func (s *Store) Backdate(id string, used time.Time) error {
	return s.with(func(db *sql.DB) error {
		_, err := db.Exec("UPDATE conversations SET updated = ? WHERE id = ?", used.UnixNano(), id)
		return err
	})
}

// title is the first line of text, short and safe to print.
func title(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return plain.Clip(plain.Line(strings.Join(strings.Fields(line), " ")), maxName)
}

// List returns every conversation, the most recently used first.
func (s *Store) List() ([]Conversation, error) { return s.find("true", -1) }

// Get finds a conversation by its id, or by a beginning that only its id has.
func (s *Store) Get(idOrPrefix string) (Conversation, error) {
	found, err := s.find("?1 != '' AND substr(id, 1, length(?1)) = ?1", -1, idOrPrefix)
	if err != nil {
		return Conversation{}, err
	}
	for _, c := range found {
		if c.ID == idOrPrefix || len(found) == 1 {
			return c, nil
		}
	}
	if len(found) == 0 {
		return Conversation{}, hint.Usagef("belay sessions lists them", "%w has the id %q", ErrNotFound, idOrPrefix)
	}
	return Conversation{}, hint.Usagef("give more of the id; belay sessions lists them",
		"%d conversations have an id that starts with %q", len(found), idOrPrefix)
}

// Latest returns the most recently used conversation of dir that has messages, or of any directory if dir is "".
func (s *Store) Latest(dir string) (Conversation, error) {
	found, err := s.find("count > 0 AND ?1 IN ('', dir)", 1, dir)
	if err != nil {
		return Conversation{}, err
	}
	if len(found) == 0 {
		return Conversation{}, hint.Usagef("belay sessions lists all conversations, and --resume ID takes one up",
			"there is %w to continue here", ErrNotFound)
	}
	return found[0], nil
}

func (s *Store) find(where string, limit int, args ...any) (found []Conversation, err error) {
	err = s.with(func(db *sql.DB) error {
		rows, err := db.Query(`SELECT id, name, model, mode, target, dir, created, updated, count
			FROM conversations WHERE `+where+` ORDER BY updated DESC LIMIT ?`, append(args, limit)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var c Conversation
			var created, updated int64
			if err := rows.Scan(&c.ID, &c.Name, &c.Model, &c.Mode, &c.Target, &c.Dir, &created, &updated, &c.Count); err != nil {
				return err
			}
			c.Created, c.Updated = time.Unix(0, created), time.Unix(0, updated)
			found = append(found, c)
		}
		return rows.Err()
	})
	return found, err
}

// Delete removes the conversation that Get finds, with its messages.
func (s *Store) Delete(id string) error {
	c, err := s.Get(id)
	if err != nil {
		return err
	}
	err = s.write(func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM messages WHERE conversation = ?", c.ID); err != nil {
			return err
		}
		_, err := tx.Exec("DELETE FROM conversations WHERE id = ?", c.ID)
		return err
	})
	if err != nil {
		return err
	}
	// The log would keep the text until it is next written over.
	return s.with(func(db *sql.DB) error {
		_, err := db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
		return err
	})
}
