package service

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"belay/internal/hint"
	"belay/internal/session"
)

const (
	storeFormat = 1
	keepTasks   = 30 * 24 * time.Hour
)

// An unfinished task names the process that has it, which keeps the file OWNER.lock locked.
const schema = `
BEGIN IMMEDIATE;
CREATE TABLE tasks (
	id           TEXT PRIMARY KEY,
	conversation TEXT NOT NULL,
	state        TEXT NOT NULL,
	updated      INTEGER NOT NULL,
	owner        TEXT,
	body         TEXT NOT NULL
);
CREATE INDEX tasks_by_time ON tasks (updated, id);
CREATE INDEX tasks_unfinished ON tasks (owner) WHERE owner IS NOT NULL;
CREATE TABLE conversations (
	target  TEXT NOT NULL,
	name    TEXT NOT NULL,
	session TEXT NOT NULL,
	updated INTEGER NOT NULL,
	PRIMARY KEY (target, name)
) WITHOUT ROWID;
PRAGMA user_version = 1;
COMMIT;`

// A store keeps tasks, and which session each conversation is. Several processes may share it.
type store struct {
	dir, path, owner string
	db               *sql.DB
	alive            *flock.Flock
}

func openStore(dir string) (*store, error) {
	s := &store{dir: dir, path: filepath.Join(dir, "tasks.db"), owner: session.NewID()}
	s.alive = s.lock(s.owner)
	err := s.connect()
	if err == nil {
		err = s.alive.Lock()
	}
	if err == nil {
		err = s.tidy(time.Now())
	}
	if err != nil {
		_ = s.close()
		return nil, s.failed(err)
	}
	return s, nil
}

func (s *store) lock(name string) *flock.Flock { return flock.New(filepath.Join(s.dir, name+".lock")) }

func (s *store) connect() (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	opening := s.lock("opening")
	if err := opening.Lock(); err != nil {
		return err
	}
	defer opening.Close()
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path), "/"),
		RawQuery: url.Values{"_pragma": {"busy_timeout(30000)", "synchronous(NORMAL)"}}.Encode(),
	}
	if s.db, err = sql.Open("sqlite", address.String()); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	var found int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&found); err != nil || found == storeFormat {
		return err
	}
	if found != 0 {
		return hint.Errorf("update belay", "%s has format %d, and this belay knows format %d", s.path, found, storeFormat)
	}
	_, err = s.db.Exec("PRAGMA journal_mode = WAL;" + schema)
	return err
}

func (s *store) failed(err error) error {
	if err == nil || hint.Of(err) != "" {
		return err
	}
	return hint.Errorf("check free space and permissions; if the file is damaged, move it away and belay starts a new one",
		"cannot use the tasks in %s: %w", s.path, err)
}

func (s *store) close() (err error) {
	if s.db != nil {
		err = s.db.Close()
	}
	_ = s.alive.Close()
	_ = os.Remove(s.alive.Path())
	return err
}

func (s *store) put(t Task) error {
	body, err := json.Marshal(t)
	if err == nil {
		_, err = s.db.Exec("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?)",
			t.ID, t.Conversation, t.State, t.Updated.UnixMicro(), sql.NullString{String: s.owner, Valid: !t.State.Final()}, string(body))
	}
	return s.failed(err)
}

func (s *store) get(id string) (Task, error) {
	found, err := s.tasks("WHERE id = ?", id)
	if err != nil {
		return Task{}, err
	}
	if len(found) == 0 {
		return Task{}, ErrNoTask
	}
	return found[0], nil
}

func (s *store) tasks(clauses string, args ...any) ([]Task, error) {
	bodies, err := s.column("SELECT body FROM tasks "+clauses, args...)
	tasks := make([]Task, len(bodies))
	for i, body := range bodies {
		err = errors.Join(err, json.Unmarshal([]byte(body), &tasks[i]))
	}
	return tasks, s.failed(err)
}

func (s *store) column(query string, args ...any) (values []string, err error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// A Filter picks tasks. Empty fields do not narrow it.
type Filter struct {
	Conversation string
	State        State
	Since        time.Time
	Size         int    // of a page; above 0
	After        string // the Next of the page before
}

// A Page is some of the Total tasks that pass a Filter. On the last one, Next is "".
type Page struct {
	Tasks []Task
	Total int
	Next  string
}

func (s *store) list(f Filter) (p Page, err error) {
	where, args := "WHERE ?1 IN ('', conversation) AND ?2 IN ('', state) AND updated >= ?3", []any{f.Conversation, f.State, f.Since.UnixMicro()}
	if err := s.db.QueryRow("SELECT count(*) FROM tasks "+where, args...).Scan(&p.Total); err != nil {
		return p, s.failed(err)
	}
	if f.After != "" {
		var updated int64
		var id string
		if _, err := fmt.Sscanf(f.After, "%d.%x", &updated, &id); err != nil {
			return p, fmt.Errorf("%w: the page token is not one that belay gave", ErrInvalid)
		}
		where, args = where+" AND (updated, id) < (?4, ?5)", append(args, updated, id)
	}
	p.Tasks, err = s.tasks(fmt.Sprintf("%s ORDER BY updated DESC, id DESC LIMIT %d", where, f.Size+1), args...)
	if len(p.Tasks) > f.Size {
		last := p.Tasks[f.Size-1]
		p.Tasks, p.Next = p.Tasks[:f.Size], fmt.Sprintf("%d.%x", last.Updated.UnixMicro(), last.ID)
	}
	return p, err
}

// session is the id of a conversation's messages, or "".
func (s *store) session(target, name string) (string, error) {
	ids, err := s.column("SELECT session FROM conversations WHERE target = ? AND name = ?", target, name)
	return strings.Join(ids, ""), s.failed(err)
}

func (s *store) setSession(target, name, id string) error {
	_, err := s.db.Exec("REPLACE INTO conversations VALUES (?, ?, ?, ?)", target, name, id, time.Now().UnixMicro())
	return s.failed(err)
}

// tidy forgets what is old, and marks the tasks of processes that have ended.
func (s *store) tidy(now time.Time) error {
	_, err := s.db.Exec("DELETE FROM tasks WHERE updated < ?1; DELETE FROM conversations WHERE updated < ?1", now.Add(-keepTasks).UnixMicro())
	if err != nil {
		return s.failed(err)
	}
	owners, err := s.column("SELECT DISTINCT owner FROM tasks WHERE owner IS NOT NULL AND owner != ?", s.owner)
	for _, owner := range owners {
		err = errors.Join(err, s.bury(owner))
	}
	return s.failed(err)
}

func (s *store) bury(owner string) error {
	lock := s.lock(owner)
	if dead, err := lock.TryLock(); !dead {
		return err
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	tasks, err := s.tasks("WHERE owner = ?", owner)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		t.State, t.Note, t.Proposal, t.Updated = Failed, say(errStopped.Error()), nil, now()
		t.History = append(t.History, *t.Note)
		err = errors.Join(err, s.put(t))
	}
	return err
}
