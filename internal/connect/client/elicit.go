package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/event"
	"belay/internal/plain"
)

const maxFields = 30

// A caller is whoever waits for a call.
type caller struct {
	ctx    context.Context
	ask    event.Approver
	asking sync.Mutex
}

type field struct {
	Type, Title, Description string
	Enum                     []any
	Default                  any
}

// elicit puts a server's form to the user. With nobody there, or with several
// calls under way, of which any may be meant, it declines.
func (s *Session) elicit(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	var callers []*caller
	for c := range s.callers.Range {
		callers = append(callers, c.(*caller))
	}
	if len(callers) == 1 {
		if content, ok := callers[0].fill(s.name, r.Params); ok {
			return &mcp.ElicitResult{Action: "accept", Content: content}, nil
		}
	}
	return &mcp.ElicitResult{Action: "decline"}, nil
}

func (c *caller) fill(server string, p *mcp.ElicitParams) (map[string]any, bool) {
	c.asking.Lock()
	defer c.asking.Unlock()
	var form struct{ Properties map[string]field }
	data, _ := json.Marshal(p.RequestedSchema) // it came from JSON
	if json.Unmarshal(data, &form) != nil || len(form.Properties) > maxFields {
		return nil, false
	}
	if yes, _ := event.Confirm(c.ctx, c.ask, plain.Line(fmt.Sprintf("%s asks: %q Go on?", server, plain.Clip(p.Message, 500)))); !yes {
		return nil, false
	}
	content := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		f := form.Properties[name]
		text := server + ": " + cmp.Or(f.Description, f.Title, name)
		if f.Enum != nil {
			text += fmt.Sprint(" ", f.Enum)
		}
		if f.Default != nil {
			text += fmt.Sprintf(" (Enter for %v)", f.Default)
		}
		answer, err := c.ask.Ask(c.ctx, event.Question{Text: plain.Line(plain.Clip(text, 300)) + ":"})
		if err != nil {
			return nil, false
		}
		if answer != "" {
			content[name] = f.read(answer)
		}
	}
	return content, true // the SDK checks it, and adds the defaults
}

func (f field) read(answer string) (value any) {
	switch word := strings.ToLower(strings.TrimSpace(answer)); {
	case f.Type == "boolean":
		return word == "y" || word == "yes" || word == "true"
	case f.Type == "array":
		return strings.Split(strings.ReplaceAll(answer, ", ", ","), ",")
	case f.Type != "string" && json.Unmarshal([]byte(answer), &value) == nil:
		return value
	}
	return answer
}
