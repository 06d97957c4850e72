//go:build !linux && !darwin

package sandbox

import (
	"runtime"
	"time"

	"belay/internal/hint"
)

func probe() error {
	return hint.Errorf("belay asks before builds and scripts instead", "commands cannot be confined on %s", runtime.GOOS)
}

func (*Cell) confine(Spec, layout) error { return Available() }

func (*Cell) ended(time.Duration) bool { return true }
