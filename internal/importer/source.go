package importer

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	_ "modernc.org/sqlite" // the driver

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// maxBytes bounds a database or a conversation's file, which is read whole.
const maxBytes = 1e9

// readText gives "" for a missing file.
func readText(path string) (string, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

func decodeTOML(text string, into any) error {
	err := toml.Unmarshal([]byte(text), into)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return err
}

func readTOML(path string, into any) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	return decodeTOML(text, into)
}

func openLarge(path string) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxBytes:
		return nil, hint.Errorf("delete what you no longer need from it", "it is larger than %s", plain.Bytes(maxBytes))
	}
	return os.Open(path)
}

// A row is a database's, by column. Reading every column copes with the
// schemas of older versions, and with SQLite's loose types.
type row map[string]any

func (r row) text(column string) string {
	switch v := r[column].(type) {
	case nil:
		return ""
	case []byte:
		return string(v)
	default:
		return fmt.Sprint(v)
	}
}

// query runs queries on a private copy of a database under scratch: even a
// reader of the original would make or change the files beside it.
func query(path, scratch string, queries ...string) ([][]row, error) {
	dir, err := os.MkdirTemp(scratch, "import-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	copied := filepath.Join(dir, "copy.db")
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if err := copyFile(path+suffix, copied+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(copied), "/")}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	results := make([][]row, len(queries))
	for i, q := range queries {
		if results[i], err = readRows(db, q); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func readRows(db *sql.DB, q string) (all []row, err error) {
	rows, err := db.Query(q)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		cells, r := make([]any, len(columns)), row{}
		for i := range cells {
			cells[i] = &cells[i]
		}
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		for i, column := range columns {
			r[column] = cells[i]
		}
		all = append(all, r)
	}
	return all, rows.Err()
}

func copyFile(from, to string) error {
	source, err := openLarge(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
