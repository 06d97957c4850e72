package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/connect"
	"belay/internal/connect/servers"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
)

func (o *options) mcp() *cobra.Command {
	cmd := mcpCommand(o.bind)
	cmd.AddCommand(o.mcpServe())
	return cmd
}

func mcpCommand(bind binder) *cobra.Command {
	list := bind(func(ctx context.Context, v visit, _ []string) (string, error) {
		statuses, err := v.hub.List(ctx)
		if v.json || err != nil && len(statuses) == 0 {
			return "", cmp.Or(err, printJSON(statuses...))
		}
		return connect.StatusTable(statuses), err
	})
	named := func(use, short string, action func(context.Context, visit, string) (string, error)) *cobra.Command {
		return &cobra.Command{Use: use + " NAME", Short: short, Args: cobra.ExactArgs(1), RunE: bind(func(ctx context.Context, v visit, args []string) (string, error) {
			return action(ctx, v, args[0])
		})}
	}
	cmd := &cobra.Command{Use: "mcp", Short: "Give the model the tools of MCP servers", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(
		mcpAdd(bind),
		&cobra.Command{
			Use: "import [FILE...]", Short: "Copy the servers of Claude, Cursor and VS Code, or of these files",
			RunE: bind(func(_ context.Context, v visit, files []string) (string, error) { return v.hub.Import(files) }),
		},
		&cobra.Command{Use: "list", Short: "Try every server, and count its tools", Args: cobra.NoArgs, RunE: list},
		named("test", "Start a server, and list its tools", func(ctx context.Context, v visit, name string) (string, error) {
			return v.hub.Test(ctx, name)
		}),
		named("remove", "Forget a server and its tokens", func(_ context.Context, v visit, name string) (string, error) {
			return done(name+" is removed", v.hub.Remove(name))
		}),
		named("login", "Sign in to a server by OAuth", func(ctx context.Context, v visit, name string) (string, error) {
			return v.hub.Login(ctx, name, v.showLink)
		}),
		named("logout", "Forget a server's tokens", func(_ context.Context, v visit, name string) (string, error) {
			return done("signed out of "+name, v.hub.Logout(name))
		}),
		&cobra.Command{
			Use: "resource NAME [URI]", Short: "List a server's resources, or print one", Args: cobra.RangeArgs(1, 2),
			RunE: bind(func(ctx context.Context, v visit, args []string) (string, error) {
				return v.hub.Resource(ctx, args[0], strings.Join(args[1:], ""))
			}),
		},
		&cobra.Command{
			Use: "prompt NAME [PROMPT [KEY=VALUE...]]", Short: "List a server's prompts, or print one; /mcp makes it a task",
			Args: cobra.MinimumNArgs(1), RunE: bind(mcpPrompt),
		})
	return cmd
}

func done(text string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return plain.Line(text), nil
}

func mcpAdd(bind binder) *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME (--url URL | -- COMMAND...)", Short: "Save a server; it starts when a task first needs it", Args: cobra.MinimumNArgs(1),
		Example: `  belay mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  belay mcp add tracker --url https://example.com/mcp -H 'Authorization: Bearer ${TRACKER_TOKEN}'`,
	}
	var s servers.Spec
	f := cmd.Flags()
	f.StringVar(&s.URL, "url", "", "reach the server at `URL`")
	transport := f.String("transport", "", "speak only `KIND`: stdio, http or sse")
	env := f.StringArrayP("env", "e", nil, "give the command a variable: `NAME=VALUE`, or NAME for belay's own value")
	headers := f.StringArrayP("header", "H", nil, "send `NAME: VALUE` with every request")
	f.StringVar(&s.OAuth.ClientID, "client-id", "", "sign in as the registered OAuth client `ID`")
	f.StringVar(&s.OAuth.ClientSecret, "client-secret", "", "that client's `SECRET`, best given as '${VARIABLE}'")
	f.IntVar(&s.OAuth.CallbackPort, "callback-port", 0, "wait for the browser on `PORT`")
	cmd.RunE = bind(func(_ context.Context, v visit, args []string) (_ string, err error) {
		s.Name = strings.TrimSpace(args[0])
		switch rest := args[1:]; {
		case cmd.ArgsLenAtDash() == 0:
			return "", hint.Usagef("use belay mcp add NAME -- COMMAND", "the server has no name")
		case len(rest) == 1 && s.URL == "" && (strings.HasPrefix(rest[0], "https://") || strings.HasPrefix(rest[0], "http://")):
			s.URL = rest[0]
		case len(rest) > 0 && cmd.ArgsLenAtDash() != 1:
			// belay would take the -y of "npx -y" for its own.
			return "", hint.Usagef("use belay mcp add NAME -- COMMAND", "the command must come after --")
		case len(rest) > 0:
			s.Command, s.Args = rest[0], append(s.Args, rest[1:]...)
		}
		if s.URL == "" && *headers != nil || s.URL != "" && *env != nil {
			return "", hint.Usagef("use --env with a command, and --header with a URL", "%q cannot take that flag", s.Name)
		}
		for i, pair := range *env {
			if !strings.Contains(pair, "=") {
				(*env)[i] += "=${" + pair + "}"
			}
		}
		var envErr, headerErr error
		s.Env, envErr = pairs(*env, "=")
		s.Headers, headerErr = pairs(*headers, ":=")
		if s.Type, err = servers.ParseType(*transport); err != nil {
			err = fmt.Errorf("--transport %w", err)
		}
		if err = cmp.Or(err, envErr, headerErr); err == nil {
			err = v.hub.Add(s)
		}
		return done(s.Name+" is added; belay mcp test "+plain.Quote(s.Name)+" tries it", err)
	})
	return cmd
}

// pairs cuts each word at the first of the separators.
func pairs(words []string, separators string) (values map[string]string, _ error) {
	for _, word := range words {
		i := strings.IndexAny(word, separators)
		if i < 1 || strings.ContainsAny(word[:i], " \t\n") {
			return nil, hint.Usagef("write NAME"+separators[:1]+"VALUE", "%q is not a name and a value", plain.Clip(word, 16))
		}
		if values == nil {
			values = map[string]string{}
		}
		values[word[:i]] = word[i+1:]
	}
	return values, nil
}

func mcpPrompt(ctx context.Context, v visit, args []string) (string, error) {
	if len(args) == 1 {
		return v.hub.Prompt(ctx, args[0], "", nil)
	}
	values, err := pairs(args[2:], "=")
	if err != nil {
		return "", err
	}
	text, err := v.hub.Prompt(ctx, args[0], args[1], values)
	if err != nil || v.desk == nil {
		return text, err
	}
	// The words are the server's, and would count as the user's.
	v.sink.Notice(text)
	if yes, err := event.Confirm(ctx, v.desk.UI.Approver, "Carry this out as a task?"); !yes {
		return "", err
	}
	_, _ = v.desk.Task(ctx, text) // its Result event tells of any failure
	return "", nil
}
