// Package e2e tests the built binary as users meet it.
package e2e

import (
	"testing"

	"belay/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
