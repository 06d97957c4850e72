package a2a

import (
	"math"
	"strings"

	"belay/internal/service"
)

type version int

const (
	v01 version = iota // the early one, with tasks/send
	v03
	v10
)

// A view writes tasks in one version's shape.
type view struct {
	version version
	history int // how many messages of a task to show
}

func (c *call) view(historyLength *int) (view, error) {
	switch {
	case historyLength == nil:
		return view{c.version, math.MaxInt}, nil
	case *historyLength < 0:
		return view{}, invalid("historyLength cannot be negative")
	}
	return view{c.version, *historyLength}, nil
}

var states = map[service.State]string{
	service.Queued: "submitted", service.Working: "working", service.Asking: "input-required",
	service.Completed: "completed", service.Failed: "failed", service.Refused: "rejected", service.Canceled: "canceled",
}

func (v view) state(s service.State) string {
	switch {
	case v.version == v10:
		return "TASK_STATE_" + strings.ToUpper(strings.ReplaceAll(states[s], "-", "_"))
	case v.version == v01 && s == service.Refused:
		return states[service.Failed]
	}
	return states[s]
}

// stateNamed is the reverse of state, for a filter.
func (v view) stateNamed(name string) (service.State, error) {
	switch name {
	case "", "TASK_STATE_UNSPECIFIED":
		return "", nil
	case "TASK_STATE_AUTH_REQUIRED":
		return service.State(name), nil // which no task has
	}
	for s := range states {
		if v.state(s) == name {
			return s, nil
		}
	}
	return "", invalid("%.40q is not a task's state", name)
}

func (v view) role(agent bool) string {
	role := "user"
	if agent {
		role = "agent"
	}
	if v.version == v10 {
		return "ROLE_" + strings.ToUpper(role)
	}
	return role
}

// kind marks an object as 0.3 does.
func (v view) kind(kind string, o object) object {
	if v.version == v03 {
		o["kind"] = kind
	}
	return o
}

// wrap puts a result that may be of several kinds under its name, as 1.0 does.
func (v view) wrap(name string, o object) object {
	if v.version == v10 {
		return object{name: o}
	}
	return o
}

func (v view) parts(text string) []object {
	if v.version == v01 {
		return []object{{"type": "text", "text": text}}
	}
	return []object{v.kind("text", object{"text": text})}
}

// about names the task that an object belongs to.
func (v view) about(t service.Task, o object) object {
	if v.version == v01 {
		o["id"] = t.ID
	} else {
		o["taskId"], o["contextId"] = t.ID, t.Conversation
	}
	return o
}

func (v view) message(t service.Task, m service.Message) object {
	o := object{"role": v.role(m.Agent), "parts": v.parts(m.Text)}
	if v.version == v01 {
		return o
	}
	o["messageId"] = m.ID
	return v.kind("message", v.about(t, o))
}

func (v view) status(t service.Task) object {
	status := object{"state": v.state(t.State), "timestamp": t.Updated.Format("2006-01-02T15:04:05.000000Z")}
	if t.Note != nil {
		message := v.message(t, *t.Note)
		if t.Proposal != nil {
			message["metadata"] = object{"question": t.Note.ID, "action": t.Proposal.Action, "highRisk": t.Proposal.HighRisk}
		}
		status["message"] = message
	}
	return status
}

func hasAnswer(t service.Task) bool {
	return t.State == service.Completed || t.State == service.Refused
}

func (v view) artifact(t service.Task) object {
	o := object{"name": "answer", "parts": v.parts(t.Note.Text)}
	if v.version == v01 {
		o["index"], o["lastChunk"] = 0, true
	} else {
		o["artifactId"] = t.Note.ID
	}
	return o
}

func withMetadata(t service.Task, o object) object {
	metadata := object{}
	if u := t.Usage; u != nil {
		usage := object{"inputTokens": u.InputTokens, "outputTokens": u.OutputTokens}
		if metadata["usage"] = usage; !u.Unpriced {
			usage["usd"] = u.USD
		}
	}
	if t.UndoID != "" {
		metadata["undoId"] = t.UndoID
	}
	if len(metadata) > 0 {
		o["metadata"] = metadata
	}
	return o
}

func (v view) task(t service.Task) object {
	o := withMetadata(t, object{"id": t.ID, "status": v.status(t)})
	if v.version == v01 {
		o["sessionId"] = t.Conversation
	} else {
		o["contextId"] = t.Conversation
	}
	if hasAnswer(t) {
		o["artifacts"] = []object{v.artifact(t)}
	}
	var history []object
	for _, m := range t.History[max(len(t.History)-v.history, 0):] {
		history = append(history, v.message(t, m))
	}
	if history != nil {
		o["history"] = history
	}
	return v.kind("task", o)
}

func (v view) statusUpdate(t service.Task, final bool) object {
	o := withMetadata(t, v.about(t, object{"status": v.status(t)}))
	if v.version != v10 {
		o["final"] = final
	}
	return v.wrap("statusUpdate", v.kind("status-update", o))
}

func (v view) artifactUpdate(t service.Task) object {
	o := v.about(t, object{"artifact": v.artifact(t)})
	if v.version != v01 {
		o["lastChunk"] = true
	}
	return v.wrap("artifactUpdate", v.kind("artifact-update", o))
}
