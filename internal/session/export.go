package session

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"belay/internal/model"
	"belay/internal/plain"
)

// Export writes the conversation that Get finds as Markdown, with every message, compacted or not.
func (s *Store) Export(w io.Writer, id string) error {
	c, err := s.Get(id)
	if err != nil {
		return err
	}
	messages, err := s.messages(c.ID, "NOT carried")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# %s\n\n", strings.ReplaceAll(c.Name, "<", `\<`))
	for _, fact := range [][2]string{
		{"Id", c.ID}, {"Model", c.Model}, {"Mode", c.Mode}, {"Target", c.Target}, {"Directory", c.Dir},
		{"Started", c.Created.Format(time.RFC3339)}, {"Last used", c.Updated.Format(time.RFC3339)},
	} {
		if fact[1] != "" {
			fmt.Fprintf(out, "- %s: %s\n", fact[0], plain.Line(fact[1]))
		}
	}
	for _, m := range messages {
		exportMessage(out, m)
	}
	return out.Flush()
}

func exportMessage(w io.Writer, m model.Message) {
	switch {
	case m.Role == model.Result && m.IsError:
		fenced(w, "Failed:", "", m.Text)
	case m.Role == model.Result:
		fenced(w, "Result:", "", m.Text)
	case m.Role == model.User:
		// A task comes with tagged context and attached files, which Markdown would take for HTML.
		fenced(w, "## User", "", m.Text)
	default:
		fmt.Fprint(w, "\n## Assistant\n")
		if m.Text != "" {
			fmt.Fprintf(w, "\n%s\n", plain.Text(m.Text))
		}
		if strings.Count("\n"+m.Text, "\n```")%2 == 1 { // a reply that was cut off must not swallow the rest
			fmt.Fprint(w, "```\n")
		}
	}
	for _, call := range m.Calls {
		var args struct{ Command string }
		if call.Name == "run_command" && json.Unmarshal(call.Args, &args) == nil && args.Command != "" {
			fenced(w, "Command:", "sh", args.Command)
		} else {
			fenced(w, "Tool `"+plain.Line(call.Name)+"`:", "json", string(call.Args))
		}
	}
}

// fenced writes a code block that text cannot close.
func fenced(w io.Writer, label, language, text string) {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	fmt.Fprintf(w, "\n%s\n\n%s%s\n%s\n%s\n", label, fence, language, plain.Text(strings.TrimRight(text, "\n")), fence)
}
