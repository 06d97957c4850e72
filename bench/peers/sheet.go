package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"belay/internal/plain"
)

// A sheet is one peer's column of a table. In every row, less is better.
type sheet struct {
	Title string
	Rows  []row
	Notes []string
}

type row struct {
	Name, Unit string // no unit: 0 is yes and 1 is no
	Values     []float64
}

func (s *sheet) at(name string) int {
	return slices.IndexFunc(s.Rows, func(r row) bool { return r.Name == name })
}

func (s *sheet) add(name, unit string, value float64) {
	if s.at(name) < 0 {
		s.Rows = append(s.Rows, row{Name: name, Unit: unit})
	}
	r := &s.Rows[s.at(name)]
	r.Values = append(r.Values, value)
}

func (s *sheet) time(name string, d time.Duration) { s.add(name, "ms", d.Seconds()*1000) }
func (s *sheet) size(name string, bytes int64)     { s.add(name, "MiB", float64(bytes)/(1<<20)) }
func (s *sheet) fact(name string, yes bool) {
	s.add(name, "", map[bool]float64{true: 0, false: 1}[yes])
}

func (r row) median() float64 { return slices.Sorted(slices.Values(r.Values))[len(r.Values)/2] }

func (r row) String() string {
	switch value := r.median(); {
	case r.Unit == "":
		return map[bool]string{true: "yes", false: "no"}[value == 0]
	case value < 100:
		return fmt.Sprintf("%.1f %s", value, r.Unit)
	default:
		return fmt.Sprintf("%.0f %s", value, r.Unit)
	}
}

// table writes the sheets side by side. The first is belay's, and its target is that none does better.
func table(w io.Writer, heading string, sheets []sheet) {
	line := func(cells []string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }
	head := []string{heading}
	for _, s := range sheets {
		head = append(head, s.Title)
	}
	line(append(head, "Better than belay"))
	fmt.Fprintln(w, strings.Repeat("|---", len(head)+1)+"|")
	for _, ours := range sheets[0].Rows {
		cells := []string{ours.Name}
		var better []string
		for _, s := range sheets {
			at := s.at(ours.Name)
			if at < 0 {
				cells = append(cells, "failed")
				continue
			}
			if cells = append(cells, s.Rows[at].String()); s.Rows[at].median() < ours.median() {
				better = append(better, s.Title)
			}
		}
		if better == nil {
			better = []string{"none"}
		}
		line(append(cells, strings.Join(better, ", ")))
	}
	fmt.Fprintln(w)
	for _, s := range sheets {
		for _, note := range s.Notes {
			fmt.Fprintf(w, "%s: %s\n\n", s.Title, plain.Line(note))
		}
	}
}
