// Package term is the wrapped shell in the user's terminal. The terminal is restored on every way out.
package term

import (
	"context"
	"os"

	xterm "golang.org/x/term"

	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/seat"
)

// Run serves the terminal until the shell ends, and returns its exit status.
// Of the options it sets the front and the size.
func Run(ctx context.Context, app *desk.App, o seat.Options) (int, error) {
	if !console.IsTerminal(os.Stdin) || !console.IsTerminal(os.Stdout) {
		return 0, hint.Usagef(`use belay -p "TASK" or belay exec -- COMMAND`, "the wrapped shell needs a terminal")
	}
	screen := console.NewScreen(os.Stdout)
	defer guard()()
	saved, err := xterm.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return 1, err
	}
	defer func() { _ = xterm.Restore(int(os.Stdin.Fd()), saved) }()
	defer screen.Status("")

	keys := &keyboard{in: os.Stdin}
	printer := &console.Printer{Screen: screen, InPlace: true}
	o.Front = seat.Front{
		UI:  desk.UI{Approver: printer.Before(&console.Prompter{Screen: screen, Keyboard: keys}), Sink: printer.Event},
		Out: screen, Print: screen.Lines, Fail: screen.Error, Colour: screen.Colour,
	}
	o.Cols, o.Rows = size()
	user := seat.New(app, o)
	keys.seat = user

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		keys.read()
		hangUp()
	}()
	go onResize(ctx, func() { user.Resize(size()) })
	return user.Run(ctx)
}

func size() (cols, rows int) {
	cols, rows, err := xterm.GetSize(int(os.Stdout.Fd()))
	if err != nil || cols == 0 || rows == 0 {
		return 80, 24
	}
	return cols, rows
}
