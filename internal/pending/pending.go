// Package pending tells whether a terminal holds input, without reading any.
package pending

import (
	"os"
	"time"
)

// Forever is a wait with no limit.
const Forever time.Duration = -1

// Input reports whether a read of f would return at once, having waited up to wait for that.
// On Windows it cannot tell, and says no at once.
func Input(f *os.File, wait time.Duration) bool { return input(f, wait) }
