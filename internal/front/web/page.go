package web

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"time"
)

// page holds what "make page" has built, and the note for a belay that was built without it.
//
//go:embed page
var page embed.FS

// PageMissing says how to get the page, or is "" if this belay has it.
func PageMissing() string {
	if _, err := page.ReadFile("page/index.html"); err == nil {
		return ""
	}
	note, _ := page.ReadFile("page/absent.txt")
	return string(note)
}

// The nonce is for the style sheets that the terminal makes as it runs.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// index swaps a token in the address for the cookie. Without either, the page asks for the token.
func (s *Server) index(w http.ResponseWriter, r *http.Request) {
	status := http.StatusOK
	if query := r.URL.Query(); query.Has("token") {
		refusal := s.o.Guard.Swap(w, r, query.Get("token"))
		if refusal == nil {
			http.Redirect(w, r, "/", http.StatusSeeOther)
			return
		}
		refusal.Headers(w.Header())
		status = refusal.Status
	}
	html, err := page.ReadFile("page/index.html")
	if err != nil {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(status)
		fmt.Fprint(w, PageMissing())
		return
	}
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(policy, nonce))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(bytes.ReplaceAll(html, []byte("{nonce}"), []byte(nonce)))
}

func (s *Server) asset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	data, err := page.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	given, err := readJSON[struct{ Token string }](w, r)
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
	} else if refusal := s.o.Guard.Swap(w, r, given.Token); refusal != nil {
		refusal.Write(w)
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}
