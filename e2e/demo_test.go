package e2e

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"

	"belay/e2e/rig"
	. "belay/internal/model/modeltest" //nolint:staticcheck // scripts read better without the prefix
)

var demoPath = flag.String("demo", "", "write the README's recording to this SVG file")

// The README's story. To record it again: go test ./e2e -run Demo -demo ../docs/images/demo.svg
func TestDemo(t *testing.T) {
	t.Parallel()
	w := rig.New(t,
		Run("du -sh * | sort -rh | head -3").Saying("I'll see what is largest."),
		Run("rm -r build data.db").Saying("`build` and `data.db` look generated, so I'll remove them."),
		Say("Freed **4 MB**."),
		Run("git push origin main"))
	w.Write("build/app", strings.Repeat("x", 3<<20))
	w.Write("data.db", strings.Repeat("y", 1<<20))
	w.Write("main.go", "package main\n")
	w.Write("~/.bashrc", `PS1='\[\e[32m\]`+rig.Prompt+`\[\e[m\] '`+"\n")
	w.Write("~/.belay/config.toml", "[model]\ninput_price = 3\noutput_price = 15\n")
	term := wrapped(w, "bash")
	var frames []frame
	shoot := func(seconds float64) {
		screen := strings.ReplaceAll(term.Tmux("capture-pane", "-p", "-e"), w.Home, "~")
		frames = append(frames, frame{strings.TrimRight(screen, "\n"), seconds})
	}
	for _, scene := range [][2]string{
		{"ls", "main.go"}, {"free some space in this project", "takes it back"}, {"/undo", "undid"}, {"ls", "undid"}, {"push my work", "[y] run"},
	} {
		term.Ready()
		typed := rig.Prompt + " "
		for word := range strings.SplitAfterSeq(scene[0], " ") {
			typed += word
			term.Type(word)
			rig.Until(func() bool { return strings.HasSuffix(term.Screen(), strings.TrimSpace(typed)) })
			shoot(0.3)
		}
		term.Press("Enter")
		if term.See(scene[1]); scene[1] != "[y] run" {
			term.Ready()
		}
		shoot(1.2 + float64(len(scene[0]))/8)
	}
	if len(w.Read("data.db")) != 1<<20 {
		t.Fatal("data.db did not come back")
	}
	if *demoPath != "" {
		if err := os.WriteFile(*demoPath, []byte(film(frames)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

type frame struct {
	screen  string
	seconds float64
}

// film shows the frames in turn. A viewer that does not animate shows the last.
func film(frames []frame) string {
	frames[len(frames)-1].seconds += 3
	total, at := 0.0, 0.0
	for _, f := range frames {
		total += f.seconds
	}
	height := 19*strings.Count(frames[len(frames)-1].screen, "\n") + 50
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 %d" font-family="Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="14" fill="#e4e7ec">`+
		"\n"+`<rect width="100%%" height="100%%" rx="8" fill="#14171c"/>`+"\n", height)
	for i, f := range frames {
		opacity := 0
		if i == len(frames)-1 {
			opacity = 1
		}
		svg += fmt.Sprintf(`<g opacity="%d"><animate attributeName="opacity" calcMode="discrete" values="0;1;0" keyTimes="0;%.4f;%.4f" dur="%.1fs" repeatCount="indefinite"/>`,
			opacity, at/total, (at+f.seconds)/total, total)
		at += f.seconds
		var p pen
		for row, line := range strings.Split(f.screen, "\n") {
			svg += fmt.Sprintf(`<text x="16" y="%d" xml:space="preserve">%s</text>`, 28+19*row, p.spans(line))
		}
		svg += "</g>\n"
	}
	return svg + "</svg>\n"
}

// A pen is the colour and weight that the terminal's sequences have set.
type pen struct{ colour, weight string }

var sequence = regexp.MustCompile(`^\[([0-9;]*)m`)

func (p *pen) spans(line string) (out string) {
	colours := map[string]string{"31": "#f47067", "32": "#6bd08b", "33": "#e3b341", "36": "#5ccfe6"}
	weights := map[string]string{"1": ` font-weight="bold"`, "2": ` fill-opacity=".6"`}
	for piece := range strings.SplitSeq(line, "\x1b") {
		if m := sequence.FindStringSubmatch(piece); m != nil {
			piece = piece[len(m[0]):]
			for code := range strings.SplitSeq(m[1], ";") {
				switch {
				case code == "" || code == "0":
					*p = pen{}
				case code == "39":
					p.colour = ""
				case colours[code] != "":
					p.colour = ` fill="` + colours[code] + `"`
				case weights[code] != "":
					p.weight = weights[code]
				}
			}
		}
		if piece != "" {
			out += "<tspan" + p.colour + p.weight + ">" + html.EscapeString(piece) + "</tspan>"
		}
	}
	return out
}
