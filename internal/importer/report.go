package importer

import (
	"fmt"
	"strings"

	"belay/internal/hint"
	"belay/internal/plain"
)

// An Outcome is what became of one thing in a source.
type Outcome string

// The outcomes.
const (
	Imported Outcome = "imported"
	Present  Outcome = "already here"
	Kept     Outcome = "kept yours"
	Left     Outcome = "left out"
	Failed   Outcome = "failed"
)

// A Report says what an import did. It holds no key or token, and is safe for a terminal.
type Report struct {
	Sources []Source `json:"sources"`
}

// A Source is one directory of another program.
type Source struct {
	Program string `json:"program"`
	Dir     string `json:"dir"`
	Items   []Item `json:"items"`
}

// An Item is one line of a report.
type Item struct {
	Outcome Outcome `json:"outcome"`
	Text    string  `json:"text"`
}

// Count is the number of items with this outcome.
func (r *Report) Count(o Outcome) (n int) {
	for _, s := range r.Sources {
		for _, item := range s.Items {
			if item.Outcome == o {
				n++
			}
		}
	}
	return n
}

// String is the report for people, grouped by outcome; "" if no source was found.
func (r *Report) String() string {
	var b strings.Builder
	for _, s := range r.Sources {
		fmt.Fprintf(&b, "%s, from %s\n", s.Program, s.Dir)
		for _, o := range []Outcome{Imported, Present, Kept, Left, Failed} {
			for _, item := range s.Items {
				if item.Outcome == o {
					fmt.Fprintf(&b, "  %-12s  %s\n", o, item.Text)
				}
			}
		}
	}
	if len(r.Sources) > 0 && r.Count(Imported)+r.Count(Failed) == 0 {
		b.WriteString("Nothing new to import.\n")
	}
	return b.String()
}

func (r *Report) begin(program, dir string) {
	r.Sources = append(r.Sources, Source{Program: program, Dir: plain.Line(dir)})
}

func (r *Report) add(o Outcome, format string, args ...any) { r.addItems(item(o, format, args...)) }

func (r *Report) addItems(items ...Item) {
	s := &r.Sources[len(r.Sources)-1]
	s.Items = append(s.Items, items...)
}

func (r *Report) fail(what string, err error) { r.add(Failed, "%s: %s", what, hint.Text(err)) }

func item(o Outcome, format string, args ...any) Item {
	return Item{o, plain.Line(plain.Clip(fmt.Sprintf(format, args...), 500))}
}
