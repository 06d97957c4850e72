package e2e

import (
	"strings"
	"testing"

	"belay/e2e/rig"
	. "belay/internal/model/modeltest" //nolint:staticcheck // scripts read better without the prefix
)

func TestNoRetryStartsPastTheCap(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Turn{Text: strings.Repeat("word ", 20000), Break: true}, Say("hi"))
	w.Belay(4, "-p", "go", "--tokens", "20000")
	if all := w.Model.Requests(); len(all) != 1 || all[0].MaxOutput == 0 {
		t.Errorf("%d requests, the first for %d tokens", len(all), all[0].MaxOutput)
	}
}

const tooLong = "This model's maximum context length is 8192 tokens."

func TestALargeCallIsCompactedAway(t *testing.T) {
	t.Parallel()
	large := Call("write_file", map[string]string{"path": "a", "content": strings.Repeat("word\n", 9000)})
	w := rig.New(t, large, Fail(400, tooLong), Say("a is written"), Say("done"))
	w.Belay(0, "-p", "write the words")
	rig.Has(t, told(w), "a is written", "write the words")
}

func TestATaskThatNeverFittedBlocksNoOther(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Fail(400, tooLong), Fail(400, tooLong), Say("it had many words"), Say("hi"))
	w.Write("big", strings.Repeat("word\n", 9000))
	w.Belay(1, "-p", "count @big")
	w.Belay(0, "--continue", "-p", "say hi")
	rig.Has(t, w.Model.Requests()[3].Messages[0].Text, "it had many words")
}

func TestAResumedPlanCanBeCarriedOut(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Say("touch a"), Run("touch a"), Say("I may not"), Run("touch a"), Say("done"))
	w.Belay(0, "--plan", "-p", "make a")
	rig.Has(t, w.Belay(0, "--continue", "-p", "do it").Stderr, "--plan=false")
	rig.Has(t, told(w), "Refused")
	w.Belay(0, "--continue", "--plan=false", "-p", "do it")
	rig.Has(t, told(w), "created a")
}
