package term

import (
	"context"
	"time"
)

// guard has nothing to do: Windows shells set the console's mode at each prompt.
func guard() (dismiss func()) { return func() {} }

// onResize polls, since Windows has no signal for it.
func onResize(ctx context.Context, resized func()) {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for cols, rows := size(); ; {
		select {
		case <-tick.C:
			if c, r := size(); c != cols || r != rows {
				cols, rows = c, r
				resized()
			}
		case <-ctx.Done():
			return
		}
	}
}
