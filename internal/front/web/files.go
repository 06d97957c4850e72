package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/seat"
)

const maxListed = 5000

// A file is the path that a request names, on its tab's host.
type file struct {
	seat.Aside
	path string
	tab  *tab
}

func (s *Server) inFiles(handle func(file, http.ResponseWriter, *http.Request) (any, error)) route {
	return s.inTab(func(t *tab, w http.ResponseWriter, r *http.Request) (any, error) {
		aside, err := t.seat.Aside(r.Context())
		if err != nil {
			return nil, err
		}
		query := r.URL.Query()
		// A file that was opened on one machine is never saved on another.
		if meant := query.Get("host"); meant != "" && meant != aside.Target() {
			return nil, statusError{http.StatusConflict, hint.Errorf("go back there with /target", "this tab has left %s", meant)}
		}
		defer t.noteWrite(r)
		return handle(file{aside, path.Clean(aside.Abs(fromPage(query.Get("path")))), t}, w, r)
	})
}

func errTooLarge(what string, limit int64) error {
	return statusError{http.StatusRequestEntityTooLarge, fmt.Errorf("%s can be %s at most", what, plain.Bytes(limit))}
}

func listDir(f file, _ http.ResponseWriter, r *http.Request) (any, error) {
	type entry struct {
		Name string    `json:"name"`
		Dir  bool      `json:"dir"`
		Link string    `json:"link,omitempty"`
		Size int64     `json:"size"`
		Mode string    `json:"mode"`
		Time time.Time `json:"time"`
	}
	found, err := f.FS.ReadDir(r.Context(), f.path)
	entries := []entry{}
	for _, e := range found[:min(len(found), maxListed)] {
		entries = append(entries, entry{toPage(e.Name), e.Mode.IsDir(), toPage(e.Link), e.Size, e.Mode.String(), e.ModTime})
	}
	return map[string]any{"path": toPage(f.path), "entries": entries, "more": len(found) - len(entries)}, err
}

// open opens a regular file. Reading a pipe or a device might never end.
func (f file) open(ctx context.Context) (io.ReadCloser, host.Entry, error) {
	e, err := f.FS.Stat(ctx, f.path)
	if err == nil && !e.Mode.IsRegular() {
		err = hint.Usagef("use the shell for it", "%s is not a regular file", f.path)
	}
	if err != nil {
		return nil, e, err
	}
	contents, err := f.FS.Open(ctx, f.path, 0)
	return contents, e, err
}

// text reads a file for the editor, with a stamp that stands for its contents.
func (f file) text(ctx context.Context) (text []byte, stamp string, err error) {
	contents, _, err := f.open(ctx)
	if err != nil {
		return nil, "", err
	}
	defer contents.Close()
	if text, err = io.ReadAll(io.LimitReader(contents, maxEdited+1)); len(text) > maxEdited {
		err = &hint.Error{Err: errTooLarge("a file in the editor", maxEdited), Hint: "download it, or use the shell"}
	}
	return text, stampOf(text), err
}

func stampOf(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// readText also tells a link to a directory for what it is.
func readText(f file, _ http.ResponseWriter, r *http.Request) (any, error) {
	if e, err := f.FS.Stat(r.Context(), f.path); err == nil && e.Mode.IsDir() {
		return map[string]any{"dir": true}, nil
	}
	text, stamp, err := f.text(r.Context())
	if err != nil {
		return nil, err
	}
	// A browser's text box knows one kind of line end, so it could not give mixed ones back.
	crlf := bytes.Count(text, []byte("\r\n"))
	mixed := bytes.Count(text, []byte("\r")) != crlf || crlf > 0 && bytes.Count(text, []byte("\n")) != crlf
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 || mixed {
		return nil, hint.Usagef("download it, or use the shell", "%s is not UTF-8 text with one kind of line end", path.Base(f.path))
	}
	return map[string]any{"text": string(text), "stamp": stamp}, nil
}

// saveText replaces the file that has the query's stamp or, given none, makes a new one.
func saveText(f file, w http.ResponseWriter, r *http.Request) (any, error) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEdited))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = errTooLarge("a file in the editor", maxEdited)
	}
	if err != nil {
		return nil, err
	}
	opened := r.URL.Query().Get("stamp")
	return stampOf(text), f.Write(f.tab.alive, "edit", f.path, bytes.NewReader(text), func(ctx context.Context) error {
		_, now, err := f.text(ctx)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || now == opened:
			return err
		case opened == "":
			err = hint.Errorf("choose another name", "%s exists already", f.path)
		default:
			err = hint.Errorf("copy your text, and open the file again", "%s has changed since you opened it, so it was left alone", f.path)
		}
		return statusError{http.StatusConflict, err}
	})
}

func attach(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": strings.ToValidUTF8(name, "_")}))
}

func download(f file, w http.ResponseWriter, r *http.Request) (any, error) {
	contents, e, err := f.open(r.Context())
	if err != nil {
		return nil, err
	}
	defer contents.Close()
	attach(w, path.Base(f.path))
	if r.Method == http.MethodHead {
		return nil, nil
	}
	var body io.Reader = contents
	if e.Size > 0 { // the files of /proc have no size
		w.Header().Set("Content-Length", strconv.FormatInt(e.Size, 10))
		body = io.LimitReader(contents, e.Size)
	}
	meter := f.meter(body, "downloading", e.Size)
	defer meter.end()
	if _, err := io.Copy(w, meter); err != nil {
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	}
	return nil, nil
}

// upload takes in the whole body first, so that one that is cut short leaves the file alone.
func (s *Server) upload(f file, w http.ResponseWriter, r *http.Request) (any, error) {
	if r.ContentLength > maxUpload {
		return nil, errTooLarge("an upload", maxUpload)
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // a service's limit is meant for small bodies
	spool, err := os.CreateTemp(s.app.Config.Home, "upload-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // where an open file can be removed, not even a kill leaves it behind
	defer os.Remove(spool.Name())
	defer spool.Close()
	n, err := io.Copy(spool, http.MaxBytesReader(w, r.Body, maxUpload))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = errTooLarge("an upload", maxUpload)
	}
	if err != nil {
		return nil, err
	}
	meter := f.meter(io.NewSectionReader(spool, 0, n), "uploading", n)
	defer meter.end()
	return done{}, f.Write(f.tab.alive, "upload", f.path, meter, func(ctx context.Context) error {
		if e, err := f.FS.Stat(ctx, f.path); err == nil && !e.Mode.IsRegular() {
			return hint.Usagef("give the upload another name", "%s is there already, and is not a regular file", f.path)
		}
		return nil
	})
}

// A meter shows on the tab how much has been read through it.
type meter struct {
	io.Reader
	sink        event.Sink
	text        string
	done, total int64
}

func (f file) meter(r io.Reader, verb string, total int64) *meter {
	return &meter{Reader: r, sink: f.tab.event, text: verb + " " + path.Base(f.path), total: total}
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done += int64(n)
	m.sink.Progress(m.text, m.done, m.total)
	return n, err
}

func (m *meter) end() { m.sink.Progress("", 0, 0) }
