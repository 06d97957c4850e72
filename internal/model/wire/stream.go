package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"belay/internal/plain"
)

// errDone ends a stream at its last event.
var errDone = errors.New("done")

// eachEvent calls handle with every JSON document in body, be that server-sent
// events, one document a line, or a single document from a server that does
// not stream. It stops at "[DONE]" or when handle returns errDone, and reports
// whether it met such an end.
func eachEvent(body io.Reader, handle func([]byte) error) (ended bool, err error) {
	r := bufio.NewReader(body)
	first, err := firstByte(r)
	switch {
	case err != nil:
	case first == '{':
		err = eachDocument(r, handle)
	case first == '<':
		err = &Failure{Err: errors.New("the answer is a web page")}
	default:
		err = eachData(r, handle)
	}
	if errors.Is(err, errDone) || errors.Is(err, io.EOF) {
		return errors.Is(err, errDone), nil
	}
	return false, err
}

func firstByte(r *bufio.Reader) (byte, error) {
	for {
		c, _, err := r.ReadRune()
		if err != nil {
			return 0, err
		}
		if c > ' ' && c != '\uFEFF' {
			return byte(c), r.UnreadRune()
		}
	}
}

func eachDocument(r io.Reader, handle func([]byte) error) error {
	for dec := json.NewDecoder(r); ; {
		var doc json.RawMessage
		err := dec.Decode(&doc)
		if _, bad := errors.AsType[*json.SyntaxError](err); bad || errors.Is(err, io.ErrUnexpectedEOF) {
			return cutOff()
		}
		if err == nil {
			err = handle(doc)
		}
		if err != nil {
			return err
		}
	}
}

// eachData does not wait for the blank line after an event: some servers omit it.
func eachData(r *bufio.Reader, handle func([]byte) error) error {
	var data []byte
	for {
		line, readErr := r.ReadBytes('\n')
		line = bytes.TrimSpace(line)
		rest, isData := bytes.CutPrefix(line, []byte("data:"))
		if isData {
			data = append(data, bytes.TrimSpace(rest)...)
		}
		switch {
		case len(data) == 0:
		case string(data) == "[DONE]":
			return errDone
		case isData && data[0] != '{':
			data = data[:0] // a keep-alive
		case isData && data[len(data)-1] == '}' && json.Valid(data):
			if err := handle(data); err != nil {
				return err
			}
			data = nil
		case readErr != nil || len(line) == 0:
			// Skipping it could take a piece out of the middle of a command.
			return garbled(data)
		}
		if readErr != nil {
			return readErr
		}
	}
}

func cutOff() error { return &Failure{Err: errCutOff, Temporary: true} }

func garbled(data []byte) error {
	return &Failure{Err: fmt.Errorf("part of the reply is garbled: %s", plain.Clip(string(data), 80)), Temporary: true}
}

// present reports whether a field is there and not null.
func present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

// loose is text that may also come as a list of parts, or as the JSON that it should spell.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	switch {
	case json.Unmarshal(data, (*string)(l)) == nil:
	case json.Unmarshal(data, &parts) == nil:
		for _, p := range parts {
			*l += loose(p.Text)
		}
	default:
		*l = loose(data)
	}
	return nil
}

// count is a number of tokens. Whatever is not a plausible one counts as missing.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	var n float64
	if json.Unmarshal(bytes.Trim(data, `"`), &n) == nil && n > 0 && n < 1e9 {
		*c = count(n)
	}
	return nil
}
