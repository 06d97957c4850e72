//go:build unix

package web

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
)

func (s *screen) held() (written int64, kept int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end(), len(s.output)
}

func TestTheQuickestViewerSetsThePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var flood []byte
		for i := 0; len(flood) < 8*keptOutput; i++ {
			flood = fmt.Appendf(flood, "%d\n", i)
		}
		s := newScreen(size{80, 24})
		quick, stalled := s.attach(0), s.attach(0)
		go func() { _, _ = s.Write(flood) }()
		synctest.Wait()
		if written, _ := s.held(); written > window+maxFrame {
			t.Fatalf("%d bytes were taken with nobody reading", written)
		}
		var got []byte
		for buf := make([]byte, maxFrame); len(got) < len(flood); {
			output, _ := s.next(t.Context(), quick, buf)
			got = append(got, output...)
			s.ack(quick, len(output))
		}
		if _, kept := s.held(); !bytes.Equal(got, flood) || kept > 2*keptOutput {
			t.Fatalf("the quick viewer got other bytes, or %d are held", kept)
		}
		if _, message := s.next(t.Context(), stalled, nil); message.(reset).From < int64(len(flood)-2*keptOutput) {
			t.Fatalf("the stalled viewer got %v", message)
		}
	})
}

func TestAReplayHasTheModesAndSizesOfItsTime(t *testing.T) {
	s := newScreen(size{80, 24})
	fmt.Fprint(s, "\x1b[?1049h\x1b[?1;2004h\x1b[?2004l"+strings.Repeat("中\n", keptOutput))
	s.resize(nil, size{100, 30})
	fmt.Fprint(s, "wide")
	v, story := s.attach(-1), ""
	for buf := make([]byte, 4*keptOutput); !strings.HasSuffix(story, "wide"); s.ack(v, len(buf)) {
		switch output, message := s.next(t.Context(), v, buf); m := message.(type) {
		case reset:
			story += m.Modes
		case layout:
			story += fmt.Sprint(m.size)
		default:
			story += strings.ReplaceAll(strings.TrimPrefix(string(output), "\n"), "中\n", "")
		}
	}
	if want := "\x1b[?1h\x1b[?1049h\x1b[?2004l{80 24}{100 30}wide"; story != want {
		t.Fatalf("got %q, want %q", story, want)
	}
}

func TestAStalledBrowserSlowsOnlyItsOwnShell(t *testing.T) {
	s := newSite(t, Options{})
	stalled := s.dial("paced=1")
	stalled.keys("seq 300000; echo >finished\r")
	stalled.until("a window of output", func() bool { return len(stalled.output) >= window && stalled.status.ID != "" })

	other := s.open()
	other.keys("seq 300000; echo other$((1+1))\r")
	other.see("other2")
	tab, err := s.findTab(stalled.status.ID)
	must(t, err)
	if written, _ := tab.screen.held(); written > 2*window+2*maxFrame {
		t.Fatalf("%d bytes were taken for a browser that drew none", written)
	}
	s.holds("finished", missing)

	// With the browser gone, the shell goes on.
	must(t, stalled.conn.CloseNow())
	eventually(t, "the command's end", func() bool {
		_, err := os.Stat("finished")
		return err == nil
	})
	back := s.dial("tab=" + tab.id)
	if back.see("\n300000\r\n"); len(back.output) > 2*keptOutput+maxFrame {
		t.Fatalf("%d bytes were kept", len(back.output))
	}
}

func TestALostConnectionGoesOnWhereItWas(t *testing.T) {
	s := newSite(t, Options{})
	c := s.open()
	c.keys("x=kept; echo $TERM$((1+1))\r")
	c.see("xterm-256color2")
	must(t, c.conn.CloseNow())
	back := s.dial(fmt.Sprintf("tab=%s&from=%d", c.status.ID, len(c.output)))
	back.keys("echo $x.\r")
	if back.see("kept."); len(back.resets) > 0 || bytes.Contains(back.output, []byte("256color2")) {
		t.Fatalf("it started afresh: %q", back.output)
	}
}

func TestAFullScreenProgramIsAskedToDrawWhatWasForgotten(t *testing.T) {
	s := newSite(t, Options{})
	c := s.open()
	c.keys(`sh -c 'trap "echo drawn-\$((1+1))" WINCH; printf "\033[?1049h"; seq 100000; while :; do sleep 0.1; done'` + "\r")
	c.see("\n100000\r\n")
	s.dial("tab=" + c.status.ID).see("drawn-2")
}
