package a2a

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"belay/internal/agent"
	"belay/internal/service"
)

// sendParams are those of every version.
type sendParams struct {
	Message *struct {
		MessageID, ContextID, TaskID, Role string
		Parts                              []part
	}
	Configuration struct {
		HistoryLength                                      *int
		Blocking                                           *bool
		ReturnImmediately                                  bool
		PushNotificationConfig, TaskPushNotificationConfig any
	}

	// The early version's own.
	ID, SessionID    string
	HistoryLength    *int
	PushNotification any
}

// A part is told by the field that it has, since callers leave out its kind or type.
type part struct {
	Kind, Type string

	Text *string
	Data json.RawMessage
	File *struct{ Name, Bytes, URI string }

	Raw, URL, Filename string
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", service.ErrInvalid, fmt.Sprintf(format, args...))
}

func (c *call) send(streaming bool) error {
	var p sendParams
	if err := service.Decode(c.params, &p); err != nil {
		return err
	}
	r, err := p.request(c.version)
	if err != nil {
		return err
	}
	view, err := c.view(cmp.Or(p.Configuration.HistoryLength, p.HistoryLength))
	if err != nil {
		return err
	}
	m, err := c.start(r)
	if err != nil {
		return err
	}
	if streaming {
		c.stream(view, m, service.State.Settled)
		return nil
	}
	if blocking := p.Configuration.Blocking; !p.Configuration.ReturnImmediately && (blocking == nil || *blocking) {
		if m, err = m.Until(c.r.Context(), service.State.Settled); err != nil {
			return err
		}
	}
	c.answer(view.wrap("task", view.task(m.Task)))
	return nil
}

func (c *call) start(r service.Request) (*service.Moment, error) {
	if r.Task == "" {
		return c.service.Submit(r)
	}
	if c.version != v01 {
		return c.service.Answer(r)
	}
	// Early callers name their tasks, and use a name again once its task has finished.
	if _, err := c.service.Watch(r.Task); errors.Is(err, service.ErrNoTask) || errors.Is(err, service.ErrFinished) {
		return c.service.Submit(r)
	}
	return c.service.Answer(r)
}

func (p sendParams) request(v version) (r service.Request, err error) {
	m := p.Message
	switch {
	case m == nil || len(m.Parts) == 0:
		return r, invalid("params.message.parts must hold a text")
	case m.Role != "user" && m.Role != "ROLE_USER" && (m.Role != "" || v != v01):
		return r, invalid("the message's role must be %q", view{version: v}.role(false))
	case m.MessageID == "" && v != v01:
		return r, invalid("the message needs a messageId")
	case p.PushNotification != nil || p.Configuration.PushNotificationConfig != nil || p.Configuration.TaskPushNotificationConfig != nil:
		return r, errPush
	}
	r = service.Request{Task: m.TaskID, Conversation: m.ContextID, Message: m.MessageID, Early: v == v01}
	if v == v01 {
		r.Task, r.Conversation = p.ID, p.SessionID
	}
	var texts []string
	for i, part := range m.Parts {
		if kind := cmp.Or(part.Kind, part.Type, "text"); kind != "text" && kind != "data" && kind != "file" {
			return r, invalid("%.40q is not a kind of part", kind)
		}
		if part.Text != nil {
			texts = append(texts, *part.Text)
			continue
		}
		attachment, err := part.attachment()
		if err != nil {
			return r, err
		}
		attachment.Name = cmp.Or(attachment.Name, fmt.Sprint("part ", i+1))
		r.Attachments = append(r.Attachments, attachment)
	}
	if texts == nil {
		return r, fmt.Errorf("%w: a message needs a text part, which says what to do", errContent)
	}
	r.Text = strings.Join(texts, "\n")
	return r, nil
}

// attachment never fetches a URL: that would reach the network without passing the gate.
func (p part) attachment() (agent.Attachment, error) {
	if p.File != nil {
		p.Filename, p.Raw, p.URL = p.File.Name, p.File.Bytes, p.File.URI
	}
	switch {
	case p.Data != nil:
		return agent.Attachment{Name: p.Filename, Text: string(p.Data)}, nil
	case p.URL != "":
		return agent.Attachment{}, fmt.Errorf("%w: send a file's contents, or name its URL in the text", errContent)
	case p.Raw == "" && p.Filename == "":
		return agent.Attachment{}, invalid("a part holds no text, data or file")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(p.Raw))
	if err != nil {
		return agent.Attachment{}, invalid("a file's contents are not base64")
	}
	if text := string(data); utf8.ValidString(text) && !strings.ContainsRune(text, 0) {
		return agent.Attachment{Name: p.Filename, Text: text}, nil
	}
	return agent.Attachment{}, fmt.Errorf("%w: a file must be UTF-8 text", errContent)
}

// stream sends a task's changes from m on, until one is the last. The task goes on if the caller leaves.
func (c *call) stream(v view, m *service.Moment, last func(service.State) bool) {
	stream := service.NewStream(c.w)
	defer stream.Close()
	send := func(result object) { stream.Send(c.envelope("result", result)) }
	if v.version != v01 {
		send(v.wrap("task", v.task(m.Task)))
	}
	if v.version == v01 || v.version == v03 && last(m.State) {
		send(v.statusUpdate(m.Task, last(m.State)))
	}
	for !last(m.State) {
		select {
		case <-c.r.Context().Done():
			return
		case <-m.Passed():
		}
		if m = m.Next(); hasAnswer(m.Task) {
			send(v.artifactUpdate(m.Task))
		}
		send(v.statusUpdate(m.Task, last(m.State)))
	}
}
