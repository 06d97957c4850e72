package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/sandbox"
	"belay/internal/shell"
)

// A finding is the result of one check.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"` // ok; warn, where belay works with less; fail
	Text   string `json:"text"`
	Hint   string `json:"hint,omitempty"`
}

func (o *options) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check the shell, model, confinement, keyring and stores", Args: cobra.NoArgs,
		RunE: o.run(func(ctx context.Context, app *desk.App, _ []string) error {
			status := 0
			for _, c := range []struct {
				name, failure string
				check         func(context.Context, *desk.App) (string, error)
			}{
				{"settings", "fail", checkSettings}, {"shell", "fail", o.checkShell}, {"model", "warn", checkModel},
				{"confinement", "warn", checkConfinement}, {"keyring", "warn", checkKeyring}, {"ssh", "warn", checkSSH},
				{"undo store", "fail", checkStore}, {"conversations", "fail", checkConversations},
			} {
				text, err := c.check(ctx, app)
				f := finding{Check: c.name, Status: "ok", Text: text}
				if err != nil {
					f.Status, f.Text, f.Hint = c.failure, err.Error(), hint.Of(err)
				}
				if f.Status == "fail" {
					status = exitFailed
				}
				if o.json {
					_ = printJSON(f)
					continue
				}
				fmt.Printf("%-4s  %-13s  %s\n", f.Status, f.Check, plain.Text(f.Text))
				if f.Hint != "" {
					fmt.Printf("%21s%s\n", "", plain.Text(f.Hint))
				}
			}
			return exit{status: status}
		}),
	}
}

func checkSettings(_ context.Context, app *desk.App) (string, error) {
	if _, err := os.Stat(app.Config.Path()); errors.Is(err, os.ErrNotExist) {
		return "the defaults; " + app.Config.Path() + " would change them", nil
	}
	return app.Config.Path(), nil
}

const checkTime = 15 * time.Second

// checkShell starts the user's shell, rc files and all, as the wrapped shell would.
func (o *options) checkShell(ctx context.Context, app *desk.App) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	path := cmp.Or(o.shell, os.Getenv("SHELL"))
	session, err := shell.Start(ctx, shell.Options{Path: path, Home: app.Config.Home, Cols: 80, Rows: 24, Out: io.Discard})
	if err != nil {
		return "", err
	}
	defer session.Close()
	state, err := session.PromptState(ctx)
	return cmp.Or(path, "the shell") + " starts, and is read as " + state.Shell, err
}

func checkModel(ctx context.Context, app *desk.App) (string, error) {
	return app.CheckModel(ctx)
}

func checkConfinement(context.Context, *desk.App) (string, error) {
	return "builds, tests and scripts run confined, without asking", sandbox.Available()
}

func checkKeyring(_ context.Context, app *desk.App) (string, error) {
	return "it answers", app.Config.Vault().CheckKeyring()
}

func checkSSH(context.Context, *desk.App) (string, error) {
	path, err := exec.LookPath("ssh")
	if err != nil {
		return "", hint.Errorf("install OpenSSH's client to work on other machines", "ssh is not on PATH")
	}
	return path, nil
}

func checkStore(ctx context.Context, app *desk.App) (string, error) {
	store, err := app.Store()
	if err != nil {
		return "", err
	}
	problems, err := store.Verify(ctx)
	if len(problems) > 0 {
		return "", hint.Errorf("undo never restores from a damaged object, and other actions can still be undone; check the disk", "%s", strings.Join(problems, "\n"))
	}
	return "every object is intact", err
}

func checkConversations(_ context.Context, app *desk.App) (string, error) {
	all, err := app.Sessions.List()
	return plain.Count(len(all), "conversation"), err
}
