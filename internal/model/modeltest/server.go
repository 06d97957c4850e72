// Package modeltest is a scripted model server for tests and benchmarks.
//
// It speaks Chat Completions, Anthropic's Messages and Ollama's native route on
// one port, and refuses the requests that the real services refuse. Below
// /openai, /deepseek, /groq and /google it adds those services' own rules.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/internal/model"
)

// The model that the server lists, and the key that Env sets.
const (
	Model = "scripted"
	Key   = "scripted-key"
)

// A Request is what the server was asked, whatever the protocol.
type Request struct {
	model.Request        // System, Messages, Tools and MaxOutput
	Protocol      string // openai, anthropic or ollama
	Path, Model   string
	Header        http.Header
	Raw           []byte
}

// Last is the request's newest message.
func (r Request) Last() model.Message { return r.Messages[len(r.Messages)-1] }

// A Server is a running scripted model.
type Server struct {
	URL string // with no path

	http    *httptest.Server
	respond func(Request) Turn
	closing chan struct{}
	once    sync.Once

	mu       sync.Mutex
	script   []Turn
	requests []Request
	refused  []string
}

// New starts a server that answers with the script's turns in order, and with
// an error after them. It stops with the test.
func New(t testing.TB, script ...Turn) *Server {
	s := Start(nil)
	s.Add(script...)
	t.Cleanup(func() {
		s.Close()
		for _, why := range s.Refused() {
			t.Log("the model server refused a request:", why)
		}
	})
	return s
}

// Start starts a server that answers with respond, which may be called concurrently.
func Start(respond func(Request) Turn) *Server {
	s := &Server{respond: respond, closing: make(chan struct{})}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	return s
}

// Close stops the server and ends the replies that it holds.
func (s *Server) Close() {
	s.once.Do(func() { close(s.closing) })
	s.http.Close()
}

// Env chooses this server's model, points every other model address here too,
// and empties the keys that the caller's environment may hold.
func (s *Server) Env() []string {
	env := []string{
		"LLM_URL=" + s.URL + "/v1", "LLM_API_KEY=" + Key, "LLM_MODEL=" + Model,
		"ANTHROPIC_BASE_URL=" + s.URL, "OLLAMA_HOST=" + s.URL, "HF_ENDPOINT=" + s.URL + "/hub",
	}
	for name, path := range map[string]string{
		"OPENAI": "/openai", "DEEPSEEK": "/deepseek", "GROQ": "/groq", "GEMINI": "/google", "OPENROUTER": "", "HF": "",
	} {
		env = append(env, name+"_BASE_URL="+s.URL+path+"/v1")
	}
	for name := range strings.FieldsSeq(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_MODEL OPENAI_API_KEY OPENAI_AUTH_TOKEN
		OPENAI_MODEL GEMINI_API_KEY GOOGLE_API_KEY DEEPSEEK_API_KEY GROQ_API_KEY OPENROUTER_API_KEY HF_TOKEN
		HUGGINGFACEHUB_API_TOKEN HF_MODEL_ID OLLAMA_API_KEY`) {
		env = append(env, name+"=")
	}
	slices.Sort(env)
	return env
}

// Add lengthens the script.
func (s *Server) Add(turns ...Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, turns...)
}

// Requests returns the well-formed requests for a reply so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Refused says what was wrong with each of the others.
func (s *Server) Refused() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refused)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body) // a short body fails to parse
	req := Request{Path: r.URL.Path, Header: r.Header, Raw: raw}
	service, route := "", r.URL.Path
	if first, rest, _ := strings.Cut(route[1:], "/"); slices.Contains([]string{"openai", "deepseek", "groq", "google"}, first) {
		service, route = first, "/"+rest
	}
	switch r.Method + " " + route {
	case "POST /v1/chat/completions":
		req.Protocol = "openai"
		s.answer(w, r, &req, parseOpenAI(&req, service), func(t Turn) []string { return openAIStream(t, req, service) })
	case "POST /v1/messages":
		req.Protocol = "anthropic"
		s.answer(w, r, &req, parseAnthropic(&req), anthropicStream)
	case "POST /api/chat":
		req.Protocol = "ollama"
		s.answer(w, r, &req, parseOllama(&req), ollamaStream)
	case "GET /v1/models":
		_, _ = w.Write(encode(object{"object": "list", "data": []object{{"id": Model, "object": "model"}}}))
	case "GET /api/tags":
		_, _ = w.Write(encode(object{"models": []object{{"name": Model, "model": Model}}}))
	case "POST /api/show":
		_, _ = w.Write(encode(object{"capabilities": []string{"completion", "tools"}, "model_info": object{"llama.context_length": 16384}}))
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) next(req Request, problem error) Turn {
	s.mu.Lock()
	if problem != nil {
		defer s.mu.Unlock()
		s.refused = append(s.refused, problem.Error())
		return Turn{Status: http.StatusBadRequest, Body: string(encode(object{
			"type": "error", "error": object{"type": "invalid_request_error", "message": problem.Error()},
		}))}
	}
	s.requests = append(s.requests, req)
	n, t := len(s.requests), Fail(http.StatusBadRequest, "the script has ended")
	scripted := len(s.script) > 0
	if scripted {
		t, s.script = s.script[0], s.script[1:]
	}
	s.mu.Unlock()
	if !scripted && s.respond != nil {
		t = s.respond(req)
	}
	t.Usage = cmp.Or(t.Usage, &model.Usage{Input: 100, Output: 20})
	t.Calls = slices.Clone(t.Calls)
	for i := range t.Calls {
		c := &t.Calls[i]
		c.ID = cmp.Or(c.ID, fmt.Sprintf("call_%d_%d", n, i))
		if t.AtLimit {
			c.Args = c.Args[:len(c.Args)/2]
		}
	}
	return t
}

// answer sends a turn. A stream's last piece holds all that ends the reply.
func (s *Server) answer(w http.ResponseWriter, r *http.Request, req *Request, problem error, stream func(Turn) []string) {
	t := s.next(*req, problem)
	wait := func(until <-chan struct{}) {
		select {
		case <-until:
		case <-r.Context().Done():
			panic(http.ErrAbortHandler)
		case <-s.closing:
			panic(http.ErrAbortHandler)
		}
	}
	if t.Hold != nil {
		wait(t.Hold)
	}
	maps.Copy(w.Header(), t.Header)
	if t.Status != 0 {
		w.WriteHeader(t.Status)
		io.WriteString(w, t.Body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	pieces := stream(t)
	for _, piece := range pieces[:len(pieces)-1] {
		io.WriteString(w, piece)
		w.(http.Flusher).Flush()
	}
	if t.Break {
		panic(http.ErrAbortHandler)
	}
	if t.Stall {
		wait(nil)
	}
	io.WriteString(w, pieces[len(pieces)-1])
}

// halves splits text as a stream would.
func halves(s string) []string {
	if r := []rune(s); len(r) > 1 {
		return []string{string(r[:len(r)/2]), string(r[len(r)/2:])}
	}
	return slices.DeleteFunc([]string{s}, func(s string) bool { return s == "" })
}
