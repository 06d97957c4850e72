package web

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
)

const maxConversations = 200

func (s *Server) listConversations(http.ResponseWriter, *http.Request) (any, error) {
	all, err := s.app.Sessions.List()
	return append([]session.Conversation{}, all[:min(len(all), maxConversations)]...), err
}

func (s *Server) exportConversation(w http.ResponseWriter, r *http.Request) (any, error) {
	var text bytes.Buffer
	if err := s.app.Sessions.Export(&text, r.PathValue("id")); err != nil {
		return nil, err
	}
	attach(w, "conversation-"+r.PathValue("id")+".md")
	_, _ = text.WriteTo(w) // the browser may have left
	return nil, nil
}

func (s *Server) deleteConversation(_ http.ResponseWriter, r *http.Request) (any, error) {
	return done{}, s.app.Sessions.Delete(r.PathValue("id"))
}

// setConversation resumes a conversation or, given no id, starts one.
func setConversation(t *tab, w http.ResponseWriter, r *http.Request) (any, error) {
	given, err := readJSON[struct{ ID string }](w, r)
	if err != nil {
		return nil, err
	}
	return done{}, t.withDesk(func(_ context.Context, d *desk.Desk) error {
		if given.ID == "" {
			d.Clear()
			return nil
		}
		return d.Resume(given.ID)
	})
}

// cardsOf shows a stored conversation.
func cardsOf(messages []model.Message) (cards []card) {
	calls := map[string]int{}
	for _, m := range messages {
		switch m.Role {
		case model.User:
			cards = append(cards, card{Kind: "user", Text: taskOf(m.Text)})
		case model.Assistant:
			cards = append(cards, card{Kind: "text", Text: m.Text})
			for _, call := range m.Calls {
				calls[call.ID] = len(cards)
				cards = append(cards, card{Kind: "action", Action: actionOf(call), Outcome: &event.Outcome{}})
			}
		case model.Result:
			if i, ok := calls[m.CallID]; ok {
				cards[i].Text = clipped(m.Text)
			}
		}
	}
	return cards
}

// taskOf leaves out the context and the attachments that went to the model before the user's words.
func taskOf(prompt string) string {
	for _, end := range []string{"</context>\n", "</attachment>\n"} {
		if i := strings.LastIndex(prompt, end); i >= 0 {
			prompt = prompt[i+len(end):]
		}
	}
	return prompt
}

func actionOf(call model.Call) *event.Action {
	var args struct{ Command, Path string }
	_ = json.Unmarshal(call.Args, &args) // other arguments are not shown
	if call.Name == "run_command" {
		return &event.Action{Tool: call.Name, Command: args.Command, Shell: true}
	}
	return &event.Action{Tool: call.Name, Command: strings.TrimSpace(call.Name + " " + args.Path)}
}
