// Package session keeps conversations in SQLite, a row a message.
//
// A message is committed before Append returns, so a killed process loses
// nothing. Any number of goroutines and processes may share one store.
package session

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"belay/internal/hint"
)

const (
	fileName = "conversations.db"
	format   = 1
	// lockWait is how long another process may keep the database to itself.
	lockWait = 30 * time.Second
)

// A compaction starts a new epoch with carried messages; the earlier rows stay, for export.
const schema = `
CREATE TABLE conversations (
	id      TEXT PRIMARY KEY,
	name    TEXT NOT NULL DEFAULT '',
	model   TEXT NOT NULL DEFAULT '',
	mode    TEXT NOT NULL DEFAULT '',
	target  TEXT NOT NULL DEFAULT '',
	dir     TEXT NOT NULL DEFAULT '',
	created INTEGER NOT NULL,
	updated INTEGER NOT NULL,
	count   INTEGER NOT NULL DEFAULT 0,
	epoch   INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE messages (
	seq          INTEGER PRIMARY KEY,
	conversation TEXT NOT NULL,
	epoch        INTEGER NOT NULL,
	carried      INTEGER NOT NULL,
	time         INTEGER NOT NULL,
	body         TEXT NOT NULL
);
CREATE INDEX messages_of ON messages (conversation, epoch);
PRAGMA user_version = 1;`

// A Store holds the conversations of one belay home.
type Store struct {
	path string
	mu   sync.Mutex
	db   *sql.DB
}

// Open returns the store in home. It touches nothing until the store is used.
func Open(home string) *Store { return &Store{path: filepath.Join(home, fileName)} }

// Close releases the database. Using the store again opens it again.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	db := s.db
	s.db = nil
	return db.Close()
}

// with runs f on the database, opening it if need be, and gives its error a remedy.
func (s *Store) with(f func(*sql.DB) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.db == nil {
		s.db, err = connect(s.path)
	}
	if err == nil {
		err = f(s.db)
	}
	if err == nil || hint.Of(err) != "" {
		return err
	}
	return hint.Errorf("check free space and permissions; if the file is damaged, move it away and belay starts a new one",
		"cannot use the conversations in %s: %w", s.path, err)
}

// write is with, in one transaction.
func (s *Store) write(f func(*sql.Tx) error) error {
	return s.with(func(db *sql.DB) error { return transact(db, f) })
}

func transact(db *sql.DB, f func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := f(tx); err != nil {
		_ = tx.Rollback() // the first error is the one to tell
		return err
	}
	return tx.Commit()
}

func connect(path string) (*sql.DB, error) {
	// SQLite does not wait for its turn to switch to WAL, so openers queue here.
	unlock, err := lock(path + ".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	// SQLite would make the file readable by all. Its WAL takes the same mode.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	db, err := sql.Open("sqlite", address(path))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := prepare(db, path); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	l := flock.New(path)
	if _, err := l.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { l.Close() }, nil
}

func address(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()), "synchronous(NORMAL)", "secure_delete(1)"},
	}
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return u.String()
}

func prepare(db *sql.DB, path string) error {
	var found int
	if err := db.QueryRow("PRAGMA user_version").Scan(&found); err != nil || found == format {
		return err
	}
	if found != 0 {
		return hint.Errorf("update belay", "%s has format %d, and this belay knows format %d", path, found, format)
	}
	// An empty database has nothing to lose, so its header is not worth waiting for the disk.
	if _, err := db.Exec("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"); err != nil {
		return err
	}
	return transact(db, func(tx *sql.Tx) error {
		_, err := tx.Exec(schema)
		return err
	})
}
