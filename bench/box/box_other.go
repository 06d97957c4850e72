//go:build !linux

package box

import (
	"context"
	"errors"
	"os/exec"
)

var errSystem = errors.New("this benchmark needs Linux namespaces")

// Command fails on this system.
func Command(context.Context, Spec) (*exec.Cmd, error) { return nil, errSystem }

func build() error { return errSystem }
