package client

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK's own errors have the first two codes, which servers use too, for "not found" and the like.
const (
	codeClosing  = -32004
	codeRejected = -32005
	codeServer   = -32000
)

type fields = map[string]json.RawMessage

// mend rewrites an answer that the SDK would lose whole over one part of it: an odd tool would
// cost all of its server's, and odd content the result of a call that cannot be repeated.
func mend(message []byte) []byte {
	var m, result, failure fields
	if json.Unmarshal(message, &m) != nil {
		return message
	}
	_, _ = json.Unmarshal(m["result"], &result), json.Unmarshal(m["error"], &failure) // a message has one at most
	switch code, _ := strconv.Atoi(string(failure["code"])); {
	case code == codeClosing || code == codeRejected:
		failure["code"] = encode(codeServer)
		m["error"] = encode(failure)
	case mendList(result, "tools", readableTool) || mendList(result, "content", readableContent):
		m["result"] = encode(result)
	default:
		return message
	}
	return encode(m)
}

func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // it came from JSON
	return data
}

// mendList puts a result's list through readable, and reports whether that changed it.
func mendList(result fields, key string, readable func(json.RawMessage) json.RawMessage) (changed bool) {
	var items []json.RawMessage
	if result[key] == nil {
		return false
	} else if json.Unmarshal(result[key], &items) != nil {
		items, changed = []json.RawMessage{result[key]}, true
	}
	for i, item := range items {
		items[i] = readable(item)
		changed = changed || !bytes.Equal(items[i], item)
	}
	if changed {
		result[key] = encode(items)
	}
	return changed
}

// readableTool keeps what belay uses of an odd tool.
func readableTool(item json.RawMessage) json.RawMessage {
	if json.Unmarshal(item, &mcp.Tool{}) == nil {
		return item
	}
	var t struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"inputSchema"`
	}
	_ = json.Unmarshal(item, &t) // a field of the wrong type stays empty
	return encode(t)
}

// readableContent turns odd content into text.
func readableContent(item json.RawMessage) json.RawMessage {
	if json.Unmarshal(fmt.Appendf(nil, `{"content":[%s]}`, item), &mcp.CallToolResult{}) == nil {
		return item
	}
	var text string
	if json.Unmarshal(item, &text) != nil {
		text = string(item)
	}
	return encode(&mcp.TextContent{Text: text})
}

var errTooLong = fmt.Errorf("it sent a message of over %d MiB", maxMessage>>20)

// A mended body is an HTTP answer whose messages pass through mend.
type mended struct {
	io.Closer
	pieces *bufio.Scanner
	events bool
	rest   []byte
}

// mendBody takes a stream of events a line at a time, and any other body whole.
func mendBody(body io.ReadCloser, events bool) io.ReadCloser {
	pieces := bufio.NewScanner(body)
	pieces.Buffer(nil, maxMessage)
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if events {
			if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
				return end, data[:end], nil
			}
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &mended{Closer: body, pieces: pieces, events: events}
}

func (m *mended) Read(p []byte) (int, error) {
	if len(m.rest) == 0 {
		if !m.pieces.Scan() {
			return 0, m.end()
		}
		m.rest = m.pieces.Bytes()
		if data, isData := bytes.CutPrefix(m.rest, []byte("data:")); !m.events {
			m.rest = mend(m.rest)
		} else if message, whole := bytes.CutSuffix(data, []byte("\n")); isData && whole {
			m.rest = fmt.Appendf(nil, "data:%s\n", mend(message))
		}
	}
	n := copy(p, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}

func (m *mended) end() error {
	switch err := m.pieces.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errTooLong
	case err != nil:
		return err
	}
	return io.EOF
}
