package web

import (
	"strings"
	"testing"

	"belay/internal/undo"
)

func TestAReportGivesNoAdviceOnFlagsForAnyTarget(t *testing.T) {
	for _, target := range []string{"local", "web1"} {
		r := undo.Report{Verb: "undo", Conflicts: []undo.Conflict{{Target: target, Path: "/srv/app.conf", Why: "edited since"}}}
		if text := reportText(r); !strings.Contains(r.String(), "--force") || strings.Contains(text, "--force") || !strings.Contains(text, "app.conf") {
			t.Errorf("on %s: %q", target, text)
		}
	}
}
