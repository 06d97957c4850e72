package service

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Limits on a request's body.
const (
	MaxBodyBytes = 4 << 20
	MaxNesting   = 64
	maxDiscard   = 128 << 20
	// transferWait is how long a caller may take to send a body, or to take a piece of the answer.
	transferWait = time.Minute
)

// ErrTooLarge means that a request is past a limit on size or nesting.
var ErrTooLarge = errors.New("the request is too large")

// Status is the HTTP status for an error that comes of the service's limits, or else 0.
// It sets the headers that belong to that status.
func Status(err error, h http.Header) int {
	switch {
	case errors.Is(err, ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, ErrBusy):
		h.Set("Retry-After", "1")
		return http.StatusTooManyRequests
	case errors.Is(err, ErrDraining):
		h.Set("Retry-After", "5")
		return http.StatusServiceUnavailable
	}
	return 0
}

// ReadBody reads a request's JSON within the limits, without parsing it.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(transferWait))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBodyBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		// Many clients read no answer until they have sent all, and would see only a broken connection.
		_, _ = io.CopyN(io.Discard, r.Body, maxDiscard)
		return nil, fmt.Errorf("%w: a body may have up to %d MiB", ErrTooLarge, MaxBodyBytes>>20)
	} else if err != nil {
		return nil, fmt.Errorf("%w: its body could not be read: %w", ErrInvalid, err)
	}
	_ = control.SetReadDeadline(time.Time{})
	body = bytes.TrimPrefix(body, []byte("\ufeff")) // as in a file that Windows saved
	if tooDeep(body) {
		return nil, fmt.Errorf("%w: JSON may be nested %d deep", ErrTooLarge, MaxNesting)
	}
	return body, nil
}

func tooDeep(body []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(body) && depth <= MaxNesting; i++ {
		switch c := body[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > MaxNesting
}

// Decode is json.Unmarshal with errors that speak of JSON rather than of Go.
func Decode(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%w: %s cannot be of the type %s", ErrInvalid, fieldPath(wrong.Field), wrong.Value)
	} else if ok {
		return fmt.Errorf("%w: found the type %s where an object belongs", ErrInvalid, wrong.Value)
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// fieldPath spells Message.TaskID as callers do: message.taskId.
func fieldPath(path string) string {
	names := strings.Split(strings.NewReplacer("ID", "Id", "URL", "url", "URI", "uri").Replace(path), ".")
	for i, name := range names {
		first := min(1, len(name))
		names[i] = strings.ToLower(name[:first]) + name[first:]
	}
	return strings.Join(names, ".")
}

// WriteJSON answers with a value.
func WriteJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}

// heartbeat keeps proxies from dropping a stream while a long command runs.
const heartbeat = 15 * time.Second

// A Stream is an answer of server-sent events. It must be closed before the handler returns.
type Stream struct {
	mu    sync.Mutex
	w     http.ResponseWriter // nil once closed
	pulse *time.Timer
}

// NewStream begins the answer.
func NewStream(w http.ResponseWriter) *Stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	s := &Stream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulse = time.AfterFunc(heartbeat, func() { s.write(": working\n") })
	return s
}

// Send sends a value as JSON.
func (s *Stream) Send(v any) {
	data, _ := json.Marshal(v)
	s.SendLine(string(data))
}

// SendLine sends an event that is one line of text.
func (s *Stream) SendLine(line string) { s.write("data: " + line + "\n\n") }

// A write that fails ends the request's context, which is how the handler learns of it.
func (s *Stream) write(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w == nil {
		return
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(transferWait))
	_, _ = io.WriteString(s.w, text)
	_ = control.Flush()
	_ = control.SetWriteDeadline(time.Time{})
	s.pulse.Reset(heartbeat)
}

// Close ends the heartbeat.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
	s.pulse.Stop()
}
