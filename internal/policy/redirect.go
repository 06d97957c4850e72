package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirects judges a statement's redirects. It returns the statement's input, and whether its output may not be what it prints.
func (j *judge) redirects(s *syntax.Stmt, sc scope, in stream) (_ stream, diverted bool) {
	for _, r := range s.Redirs {
		piped := in.piped
		if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
			j.note(shellState("it opens a file descriptor", sc))
		}
		for _, one := range sc.each() {
			c := &call{judge: j, sc: one, name: "a redirect", part: &Part{}}
			input := c.redirect(r)
			switch {
			case input.socket:
				in = input
			case input.piped && (r.N == nil || r.N.Value == "0") && !in.socket:
				input.known = input.known && (sc.dialect != "zsh" || !piped) // zsh joins a command's inputs
				in = input
			}
			j.parts, j.changed = append(j.parts, *c.part), j.changed || len(c.part.Writes) > 0
		}
		diverted = diverted || r.N == nil && !among(r.Op.String(), "< << <<- <<<") || r.N != nil && (r.N.Value != "2" || r.Op == syntax.DplOut)
	}
	return in, diverted
}

// redirect judges one redirect. If it gives input, the result is piped.
func (c *call) redirect(r *syntax.Redirect) stream {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		body := c.heredoc(r)
		if r.Op == syntax.DashHdoc {
			var b strings.Builder
			for line := range strings.Lines(body.s) {
				b.WriteString(strings.TrimLeft(line, "\t"))
			}
			body.s = b.String()
		}
		return stream{text: body.s, known: true, piped: true, download: body.download}
	case syntax.WordHdoc:
		body := c.value(r.Word, c.sc)
		return stream{text: body.s + "\n", known: true, piped: true, download: body.download}
	}
	var in stream
	for _, target := range c.words([]*syntax.Word{r.Word}, c.sc) {
		descriptor := strings.Trim(target.s, "0123456789-") == ""
		// Writing to /dev/stdout opens anew whatever that descriptor is open on, even if only for reading.
		output := r.N == nil && r.Op == syntax.DplOut || r.N != nil && among(strings.TrimLeft(r.N.Value, "0"), "1 2 63")
		if output && (r.Op == syntax.RdrIn || descriptor && !among(target.s, "1 2 -") && (r.Op == syntax.DplIn || r.Op == syntax.DplOut)) {
			c.hidden("puts an input where an output belongs")
		}
		switch {
		case like(target.s, "/dev/tcp/* /dev/udp/*"):
			c.beyond("uses the network")
			in = stream{piped: true, socket: true}
			c.forced[openSocket] = markName
		case descriptor && (r.Op == syntax.DplIn || r.Op == syntax.DplOut):
			in = stream{piped: r.Op == syntax.DplIn, socket: r.Op == syntax.DplIn && c.forced[openSocket] != ""}
		case r.Op == syntax.RdrIn || r.Op == syntax.DplIn:
			if strings.HasPrefix(target.s, markData) && !target.download {
				c.hidden("reads from a name that data gives, which could be a network address")
			}
			c.read(target)
			in = target.from
			in.piped, in.download = true, target.download
		default:
			if r.Op == syntax.RdrInOut {
				c.read(target)
				in.piped = true
			}
			c.write(target, content)
			c.part.Forms = append(c.part.Forms, r.Op.String()+" "+target.s)
		}
	}
	return in
}

// openSocket is the entry in judge.forced, no variable's name, that says a descriptor may be a connection.
const openSocket = "<socket>"

func (c *call) heredoc(r *syntax.Redirect) arg {
	if r.Hdoc == nil {
		return arg{}
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return arg{s: r.Hdoc.Lit()}
	}
	// It expands as in double quotes, but keeps the backslash before a quote.
	parts := slices.Clone(r.Hdoc.Parts)
	for i, p := range parts {
		if l, ok := p.(*syntax.Lit); ok {
			parts[i] = &syntax.Lit{Value: strings.NewReplacer(`\\`, `\\`, `\"`, `\\"`).Replace(l.Value)}
		}
	}
	return c.value(&syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: parts}}}, c.sc)
}
