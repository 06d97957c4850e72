package policy

import (
	"cmp"
	"slices"
	"strings"
)

func xargs(c *call) {
	if slices.ContainsFunc(c.opts, func(o option) bool { return o.value.split }) || c.has("--process-slot-var") {
		c.hidden("takes options that the text does not show")
	}
	text := c.in.value()
	if !c.has("-a --arg-file") && c.has("-0 --null") {
		defer runsOnRecords(c)
	}
	for _, list := range c.values("-a --arg-file") {
		c.read(list)
		text = markData
	}
	// Names that are cut at anything but NUL may come apart.
	if !c.has("-0 --null") {
		text = strings.ReplaceAll(text, markBelow, markLoose)
	}
	if delimiter, ok := c.last("-d --delimiter"); ok && !among(delimiter.s, `\n \0`) && delimiter.s != "\n" || c.has("-0 --null") && !strings.ContainsAny(text, markBelow+markLoose) {
		text = markData
	}
	argv, items := c.operands, fields(text)
	if c.has("-0 --null -d --delimiter") && text != markData {
		items = nil
		for line := range strings.SplitSeq(text, "\n") {
			items = append(items, arg{s: line, split: strings.Contains(line, markData)})
		}
	}
	for i := range items {
		items[i].download = c.in.download
	}
	if len(argv) == 0 {
		c.prints(strings.Join(texts(items), " ") + "\n")
		return
	}
	placeholder := xargsPlaceholder(c)
	if placeholder == "" && !c.has("-n --max-args -L -l --max-lines -s") || len(items) == 0 {
		c.wrap(slices.Concat(argv, withMore(items)), c.sc, stream{})
		c.out.known = false
		return
	}
	if placeholder != "" && len(items) != strings.Count(text, "\n")+1 { // each line is one item
		items = []arg{{s: markData, download: c.in.download}}
	}
	if n, _ := c.last("-n --max-args"); placeholder == "" && n.s != "1" && len(items) > 1 || len(items) > maxTurns {
		c.triesEach(argv, placeholder, items)
		items = []arg{{s: markData, split: true, download: c.in.download}}
	}
	for _, item := range items {
		c.repeatedly(func() {
			if placeholder == "" {
				c.wrap(slices.Concat(argv, withMore([]arg{item})), c.sc, stream{})
			} else {
				c.wrap(substituted(argv, placeholder, item), c.sc, stream{})
			}
		})
	}
	c.out.known = false
}

func xargsPlaceholder(c *call) string {
	placeholder := ""
	for _, o := range c.opts {
		if o.is("-I -i -J --replace") {
			placeholder = cmp.Or(o.value.s, "{}")
		}
	}
	return placeholder
}

// runsOnRecords looks for a disaster in what xargs -0 seems to be given.
func runsOnRecords(c *call) {
	records := c.in.records
	if records == "" && c.in.known && !strings.Contains(c.in.text, "\n") {
		records = c.in.text
	}
	c.triesEach(c.operands, xargsPlaceholder(c), lines(records))
}

func lines(text string) []arg {
	var out []arg
	for line := range strings.Lines(text) {
		out = append(out, arg{s: strings.TrimSuffix(line, "\n")})
	}
	return out
}

// triesEach judges a command with each of the items. It adds to a verdict that already allows for any item.
func (c *call) triesEach(argv []arg, placeholder string, items []arg) {
	out := c.out
	for _, item := range items[:min(len(items), maxTurns)] {
		if placeholder != "" {
			c.wrap(substituted(argv, placeholder, item), c.sc, stream{})
		} else if len(argv) > 0 {
			c.wrap(append(slices.Clip(argv), item), c.sc, stream{})
		}
	}
	c.out = out
}

// parallel is unknown whatever it is given; its plain forms are searched for disasters.
func parallel(c *call) {
	runsCode(c)
	c.found(untold("parallel builds commands from data"))
	argv, items, placeholder := c.operands, lines(c.in.value()), ""
	if at := slices.Index(texts(argv), ":::"); at >= 0 {
		argv, items = argv[:at], argv[at+1:]
	}
	if strings.Contains(spoken(argv).s, "{") {
		placeholder = "{}"
	}
	if !c.has("--dry-run --dryrun") {
		c.triesEach(argv, placeholder, items)
	}
}

// withMore doubles a last word that stands for any number of names, since the last operand of cp or uniq is an output.
func withMore(items []arg) []arg {
	if n := len(items); n > 0 && !items[n-1].known() {
		return append(slices.Clip(items), items[n-1])
	}
	return items
}

func substituted(argv []arg, placeholder string, item arg) []arg {
	out := slices.Clone(argv)
	for i, a := range out {
		if n := strings.Count(a.s, placeholder); n*len(item.s) > maxBytes {
			out[i] = arg{s: markData}
		} else if n > 0 {
			out[i] = arg{s: strings.ReplaceAll(a.vague().s, placeholder, item.s), download: a.download || item.download, split: a.split, spare: item.spare}
		}
	}
	return out
}
