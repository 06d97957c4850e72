package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/front/headless"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/route"
)

// An explanation is how a line would be routed and, whatever its route, judged as a command.
type explanation struct {
	Route       string   `json:"route"`
	Class       string   `json:"class"`
	Decision    string   `json:"decision"`
	Reason      string   `json:"reason"`
	RouteReason string   `json:"route_reason"`
	Doubtful    bool     `json:"doubtful,omitempty"`
	Confined    bool     `json:"confined,omitempty"`
	Writes      []string `json:"writes,omitempty"`
}

func (o *options) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain LINE", Short: "Say how a line would be routed and classed, and why; run nothing",
		Example: "  belay explain 'rm -r build'\n  belay explain --jsonl < lines.jsonl",
	}
	many := cmd.Flags().Bool("jsonl", false, `answer each {"line":…} object on standard input`)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return hint.Usagef("quote the line, as in: belay explain 'ls -la'", "%w", err)
	})
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *many {
			return cobra.ExactArgs(0)(cmd, args)
		}
		return cobra.MinimumNArgs(1)(cmd, args)
	}
	cmd.RunE = o.run(func(ctx context.Context, _ *desk.App, args []string) error {
		d, err := o.openDesk(ctx, headless.New(o.json || *many).NoticeUI())
		if err != nil {
			return err
		}
		state, err := d.Host().State(ctx)
		if err != nil {
			return err
		}
		x := explainer{d, route.NewShell(state, o.local())}
		if *many {
			return x.each(ctx)
		}
		e, err := x.explain(ctx, strings.Join(args, " "))
		switch {
		case err != nil:
			return err
		case o.json:
			return printJSON(e)
		}
		say(e.String())
		return nil
	})
	return cmd
}

type explainer struct {
	desk  *desk.Desk
	shell route.Shell
}

func (x explainer) explain(ctx context.Context, line string) (explanation, error) {
	r := route.Decide(line, x.shell)
	if r.Route == route.Command {
		line = r.Text
	}
	v, d, err := x.desk.Judge(ctx, line)
	return explanation{
		Route: r.Route.String(), RouteReason: r.Reason, Doubtful: r.Doubtful,
		Class: v.Class.String(), Decision: d.Do.String(), Reason: d.Reason, Confined: d.Confine, Writes: v.Writes,
	}, err
}

const maxInputLine = 16 << 20

func (x explainer) each(ctx context.Context) error {
	const remedy = `give one {"line":"…"} object a line`
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, maxInputLine)
	for n := 1; lines.Scan(); n++ {
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(text) == 0 {
			continue
		}
		var in struct{ Line *string }
		if err := json.Unmarshal(text, &in); err != nil {
			return hint.Usagef(remedy, "input line %d: %w", n, err)
		} else if in.Line == nil {
			return hint.Usagef(remedy, `input line %d has no "line"`, n)
		}
		e, err := x.explain(ctx, *in.Line)
		if err == nil {
			err = printJSON(e)
		}
		if err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return hint.Usagef(remedy+", of at most "+plain.Bytes(maxInputLine), "reading the input: %w", err)
	}
	return nil
}

func (e explanation) String() string {
	if e.Doubtful {
		e.RouteReason += " (doubtful)"
	}
	if e.Confined {
		e.Decision += ", confined"
	}
	rows := [][]string{{"route", e.Route + ": " + e.RouteReason}, {"class", e.Class + ": " + e.Reason}, {"decision", e.Decision}}
	for _, path := range e.Writes {
		rows = append(rows, []string{"writes", path})
	}
	return plain.Table(rows)
}
