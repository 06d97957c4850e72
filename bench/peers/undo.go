package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

func undoCommand(s *session) (func() error, error) {
	return func() error { return s.run(s.path, "undo") }, nil
}

// undoOpencode does what /undo does in opencode's terminal, through its server. The server's start is not timed.
func undoOpencode(s *session) (undo func() error, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	server := s.command(ctx, s.path, "serve", "--hostname", "127.0.0.1", "--port", "8901")
	stop := func() {
		cancel()
		_ = server.Wait() // it was killed
	}
	defer func() {
		if err != nil {
			stop()
		}
	}()
	out, err := server.StdoutPipe()
	if err = errors.Join(err, server.Start()); err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(out)
	for !strings.Contains(lines.Text(), "listening") {
		if !lines.Scan() {
			return nil, errors.New("opencode's server did not start")
		}
	}
	call := func(method, path, body string, reply any) error {
		req, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:8901/session"+path, strings.NewReader(body))
		if err != nil {
			return err
		}
		req.Close = true
		req.Header.Set("Content-Type", "application/json")
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			return errors.Join(err, fmt.Errorf("%s: %s: %s", req.URL, resp.Status, data))
		}
		return json.Unmarshal(data, reply)
	}
	var sessions []struct{ ID string } // newest first
	if err := call(http.MethodGet, "", "", &sessions); err != nil || len(sessions) == 0 {
		return nil, errors.Join(err, errors.New("opencode lists no session"))
	}
	var messages []struct{ Info struct{ ID string } }
	if err := call(http.MethodGet, "/"+sessions[0].ID+"/message", "", &messages); err != nil || len(messages) == 0 {
		return nil, errors.Join(err, errors.New("opencode lists no message"))
	}
	return func() error {
		defer stop()
		return call(http.MethodPost, "/"+sessions[0].ID+"/revert", encode(object{"messageID": messages[0].Info.ID}), new(any))
	}, nil
}
