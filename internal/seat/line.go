package seat

import (
	"context"
	"strings"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/policy"
	"belay/internal/route"
	"belay/internal/shell"
)

const help = `Type a command as ever, or a sentence for belay to carry out.
  ?TEXT is always a task, and !TEXT always a command.
  ` + shell.ResendKey + ` sends the last command again as a task, or puts the last task back as a command.
  Ctrl+C stops a task.
`

// leave, as the next target, ends the seat.
const leave = "/exit"

func (s *Seat) slashes() []desk.Slash {
	return []desk.Slash{
		{Name: "target", Args: "[NAME|local]", Help: "go to another machine, or list them", Run: s.slashTarget},
		{Name: "exit", Help: "leave belay", Run: func(context.Context, *desk.Desk, string) (string, error) {
			s.next.Name = leave
			return "", nil
		}},
	}
}

// entered is a line and where it went.
type entered struct {
	text  string
	route route.Route
}

// answer deals with a line, all but the return to the prompt, which is left to finish.
func (s *Seat) answer(ctx context.Context, session *shell.Session, line *shell.Line) (finish func()) {
	if s.o.Plain {
		return pass(line)
	}
	ctx, done := s.work(ctx)
	back := func(put string) func() { return func() { line.Done(put); done() } }
	text := line.Text
	if bare := strings.TrimSpace(text); bare == "?" || bare == "？" {
		text = "/help"
	}
	if slash := s.desk.Slash(text); slash != nil {
		line.Take()
		if text, err := slash(ctx); err != nil {
			s.o.Fail(err)
		} else {
			s.o.Print(text)
		}
		return back("")
	}
	e := entered{line.Text, route.Task}
	switch {
	case !line.Resend:
		var err error
		if e, err = s.route(ctx, session, line); err != nil {
			return back("")
		}
	case strings.TrimSpace(line.Text) != "":
	case s.last.text == "":
		return back("")
	case s.last.route == route.Task:
		return back("!" + s.last.text)
	default:
		e.text = s.last.text
		line.Take()
		s.o.Print("as a task: " + plain.Line(e.text))
	}
	if strings.TrimSpace(e.text) != "" {
		s.last = e
	}
	if e.route == route.Command {
		return func() { line.Run(e.text); done() }
	}
	line.Take()
	_, _ = s.desk.Task(ctx, e.text) // the Result event tells of any failure
	return back("")
}

// route decides where a line goes, and asks if it is doubtful and could change something.
func (s *Seat) route(ctx context.Context, session *shell.Session, line *shell.Line) (entered, error) {
	state, _ := session.PromptState(ctx) // without it, the router goes by the common programs
	d := route.Decide(line.Text, route.NewShell(state, session.Name() == host.LocalName))
	e := entered{d.Text, d.Route}
	if !d.Doubtful {
		return e, nil
	}
	if v, _, err := s.desk.Judge(ctx, d.Text); err == nil && (v.Class == policy.Read || v.Query) {
		return e, nil
	}
	line.Take()
	answer, err := s.o.Approver.Ask(ctx, event.Question{
		Text:    "Is this a command or a task?",
		Options: []event.Option{{ID: "command", Key: "c", Label: "run it as a command"}, {ID: "task", Key: "t", Label: "give it to the model"}},
	})
	if e.route = route.Task; answer == "command" {
		e.route = route.Command
	}
	return e, err
}
