package cli

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/config"
	"belay/internal/connect"
	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/policy"
	"belay/internal/remote"
)

// options are the flags that all commands share, and what has been opened for them.
type options struct {
	desk.Flags
	policy, target, sandbox string
	shell, resume           string
	json, continues, canary bool
	parallel                int

	elsewhere bool // the command is about another machine, which is yet to be named
	running   bool // the command line has been understood
	app       *desk.App
	hub       *connect.Hub
}

func (o *options) declare(cmd *cobra.Command) {
	f := cmd.PersistentFlags()
	f.StringVarP(&o.target, "target", "t", "", "act on `NAME`: a host, docker:NAME, k8s:NAMESPACE/POD, a list or @tag")
	f.IntVar(&o.parallel, "parallel", 10, "work on at most `N` targets at a time")
	f.BoolVar(&o.canary, "canary", false, "let the first target go alone, and stop at the first failure")
	f.StringVarP(&o.Dir, "directory", "C", "", "start in `DIR`")
	f.StringVar(&o.Workspace, "workspace", "", "treat `DIR` as the workspace")
	f.StringVar(&o.sandbox, "sandbox", "", "run commands in a throwaway container: `docker[:IMAGE]`")
	f.BoolVar(&o.NoUndo, "no-undo", false, "take no snapshots")
	f.StringVar(&o.Model, "model", "", "use the model `PROVIDER/NAME`")
	f.StringVar(&o.APIBase, "api-base", "", "reach the model at `URL`")
	f.StringVar(&o.policy, "policy", "", "`MODE`: undoable, tiered, approve-all or deny-all")
	f.BoolVarP(&o.Yes, "yes", "y", false, "approve all that is not refused, except connectors' calls")
	f.StringArrayVar(&o.Allow, "allow", nil, "run what matches `PATTERN` without asking")
	f.StringArrayVar(&o.Deny, "deny", nil, "refuse what matches `PATTERN`")
	f.BoolVar(&o.Plan, "plan", false, "propose without changing anything")
	f.Float64Var(&o.USD, "usd", 0, "spend at most `N` US dollars")
	f.IntVar(&o.Tokens, "tokens", 0, "spend at most `N` tokens")
	f.IntVar(&o.MaxTurns, "max-turns", 0, "stop a task after `N` turns")
	f.BoolVar(&o.continues, "continue", false, "go on with the latest conversation")
	f.StringVar(&o.resume, "resume", "", "go on with the conversation `ID`")
	f.StringVar(&o.shell, "shell", "", "wrap the shell at `PATH`, not $SHELL")
	f.BoolVar(&o.json, "json", false, "print JSON, one object a line")
	cmd.MarkFlagsMutuallyExclusive("continue", "resume")
	cmd.MarkFlagsMutuallyExclusive("target", "sandbox")
	_ = cmd.MarkPersistentFlagDirname("directory")
	_ = cmd.MarkPersistentFlagDirname("workspace")
	_ = cmd.RegisterFlagCompletionFunc("policy", cobra.FixedCompletions(
		[]string{string(policy.Undoable), string(policy.Tiered), string(policy.ApproveAll), string(policy.DenyAll)}, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("target", completeTargets)
}

func (o *options) local() bool { return o.target == "" && !o.elsewhere || o.target == host.LocalName }

// check refuses flags whose value would quietly mean "no limit" or "this machine".
func (o *options) check(cmd *cobra.Command) (err error) {
	for name, value := range map[string]float64{"usd": o.USD, "tokens": float64(o.Tokens), "max-turns": float64(o.MaxTurns), "parallel": float64(o.parallel)} {
		if cmd.Flags().Changed(name) && (value <= 0 || math.IsNaN(value) || math.IsInf(value, 0)) {
			return hint.Usagef("leave the flag out for the default", "--%s must be a number above 0", name)
		}
	}
	for _, name := range []string{"target", "workspace", "directory", "sandbox", "resume", "policy"} {
		if f := cmd.Flags().Lookup(name); f.Changed && f.Value.String() == "" {
			return hint.Usagef("give it a value, or leave it out", "--%s is empty", name)
		}
	}
	o.EndPlan = cmd.Flags().Changed("plan") && !o.Plan
	if o.policy != "" {
		o.Policy, err = policy.ParseMode(o.policy)
	}
	return err
}

// load moves to the starting directory and reads the settings.
func (o *options) load(cmd *cobra.Command) (*desk.App, error) {
	if err := o.check(cmd); err != nil {
		return nil, err
	}
	if home := os.Getenv("BELAY_HOME"); home != "" && o.Dir != "" && home[0] != '~' {
		// A relative home is meant from where belay was started.
		if abs, err := filepath.Abs(home); err == nil {
			_ = os.Setenv("BELAY_HOME", abs)
		}
	}
	placed := o.Dir != "" || !o.local()
	if o.Dir != "" && o.local() {
		if err := enter(o.Dir); err != nil {
			return nil, err
		}
		o.Dir = ""
	}
	c, err := config.Load(config.Options{})
	if err != nil {
		return nil, err
	}
	placed = placed || cmd.CommandPath() == "belay serve" && o.target == "" && c.Getenv("SSH_HOST") != ""
	if dir := c.Getenv("AGENT_WORKDIR"); dir != "" && !placed {
		if err := o.useWorkdir(dir); err != nil {
			return nil, err
		}
	}
	for _, notice := range c.Notices {
		console.NewScreen(os.Stderr).Lines("belay: " + notice)
	}
	o.app = desk.NewApp(c, o.Flags)
	o.app.Version = version()
	o.plugIn(o.app)
	return o.app, nil
}

func enter(dir string) error {
	abs, err := filepath.Abs(dir)
	if err == nil {
		err = os.Chdir(abs)
	}
	if err != nil {
		return hint.Usagef("name a directory that exists", "cannot start in %q: %w", dir, err)
	}
	return os.Setenv("PWD", abs)
}

func (o *options) useWorkdir(dir string) error {
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		home, _ := os.UserHomeDir()
		dir = filepath.Join(home, rest)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return hint.Usagef("name a directory that can be made", "AGENT_WORKDIR: %w", err)
	}
	err := enter(dir)
	o.Workspace = cmp.Or(o.Workspace, os.Getenv("PWD"))
	return err
}

func (o *options) close() {
	if o.app == nil {
		return
	}
	if err := o.app.Close(); err != nil {
		console.NewScreen(os.Stderr).Error(err)
	}
}

// where is the one target that -t or --sandbox names.
func (o *options) where(ctx context.Context) (remote.Target, error) {
	if o.sandbox != "" {
		return o.app.Sandbox(ctx, o.sandbox)
	}
	return o.app.Target(o.target)
}

// openDesk starts a conversation on one target with no wrapped shell. It is closed when belay ends.
func (o *options) openDesk(ctx context.Context, ui desk.UI) (*desk.Desk, error) {
	target, err := o.where(ctx)
	if err != nil {
		return nil, err
	}
	place, err := o.app.Dial(ctx, target, ui, desk.DialOptions{Terminal: ui.Approver != event.Nobody{}})
	if err != nil {
		return nil, err
	}
	o.app.OnClose(place.Host)
	d, err := o.app.Open(desk.Options{UI: ui, Place: place})
	if err != nil {
		return nil, err
	}
	o.app.OnClose(d)
	return d, nil
}

// goOn resumes the conversation that the flags name, if any.
func (o *options) goOn(ctx context.Context, d *desk.Desk) (err error) {
	switch {
	case o.continues:
		err = d.Continue(ctx)
	case o.resume != "":
		err = d.Resume(o.resume)
	default:
		return nil
	}
	if err == nil {
		d.UI.Sink.Notice(d.Resumed())
	}
	return err
}
