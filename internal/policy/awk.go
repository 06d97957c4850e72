package policy

import (
	"slices"
	"strings"
)

func awk(c *call) {
	c.checkOptions()
	programs, files := c.values("-e --source"), c.operands
	if len(programs) == 0 && !c.has("-f --file") && len(files) > 0 {
		programs, files = files[:1], files[1:]
	}
	library, _ := c.last("-i --include")
	inPlace := library.s == "inplace" && len(c.values("-i --include")) == 1
	program := strings.Join(texts(programs), "\n")
	outputs, understood := scanAwk(program)
	if !understood || program == markUsers || strings.ContainsAny(program, markData+markBelow+markLoose) || c.has("-i --include") && !inPlace ||
		!c.only("-F -v -e -i -b -M --field-separator --assign --source --include --posix --re-interval --traditional --sandbox --csv") ||
		strings.Contains(program, "ARGV") && inPlace {
		c.hidden("has a program that may run a command or write a file")
		c.inlineCode(arg{s: program})
	}
	for _, name := range outputs {
		c.write(arg{s: name}, content)
	}
	for _, a := range files {
		if c.read(a); strings.HasPrefix(a.s, "/inet") {
			c.beyond("uses the network")
		}
	}
	if inPlace {
		c.rewrites(files, "", fills)
		if slices.ContainsFunc(c.args, func(a arg) bool { return like(strings.ToLower(a.s), "*suffix*") }) {
			c.found(untold("its backups may land anywhere"))
		}
	}
}

// scanAwk finds the files that a program prints to. It is understood if it can do nothing else but read.
func scanAwk(p string) (outputs []string, understood bool) {
	printing := -1    // the depth of parentheses at which a print statement began
	var opened []bool // for each open parenthesis, whether it is that of a condition
	value := false    // the last token ended a value, so a slash divides
	last := ""
	for i := 0; i < len(p); i++ {
		b, token, ends := p[i], p[i:i+1], false
		switch {
		case b == ' ' || b == '\t':
			continue
		case b == '\\':
			i++
			continue
		case b == '#':
			i += strings.IndexByte(p[i:]+"\n", '\n') - 1
			continue
		case b == '"' || b == '/' && !value:
			end := awkLiteralEnd(p, i)
			if end < 0 || strings.HasPrefix(p[i:], `"/inet`) {
				return nil, false
			}
			i, ends = end, true
		case isWordByte(b):
			start := i
			for i+1 < len(p) && isWordByte(p[i+1]) && (b > '9' || p[i+1] <= '9') {
				i++
			}
			token = p[start : i+1]
			if strings.HasSuffix(token, "system") && (token == "system" || like(strings.TrimLeft(p[i+1:], " \t\r\n"), `(* \*`)) {
				return nil, false
			}
			if token == "print" || token == "printf" {
				printing = len(opened)
			}
			ends = !among(token, "print printf return else do in case exit")
			if among(token, "length getline") && strings.HasPrefix(strings.TrimLeft(p[i+1:], " \t"), "/") {
				return nil, false // awks differ on this slash
			}
		case strings.HasPrefix(p[i:], "||"), strings.HasPrefix(p[i:], "&&"):
			i++
			token = ","
		case strings.HasPrefix(p[i:], "++"), strings.HasPrefix(p[i:], "--"):
			i++
			ends = value
		case b == '|' || b == '@':
			return nil, false
		case b == '(':
			opened = append(opened, among(last, "if while for"))
		case b == ')' && len(opened) > 0:
			ends, opened = !opened[len(opened)-1], opened[:len(opened)-1]
			if !ends && strings.HasPrefix(strings.TrimLeft(p[i+1:], " \t"), "/") {
				return nil, false
			}
		case b == ']':
			ends = true
		case b == '>' && printing >= len(opened):
			target := strings.TrimLeft(p[i+1:], "> \t")
			name, rest, closed := strings.Cut(strings.TrimPrefix(target, `"`), `"`)
			if rest = strings.TrimLeft(rest, " \t"); !strings.HasPrefix(target, `"`) || !closed || strings.Contains(name, `\`) || rest != "" && !strings.ContainsAny(rest[:1], ";}\n") {
				return nil, false
			}
			outputs, printing = append(outputs, name), -1
		case b == '\n' && among(last, ", ? :"):
			continue
		case b == ';' || b == '}' || b == '\n' && printing >= len(opened):
			printing = -1
		}
		value, last = ends, token
	}
	return outputs, true
}

func isWordByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b <= markLoose[0]
}

// awkLiteralEnd is the index of the character that closes the string or regular expression opened at i, or -1.
func awkLiteralEnd(p string, i int) int {
	for k := i + 1; k < len(p) && p[k] != '\n'; k++ {
		switch {
		case p[k] == p[i]:
			return k
		case p[k] == '\\':
			k++
		case p[k] == '[' && p[i] == '/':
			// Awks differ on a slash in brackets, which matters only if something could hide behind it.
			end := bracketEnd(p, k)
			if end < 0 || strings.ContainsAny(p[k:end], `/\`) && (strings.ContainsAny(p[end:], "|>@") || strings.Contains(p, "system")) && strings.Contains(p[k:], "/") && strings.Count(p[k:end], "/") > strings.Count(p[k:end], `\/`) {
				return -1
			}
			if !strings.Contains(p[k:end], `\`) {
				k = end
			}
		}
	}
	return -1
}
