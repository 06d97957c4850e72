//go:build unix

package web

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestThePanelsWritesAreUndoneWhileTheShellIsBusy(t *testing.T) {
	s := newSite(t, Options{})
	s.write("../outside", "old\r\n")
	must(t, os.Symlink("../outside", "link"))
	c := s.open()
	c.keys("sh\r")
	c.until("another shell", func() bool { return c.status.Running == "sh" })

	opened := get[struct{ Text, Stamp string }](s, c.route("GET", "files/text?path=link"))
	s.request(http.StatusOK, c.route("PUT", "files/text?path=link&stamp="+opened.Stamp), opened.Text+"new\r\n")
	const odd = "a \"b\"\n$(c) 中.html"
	s.request(http.StatusOK, c.route("PUT", "files/contents?path="+url.QueryEscape(odd)), "<b>\x00\xff")
	s.holds("../outside", "old\r\nnew\r\n")
	body, header := s.request(http.StatusOK, c.route("GET", "files/contents?path="+url.QueryEscape(odd)), "")
	if body != "<b>\x00\xff" || header.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") {
		t.Fatalf("%q came with %v", body, header)
	}

	tasks := get[[]task](s, c.route("GET", "ledger"))
	diff, _ := s.request(http.StatusOK, c.route("GET", "diff/"+tasks[1].ID), "")
	has(t, diff, "+new")
	for _, task := range tasks {
		s.request(http.StatusOK, c.route("POST", "undo/"+task.ID), "")
	}
	s.holds("link", "old\r\n")
	s.holds(odd, missing)
	s.request(http.StatusOK, c.route("POST", "redo/"+tasks[0].ID), "")
	s.holds(odd, "<b>\x00\xff")

	s.write(odd, "later work")
	report := get[struct {
		Conflicts int
		Text      string
	}](s, c.route("POST", "undo/"+tasks[0].ID))
	if report.Conflicts != 1 || strings.Contains(report.Text, "--force") {
		t.Fatal(report)
	}
	s.holds(odd, "later work")
	s.request(http.StatusOK, c.route("POST", "undo/"+tasks[0].ID+"?force"), "")
	s.holds(odd, missing)
}

func TestNamesThatAreNotUTF8AreReached(t *testing.T) {
	s := newSite(t, Options{})
	const dir = "\xd6\xd0\xce\xc4"
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Skip("this file system takes only UTF-8: ", err)
	}
	names := []string{"caf\xe8", "caf\xe9", "caf\ufffd", "caf\U0010FFE9"}
	for _, name := range names {
		s.write(dir+"/"+name, "old")
	}
	c := s.open()
	c.keys("cd ./*/\r")
	c.until("the directory", func() bool { return strings.HasSuffix(fromPage(c.status.Dir), dir) })
	listed := get[struct {
		Path    string
		Entries []struct{ Name string }
	}](s, c.route("GET", "files/list?path="+url.QueryEscape(c.status.Dir)))
	for _, e := range listed.Entries {
		s.request(http.StatusOK, c.route("PUT", "files/contents?path="+url.QueryEscape(listed.Path+"/"+e.Name)), "new")
	}
	for _, name := range names {
		s.holds(dir+"/"+name, "new")
	}
	for _, task := range get[[]task](s, c.route("GET", "ledger")) {
		s.request(http.StatusOK, c.route("POST", "undo/"+task.ID), "")
	}
	for _, name := range names {
		s.holds(dir+"/"+name, "old")
	}
}

func TestThePanelLosesNoFile(t *testing.T) {
	s := newSite(t, Options{})
	for name, text := range map[string]string{"a": "one", "binary": "\xff", "mixed": "a\r\nb\n", "large": strings.Repeat("x", maxEdited+1)} {
		s.write(name, text)
	}
	must(t, syscall.Mkfifo("pipe", 0o600))
	c := s.open()
	stamp := get[struct{ Stamp string }](s, c.route("GET", "files/text?path=a")).Stamp
	s.write("a", "two")
	for line, status := range map[string]int{
		"PUT text?path=a&stamp=" + stamp:     http.StatusConflict,
		"PUT text?path=a":                    http.StatusConflict,
		"PUT contents?path=a&host=elsewhere": http.StatusConflict,
		"PUT contents?path=pipe":             http.StatusBadRequest,
		"GET contents?path=pipe":             http.StatusBadRequest,
		"GET text?path=binary":               http.StatusBadRequest,
		"GET text?path=mixed":                http.StatusBadRequest,
		"GET text?path=large":                http.StatusRequestEntityTooLarge,
		"GET list?path=nowhere":              http.StatusNotFound,
	} {
		method, path, _ := strings.Cut(line, " ")
		s.request(status, c.route(method, "files/"+path), "mine")
	}
	for length, status := range map[int64]string{100: "422", maxUpload + 1: "413"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\ncut short", c.route("PUT", "files/contents?path=a"), token, length)
		must(t, conn.(*net.TCPConn).CloseWrite())
		answer, _ := io.ReadAll(conn)
		has(t, string(answer), "HTTP/1.1 "+status)
		conn.Close()
	}
	s.holds("a", "two")
}

func TestAWriteThatUndoWouldNotCoverAsks(t *testing.T) {
	s := newSite(t, Options{})
	s.app.Flags.NoUndo = true
	s.write("a", "only copy")
	c := s.open()
	r, err := http.NewRequest(http.MethodPut, s.url+strings.TrimSpace(c.route("", "files/contents?path=a")), strings.NewReader("new"))
	must(t, err)
	r.Header.Set("Authorization", "Bearer "+token)
	answered := make(chan bool)
	go func() {
		response, err := http.DefaultClient.Do(r)
		answered <- err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusUnprocessableEntity
	}()
	c.send(fields{"type": "answer", "id": c.waiting(0).ID, "choice": "reject"})
	if !<-answered {
		t.Error("the upload was not reported as failed")
	}
	s.holds("a", "only copy")
}
