package acp

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/service"
)

func (s *server) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	t, err := s.find(r.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, s.failure(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.lasts, cancel)()
	var reason sdk.StopReason
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
		reason, err = t.prompt(ctx, r.Prompt)
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	}
	return sdk.PromptResponse{StopReason: reason}, s.failure(err)
}

func (t *thread) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	text, attachments, err := t.read(blocks)
	if err != nil {
		return "", err
	}
	t.begin()
	t.desk.SetPlanning(t.planning.Load())
	if run := t.desk.Slash(text); run != nil {
		t.slash(ctx, run)
		return sdk.StopReasonEndTurn, nil
	}
	if word, _, _ := strings.Cut(strings.TrimSpace(text), " "); strings.HasPrefix(word, "/") && slices.Contains(editorsOwn, word[1:]) {
		t.notice(word + " is for the terminal. Here, the editor moves between conversations, and `belay key` in a terminal stores a key.")
		return sdk.StopReasonEndTurn, nil
	}
	result, err := t.desk.Task(ctx, text, attachments...)
	if err != nil {
		return "", err
	}
	return t.conclude(result)
}

// conclude says what the stream of text has not said.
func (t *thread) conclude(result event.Event) (sdk.StopReason, error) {
	switch {
	case result.Status == event.Interrupted:
		return sdk.StopReasonCancelled, nil
	case result.Status == event.Budget:
		t.notice(service.Wording(result))
		return sdk.StopReasonMaxTokens, nil
	case strings.HasPrefix(result.Text, agent.OutOfTurns) && result.Status != event.Done:
		t.notice(result.Text + ": send a message to go on")
		return sdk.StopReasonMaxTurnRequests, nil
	case result.Status == event.Failed:
		return "", hint.Errorf(result.Hint, "%s", result.Text)
	case result.Status == event.Refused && result.TaskID == "":
		// To the editor, a refusal is a prompt that the conversation does not keep.
		t.notice(service.Wording(result))
		return sdk.StopReasonRefusal, nil
	case result.Status == event.Refused:
		t.notice("an action did not run: " + result.Hint)
	}
	return sdk.StopReasonEndTurn, nil
}

func (t *thread) slash(ctx context.Context, run func(context.Context) (string, error)) {
	was := t.desk.Planning()
	answer, err := run(ctx)
	if answer = strings.TrimRight(t.app.Masker.Mask(answer), "\n"); answer != "" {
		t.update(sdk.UpdateAgentMessageText(fenced(answer)))
	}
	if err != nil {
		t.notice(hint.Text(err))
	}
	if now := t.desk.Planning(); now != was {
		t.planning.Store(now)
		t.update(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: t.modes().CurrentModeId}})
	}
}

// read makes a task of a prompt. A link to a file becomes an @mention, so that reading it passes the gate.
func (t *thread) read(blocks []sdk.ContentBlock) (text string, attachments []agent.Attachment, err error) {
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			text = beside(text, b.Text.Text)
		case b.ResourceLink != nil:
			name, isFile := fileOf(b.ResourceLink.Uri)
			if isFile && t.target.IsLocal() {
				name = `@"` + name + `"`
			}
			text = beside(text, name)
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			given := b.Resource.Resource.TextResourceContents
			name, _ := fileOf(given.Uri)
			if len(given.Text) > desk.MaxTaskBytes {
				return "", nil, hint.Usagef("name the file in the text instead", "%s is over %s", name, plain.Bytes(desk.MaxTaskBytes))
			}
			text, attachments = beside(text, name), append(attachments, agent.Attachment{Name: name, Text: given.Text})
		default:
			return "", nil, hint.Usagef("leave out images, sound and binary files", "belay reads only text")
		}
	}
	return text, attachments, nil
}

func beside(text, more string) string {
	if text == "" || strings.TrimRight(text, " \t\n") != text || strings.TrimLeft(more, " \t\n") != more {
		return text + more
	}
	return text + " " + more
}

// fileOf is the path of a file's address, or any other address as it is.
func fileOf(address string) (name string, isFile bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return address, false
	}
	if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		return drive, true
	}
	return u.Path, true
}
