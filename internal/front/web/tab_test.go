//go:build unix

package web

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model/modeltest"
)

func TestATaskSharesTheShellAndSparesAHalfTypedLine(t *testing.T) {
	for _, name := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(name, func(t *testing.T) {
			path, err := exec.LookPath(name)
			if err != nil {
				t.Skip(err)
			}
			s := newSite(t, Options{Shell: path}, modeltest.Run("echo $MARK.").Saying("Looking."), modeltest.Say("Found it."))
			s.write("../.zshrc", "")
			t.Setenv("XDG_DATA_HOME", "/dev/null") // or fish builds completions from every manual page
			c := s.open()
			c.keys("export MARK=mine; echo $MARK-set\r")
			c.see("mine-set")
			c.keys("echo half-$MARK")
			c.see("half-")
			last := c.submit("what is the mark in this shell?")
			var story []string
			for _, card := range c.cards {
				story = append(story, card.Kind+":"+strings.TrimSpace(card.Text))
			}
			if got := strings.Join(story[1:], " "); got != "text:Looking. action:mine. text: result:Found it." || last.Status != event.Done {
				t.Fatal(got)
			}
			c.keys("-typed\r")
			c.see("half-mine-typed")
		})
	}
}

func TestTheShellViewRoutesNothing(t *testing.T) {
	s := newSite(t, Options{})
	c := s.open()
	c.keys("please show me the largest files\r")
	c.see("please: command not found")
	c.keys("exit 7\r")
	c.until("the end", func() bool { return c.status.Phase == "ended" })
	if c.status.Exit != 7 || len(s.model.Requests()) > 0 {
		t.Fatalf("%+v, and %d requests", c.status, len(s.model.Requests()))
	}
	c.send(fields{"type": "submit", "text": "anything"})
	c.complained("has ended")
}

func TestTheBoxTakesCommandsAndSlashCommands(t *testing.T) {
	s := newSite(t, Options{})
	s.write("a", "only copy")
	c := s.open()
	has(t, c.submit("rm a").Outcome.Changed, "deleted a")
	has(t, c.submit("/undo").Text, "restored a")
	s.holds("a", "only copy")

	c.send(fields{"type": "reply", "text": "touch late\r"})
	c.complained("no command is waiting")
	c.keys("cat\r")
	c.until("cat", func() bool { return c.status.Running == "cat" })
	has(t, c.submit("what is in this directory?").Text, "the shell is running `cat`")
	s.holds("late", missing)
}

func TestAnApprovalWaitsForAnyBrowserAndOnlyItsOwnAnswer(t *testing.T) {
	s := newSite(t, Options{}, modeltest.Run("touch ../one"), modeltest.Run("touch ../two"), modeltest.Run("touch ../three"))
	c := s.open()
	c.send(fields{"type": "submit", "text": "make some files in my home, please"})
	first := c.waiting(0)
	c.send(fields{"type": "submit", "text": "and another task"})
	c.complained("busy")
	must(t, c.conn.CloseNow())

	c = s.dial("tab=" + c.status.ID)
	has(t, c.waiting(0).Proposal.Action.Command, "touch ../one")
	c.send(fields{"type": "answer", "id": first.ID, "choice": "run"})
	second := c.waiting(first.ID)
	c.send(fields{"type": "answer", "id": first.ID, "choice": "run"})
	c.send(fields{"type": "answer", "id": second.ID, "choice": "whatever"})
	c.waiting(second.ID)
	c.send(fields{"type": "stop"})
	c.until("the end", func() bool { return !c.status.Busy && c.status.Waiting == nil })
	s.holds("../one", "")
	s.holds("../two", missing)
	s.holds("../three", missing)
	if last := c.cards[len(c.cards)-1]; last.Status != event.Interrupted || last.Task == "" {
		t.Fatalf("%+v", last)
	}
}

func TestAConversationIsResumedInAnotherTab(t *testing.T) {
	s := newSite(t, Options{}, modeltest.Run("echo hello"), modeltest.Say("It said hello."), modeltest.Say("Yes."))
	first, second := s.open(), s.open()
	first.submit("what does echo say?")
	s.request(http.StatusOK, second.route("PUT", "conversation"), `{"id":"`+first.status.Conversation+`"}`)
	second.until("its cards", func() bool { return len(second.cards) == 4 && !second.status.Busy })
	if c := second.cards; c[0].Text != "what does echo say?" || c[2].Action.Command != "echo hello" || c[3].Text != "It said hello." {
		t.Fatalf("%+v", c)
	}
	second.submit("are you sure of that?")
	has(t, string(s.model.Requests()[2].Raw), "It said hello.")
	if second.status.Spent.InputTokens != 100 {
		t.Fatalf("%+v", second.status.Spent)
	}
}

func TestCardsAreBounded(t *testing.T) {
	var b board
	piece := event.Event{Type: event.Text, Text: strings.Repeat("x", 1000)}
	for range 5000 {
		b.update(func(*status) { b.take(piece) })
	}
	held := 0
	for _, c := range b.cards {
		held += len(c.Text)
	}
	for range 2 * maxCards {
		b.post(card{})
	}
	if held > maxCardBytes+2*maxCardText || len(b.cards) != maxCards || b.cards[0].ID != b.status.FirstCard {
		t.Fatalf("%d bytes were held, and %d cards are", held, len(b.cards))
	}
}
