package e2e

import (
	"testing"

	"belay/e2e/rig"
)

func TestTheLogAsJSONInTheShell(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Belay(0, "exec", "--", "touch made")
	term := wrapped(w, "bash")
	term.Enter("/log --json")
	term.See(`{"id":`)
	term.Enter("/log --typo")
	term.See("it takes --json")
}
