package desk

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"belay/internal/event"
	"belay/internal/host"
)

func TestMentions(t *testing.T) {
	for text, want := range map[string]string{
		"mail me@example.com":       "[]",
		"read @a.txt, then (@b/c).": "[[a.txt, a.txt] [b/c). b/c]]",
		`read @"two words" now`:     "[[two words]]",
		"看看@main.go有什么问题":           "[[main.go有什么问题 main.go]]",
	} {
		if got := fmt.Sprint(mentions(text)); got != want {
			t.Errorf("%s: %s, want %s", text, got, want)
		}
	}
}

type answering struct {
	event.Nobody
	text string
}

func (a answering) Ask(context.Context, event.Question) (string, error) { return a.text, nil }

func TestWhatToKeep(t *testing.T) {
	paths := []string{"a", "b", "c", "d"}
	if keep, err := askWhatToKeep(t.Context(), answering{text: "1, 3-4"}, paths); err != nil || !slices.Equal(keep, []string{"a", "c", "d"}) {
		t.Error(keep, err)
	}
	if keep, err := askWhatToKeep(t.Context(), event.Nobody{}, paths); err != nil || keep != nil {
		t.Error(keep, err)
	}
	for _, wrong := range []string{"0", "5", "3-2", "a", "-1"} {
		if _, err := askWhatToKeep(t.Context(), answering{text: wrong}, paths); err == nil {
			t.Errorf("%q was taken", wrong)
		}
	}
}

func TestADescriptionSetsThePackageManager(t *testing.T) {
	for description, want := range map[string]string{"Alpine 3.20": "apk", "CentOS 9 with dnf": "dnf", "something else": "apt"} {
		info, _ := describedAs(nil, host.Info{OS: "linux", PackageManager: "apt"}, description).Info(t.Context())
		if info.PackageManager != want || info.OS != "linux" {
			t.Errorf("%s: %+v", description, info)
		}
	}
}
