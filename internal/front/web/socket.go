package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"belay/internal/hint"
)

const (
	// statusGone closes a socket that there is no use in opening again.
	statusGone websocket.StatusCode = 4404
	// stateEvery gathers a burst of changes into one message.
	stateEvery = 40 * time.Millisecond
	pingEvery  = 20 * time.Second
	pingLimit  = time.Minute
	maxSide    = 1000 // columns or rows
	inboxSize  = 16
)

// A message is what a browser sends in a text frame. Any frame that is no JSON object holds keys.
type message struct {
	Type string `json:"type"`
	size
	answer
	Bytes int `json:"bytes"`

	keys []byte
}

// A complaint tells one browser what was wrong with its request.
type complaint struct {
	Type string `json:"type"`
	*problem
}

// A link joins one browser to one tab.
type link struct {
	conn   *websocket.Conn
	tab    *tab
	viewer *viewer
	paced  bool // the browser says what it has drawn; otherwise only TCP holds output back
}

func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	refusal := s.o.Guard.Check(r)
	if refusal != nil && query.Has("token") {
		refusal = s.o.Guard.Token(r, query.Get("token"))
	}
	if refusal != nil {
		refusal.Write(w)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // the guard has checked Origin
	if err != nil {
		return // Accept has answered
	}
	defer conn.CloseNow() //nolint:errcheck // it may be closed already
	conn.SetReadLimit(maxMessage)
	l := link{conn: conn, paced: query.Has("paced")}
	if err := s.join(r.Context(), &l, query); err != nil {
		l.complain(r.Context(), err)
		_ = conn.Close(statusGone, "")
	}
}

// join serves the tab that the query names, or a new one, until the browser leaves or the tab is closed.
func (s *Server) join(ctx context.Context, l *link, query url.Values) (err error) {
	number := func(name string, otherwise int64) int64 {
		if n, err := strconv.ParseInt(query.Get(name), 10, 64); err == nil {
			return n
		}
		return otherwise
	}
	if query.Has("tab") {
		l.tab, err = s.findTab(query.Get("tab"))
	} else {
		l.tab, err = s.openTab(query.Get("host"), size{int(number("cols", 0)), int(number("rows", 0))}.usable())
	}
	if err != nil {
		return err
	}
	leave, err := l.tab.visit(s.o.ReapAfter)
	if err != nil {
		return err
	}
	defer leave()
	l.viewer = l.tab.screen.attach(number("from", -1))
	l.serve(ctx)
	return nil
}

func (z size) usable() size {
	return size{min(max(cmp.Or(z.Cols, 80), 2), maxSide), min(max(cmp.Or(z.Rows, 24), 2), maxSide)}
}

func (l *link) serve(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer l.tab.screen.detach(l.viewer)
	defer cancel()
	defer context.AfterFunc(l.tab.open, func() { _ = l.conn.Close(statusGone, "") })()
	// Acting on a message can wait for the screen, which waits for acknowledgements, so those are read apart.
	inbox := make(chan message, inboxSize)
	for _, work := range []func(context.Context){
		l.sendState, l.sendOutput, l.ping, func(ctx context.Context) { l.read(ctx, inbox) },
	} {
		go func() {
			work(ctx)
			cancel()
		}()
	}
	go func() {
		for m := range inbox {
			l.complain(ctx, l.act(m))
		}
	}()
	<-ctx.Done()
}

func (l *link) read(ctx context.Context, inbox chan<- message) {
	defer close(inbox)
	for {
		kind, data, err := l.conn.Read(ctx)
		if err != nil {
			return
		}
		m := message{Type: "keys", keys: data}
		if kind == websocket.MessageText && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
			if m = (message{}); json.Unmarshal(data, &m) != nil {
				m = message{}
			}
		}
		if m.Type == "ack" {
			l.tab.screen.ack(l.viewer, m.Bytes)
			continue
		}
		select {
		case inbox <- m:
		case <-ctx.Done():
			return
		}
	}
}

func (l *link) act(m message) error {
	switch t := l.tab; m.Type {
	case "keys":
		t.seat.Keys(m.keys)
	case "resize":
		to := m.usable()
		t.screen.resize(l.viewer, to)
		t.seat.Resize(to.Cols, to.Rows)
	case "submit":
		return t.submit(m.Text)
	case "reply":
		return t.seat.Reply([]byte(m.Text))
	case "answer":
		t.asker.deliver(m.answer)
	case "stop":
		t.seat.Interrupt()
	default:
		return hint.Usagef("send keys in binary frames; a text frame is JSON whose type is resize, submit, reply, answer, stop or ack", "the message is not understood")
	}
	return nil
}

func (l *link) complain(ctx context.Context, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		_ = wsjson.Write(ctx, l.conn, complaint{"error", problemOf(err)}) // the browser may have left
	}
}

func (l *link) sendState(ctx context.Context) {
	for seen := -1; ; {
		s, revision, err := l.tab.board.since(ctx, seen)
		if seen = revision; err != nil || wsjson.Write(ctx, l.conn, s) != nil || !pause(ctx, stateEvery) {
			return
		}
	}
}

func (l *link) sendOutput(ctx context.Context) {
	screen, buf := l.tab.screen, make([]byte, maxFrame)
	for err := error(nil); err == nil; {
		switch output, message := screen.next(ctx, l.viewer, buf); {
		case output != nil:
			if err = l.conn.Write(ctx, websocket.MessageBinary, output); !l.paced {
				screen.ack(l.viewer, len(output))
			}
		case message != nil:
			if _, afresh := message.(reset); afresh {
				go l.redraw()
			}
			err = wsjson.Write(ctx, l.conn, message)
		default:
			return
		}
	}
}

// redraw has a full-screen program draw again what the screen has forgotten, by a brief change of size.
func (l *link) redraw() {
	if z, torn := l.tab.screen.torn(); torn {
		l.tab.seat.Resize(z.Cols-1, z.Rows)
		pause(l.tab.alive, 200*time.Millisecond)
		z, _ = l.tab.screen.torn()
		l.tab.seat.Resize(z.Cols, z.Rows)
	}
}

// ping returns when the browser is gone, so that it holds up its shell no longer.
// A page cannot see pings, so it is also sent a message whose absence tells it that the link is dead.
func (l *link) ping(ctx context.Context) {
	for err := error(nil); err == nil && pause(ctx, pingEvery); {
		limited, cancel := context.WithTimeout(ctx, pingLimit)
		if err = l.conn.Ping(limited); err == nil && l.paced {
			err = wsjson.Write(limited, l.conn, map[string]string{"type": "alive"})
		}
		cancel()
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
