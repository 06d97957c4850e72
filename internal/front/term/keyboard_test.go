//go:build unix

package term

import (
	"os"
	"testing"
	"time"
)

type typeAhead struct{ keys, dropped string }

func (a *typeAhead) Keys(typed []byte) { a.keys += string(typed) }

func (a *typeAhead) DropTypeAhead() time.Time {
	a.dropped = a.keys
	return time.Time{}
}

func TestAKeyThatIsStillUnreadIsTypeAhead(t *testing.T) {
	in, terminal, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	ahead := &typeAhead{}
	k := &keyboard{in: in, seat: ahead}
	_, _ = terminal.WriteString("y")
	go k.read()
	_, _ = k.Grab()
	defer k.Release()
	_, _ = terminal.WriteString("n")
	if answer, _ := k.Next(t.Context()); string(answer) != "n" || ahead.dropped != "y" {
		t.Errorf("the answer is %q, and %q was dropped", answer, ahead.dropped)
	}
}
