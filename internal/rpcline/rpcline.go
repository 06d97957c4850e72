// Package rpcline stands between a JSON-RPC library and a peer that sends one message a line.
//
// A line that is no message, or is too long, gets JSON-RPC's error for it and the conversation
// goes on, where a library would hang up or say nothing.
package rpcline

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// MaxLineBytes is the size of the longest message.
const MaxLineBytes = 8 << 20

const (
	codeParse   = -32700
	codeInvalid = -32600
)

// A Conn reads well-formed messages only. Each Write is one message.
type Conn struct {
	*io.PipeReader
	open     atomic.Int64  // requests that have no answer yet
	answered chan struct{} // signals a change of open

	mu  sync.Mutex
	out io.Writer
}

// New starts to read in. Once that ends, open requests have up to grace to be answered, so that
// a script can pipe its requests in.
func New(in io.Reader, out io.Writer, grace time.Duration) *Conn {
	reader, writer := io.Pipe()
	c := &Conn{PipeReader: reader, out: out, answered: make(chan struct{}, 1)}
	go func() {
		err := c.pass(bufio.NewReader(in), writer)
		c.awaitAnswers(time.After(grace))
		writer.CloseWithError(err)
	}()
	return c
}

func (c *Conn) awaitAnswers(limit <-chan time.Time) {
	for c.open.Load() > 0 {
		select {
		case <-c.answered:
		case <-limit:
			return
		}
	}
}

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Result  json.RawMessage `json:"result"`
	Error   *struct {
		Code    int64  `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func (m message) hasID() bool {
	return len(m.ID) > 0 && bytes.ContainsAny(m.ID[:1], `"-0123456789`)
}

func (m message) wellFormed() bool {
	if m.Method == "" {
		return m.Version == "2.0" && m.hasID() && (m.Result != nil || m.Error != nil)
	}
	return m.Version == "2.0" && (m.hasID() || m.ID == nil)
}

func (c *Conn) pass(in *bufio.Reader, to io.Writer) error {
	for {
		line, tooLong, readErr := readLine(in)
		var m message
		var err error
		switch line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); {
		case tooLong:
			err = c.refuse(m, codeInvalid, fmt.Sprintf("a message may have up to %d MiB", MaxLineBytes>>20))
		case len(line) == 0:
		case !json.Valid(line):
			err = c.refuse(m, codeParse, "the line is not JSON: send one whole message a line")
		case json.Unmarshal(line, &m) != nil || !m.wellFormed():
			// A peer's complaint about a message of ours has no id, and must not get one back.
			if m.Error == nil {
				err = c.refuse(m, codeInvalid, `a message is one object with "jsonrpc":"2.0", a method, and a string or number as its id`)
			}
		default:
			if m.hasID() && m.Method != "" {
				c.open.Add(1)
			}
			_, err = to.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		} else if readErr != nil {
			return readErr
		}
	}
}

// readLine skips a line that is too long, without holding it.
func readLine(in *bufio.Reader) (line []byte, tooLong bool, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = in.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(piece) > MaxLineBytes; !tooLong {
			line = append(line, piece...)
		}
	}
	return line, tooLong, err
}

func (c *Conn) refuse(m message, code int, why string) error {
	if !m.hasID() {
		m.ID = json.RawMessage("null")
	}
	text, _ := json.Marshal(why)
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := fmt.Fprintf(c.out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`+"\n", m.ID, code, text)
	return err
}

func (c *Conn) Write(line []byte) (int, error) {
	c.mu.Lock()
	n, err := c.out.Write(line)
	c.mu.Unlock()
	var m struct{ Method string }
	if json.Unmarshal(line, &m) == nil && m.Method == "" {
		c.open.Add(-1)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return n, err
}
