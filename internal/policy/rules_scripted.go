package policy

import (
	"slices"
	"strings"
)

func scriptedRules() []rule {
	return []rule{
		{names: "find", does: find, examples: examples{
			"find / -name '*.c' -o -name -delete": Read, `find . -exec grep -l x {} \;`: Read, "find $DIR -type f": Read, "find . -name '*.o' -delete": Contained, "find . -delete": Contained,
			"find . -type f -exec chmod 644 {} +": Contained, "find . -fprint out": Contained, `find /etc -name x -exec cp {} . \;`: Contained, `find . -exec sh -c 'wc -l "$1"' _ {} \;`: Read,
			"find ~ -name '*.o' -delete": Escapes, "find -L . -delete": Escapes, `find . -exec mv {} /tmp \;`: Escapes, `find . -execdir touch ../x \;`: Escapes, "find . $(cat f)": confined,
			`find . -exec {} \;`: Escapes, "find / -delete": Catastrophic, "find ~ -type f -exec rm {} +": Catastrophic,
			"find ~/* -delete": Catastrophic, "find -L / -delete": Catastrophic, "find ~ ! -type l -delete": Catastrophic, "find ~ -xtype l -delete": Escapes, "find / -type s -exec rm -rf {} +": Escapes, "find ~ -type f -exec gzip {} +": Escapes, "find ~ -depth -exec rmdir {} +": Escapes,
		}},
		{names: "sed", valued: "-e --expression -f --file -i? -I? --line-length", does: sed, examples: examples{
			"sed -n '1,5p;/w x/d' f": Read, "sed 's/[/]/w/;y/ab/we/' f": Read, `sed "s/$a/b/" f`: Read, "sed '1a w x' f": Read, "sed -i.bak s/a/b/ f": Contained, "sed -ni p f": Contained, "sed 's/a/b/w out' f": Contained,
			"sed --in-pl s/a/b/ /etc/f": Escapes, "sed -n 'w /tmp/x' f": Escapes, "sed 1e\\ id f": confined, "sed s/a/b/e f": confined, "sed -f x.sed f": confined, `sed "s/a/$(cat b)/" f`: confined,
			"sed ':a;w /tmp/x' f": Escapes, "sed -i'/tmp/*' p f": Escapes,
		}},
		{names: "awk gawk mawk nawk", valued: "-F -v -f -e -i --field-separator --assign --file --source --include", inOrder: true, does: awk, examples: examples{
			"awk '$3 > 5 {print $1}' f": Read, `awk -F'|' '/a|b/ || NR>1 {print ">", ($1>2)}' f`: Read, `awk '{print $1 / 2; if (a > b) x++}'`: Read, `awk '{print > "out"}' f`: Contained,
			`awk '{print > "/tmp/x"}'`: Escapes, `awk '{print > $1}'`: confined, `awk '{system("x")}'`: confined, `awk '{print | "sh"}'`: confined, `awk '{"id" | getline x}'`: confined,
			"awk '{filesystem = $1}'": Read, `awk '{x = 1e1system("x")}'`: confined, "awk -f x.awk": confined, "gawk -i inplace 1 f": Contained, "awk '{print $1,\n$2 > x}'": confined, `awk 'BEGIN{system("rm -rf /")}'`: Catastrophic, `awk '{a = b++ / 2; system("x"); c = 1 / 2}'`: confined,
		}},
	}
}

func sed(c *call) {
	c.checkOptions()
	suffix, _ := c.last("-i -I --in-place")
	files := c.operands
	// BSD's -i always takes a word.
	if bsd := c.OS != "linux" && c.OS != "" && c.name == "sed"; c.has("-i -I") && suffix.s == "" && len(files) > 0 && (files[0].s == "" || bsd && like(files[0].s, ".* ~")) {
		suffix, files = files[0], files[1:]
	} else if bsd && c.has("-i -I") && suffix.s == "" {
		c.found(Verdict{Hidden: true, HiddenOutside: true})
	}
	scripts := c.values("-e --expression")
	if len(scripts) == 0 && !c.has("-f --file") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	script := sedScript{rest: strings.Join(texts(scripts), "\n")}
	if !script.scan() || !c.only("-n -e -E -r -i -I -s -u -z -l --quiet --silent --expression --regexp-extended --in-pl* --null-data --separate --unbuffered --posix --debug --sandbox --follow-symlinks --line-length") ||
		slices.ContainsFunc(scripts, func(a arg) bool { return strings.ContainsAny(a.s, markData+markBelow+markLoose) }) {
		c.hidden("has a script that may run a command or write a file")
	}
	for _, name := range script.reads {
		c.read(arg{s: name})
	}
	for _, name := range script.writes {
		c.write(arg{s: name}, content)
	}
	switch {
	case c.has("-i -I --in-place") && c.has("--follow-symlinks"):
		c.rewrites(files, suffix.s, content)
	case c.has("-i -I --in-place"):
		c.rewrites(files, suffix.s, fills)
	default:
		for _, a := range files {
			c.read(a)
		}
	}
}

// A sedScript is read just far enough to find the files that it names.
type sedScript struct {
	rest          string
	reads, writes []string
}

func (s *sedScript) skip(chars string) { s.rest = strings.TrimLeft(s.rest, chars) }

func (s *sedScript) line() string {
	line, rest, _ := strings.Cut(s.rest, "\n")
	s.rest = rest
	return strings.TrimLeft(line, " \t")
}

// scan reports whether the script is understood and runs no command.
func (s *sedScript) scan() bool {
	for s.skip("; \t\n"); s.rest != ""; s.skip("; \t\n") {
		if !s.addresses() || s.rest == "" {
			return false
		}
		command := s.rest[0]
		switch s.rest = s.rest[1:]; command {
		case '{', '}', '=', 'd', 'D', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z', 'F':
		case 'q', 'Q', 'l':
			s.skip(" 0123456789")
		case '#':
			s.line()
		case ':', 'b', 't', 'T':
			s.skip(" \t")
			s.rest = s.rest[strings.IndexAny(s.rest+"\n", "; \t\n}"):]
		case 'a', 'i', 'c':
			for line := s.line(); (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 && s.rest != ""; {
				line = s.line()
			}
		case 'r', 'R':
			s.reads = append(s.reads, s.line())
		case 'w', 'W':
			s.writes = append(s.writes, s.line())
		case 's', 'y':
			if s.rest == "" {
				return false
			}
			delimiter := s.rest[0]
			if s.rest = s.rest[1:]; !s.until(delimiter, command == 's') || !s.until(delimiter, false) {
				return false
			}
			s.skip("gpiImM0123456789 " + markUsers + markName) // a w or an e that follows is read as the command
		default:
			return false
		}
	}
	return true
}

func (s *sedScript) addresses() bool {
	for {
		s.skip("0123456789$,~+! \t" + markUsers + markName)
		if s.rest == "" || s.rest[0] != '/' && s.rest[0] != '\\' {
			return true
		}
		if s.rest = strings.TrimPrefix(s.rest, `\`); s.rest == "" {
			return false
		}
		delimiter := s.rest[0]
		if s.rest = s.rest[1:]; !s.until(delimiter, true) {
			return false
		}
		s.skip("IM")
	}
}

// until passes the next delimiter that is not escaped or, in a regular expression, in brackets.
func (s *sedScript) until(delimiter byte, regexp bool) bool {
	for i := 0; i < len(s.rest) && delimiter < 0x80; i++ {
		switch b := s.rest[i]; {
		case b == delimiter:
			s.rest = s.rest[i+1:]
			return true
		case b == '\\':
			i++
		case b == '\n':
			return false
		case b == '[' && regexp:
			if i = bracketEnd(s.rest, i); i < 0 {
				return false
			}
		}
	}
	return false
}

// bracketEnd is the index of the ] that closes the bracket expression opened at i, or -1.
func bracketEnd(s string, i int) int {
	i++
	if strings.HasPrefix(s[i:], "^") {
		i++
	}
	for first := i; i < len(s); i++ {
		switch {
		case s[i] == ']' && i > first:
			return i
		case s[i] == '[' && i+1 < len(s) && strings.IndexByte(":.=", s[i+1]) >= 0:
			end := strings.Index(s[i+2:], s[i+1:i+2]+"]")
			if end < 0 {
				return -1
			}
			i += end + 3
		}
	}
	return -1
}
