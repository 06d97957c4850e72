package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/front/headless"
	"belay/internal/textfile"
)

const maxKeyBytes = 16 << 10

func (o *options) key() *cobra.Command {
	cmd := &cobra.Command{
		Use: "key [PROVIDER]", Short: "Keep an API key in the system keyring, or in a private file",
		Long: "Read an API key, unseen or from standard input, and keep it in the system\nkeyring, or in a file that only you can read where there is none.",
		Args: cobra.MaximumNArgs(1),
	}
	remove := cmd.Flags().Bool("delete", false, "forget the stored key")
	cmd.RunE = o.run(func(ctx context.Context, app *desk.App, args []string) error {
		ask := headless.New(false).NoticeUI().Approver
		p, err := desk.FindKeyed(ctx, strings.Join(args, ""), ask)
		var said string
		switch {
		case err != nil:
		case *remove:
			err = app.Config.Vault().Delete(app.KeyName(p))
		case console.IsTerminal(os.Stdin):
			said, err = app.EnterKey(ctx, p, ask)
		default:
			var key string
			if key, err = pipedKey(); err == nil {
				said, err = app.UseKey(p, key, true)
			}
		}
		if err == nil {
			say(said)
		}
		return err
	})
	return cmd
}

func pipedKey() (string, error) {
	data, err := io.ReadAll(io.LimitReader(os.Stdin, maxKeyBytes))
	if err != nil {
		return "", err
	}
	return textfile.Decode(data)
}
