package tool

import (
	"fmt"
	"strings"

	"belay/internal/plain"
)

// A search is what grep_text looks for, and where.
type search struct {
	pattern, glob, root string
	fold                bool
}

// Output is bounded on the host. There is room for more than is shown, since some is dropped and some masked.
const (
	searchLines = 5 * maxMatches
	searchWidth = 3000
)

// script uses ripgrep, which looks in ignored files only if the others have no match, or else find and grep.
// Neither follows a link.
func (s search) script() script {
	rg := []string{"rg", "--no-config", "--color=never", "--no-heading", "-Hn", "--hidden"}
	find := []string{"find", s.root, "(", "-name", ".git", "-o", "-name", "node_modules", ")", "!", "-path", s.root, "-prune", "-o", "-type", "f"}
	grep := []string{"grep", "-HnIE"}
	if s.fold {
		rg, grep = append(rg, "-i"), append(grep, "-i")
	}
	if s.glob != "" {
		rg, find = append(rg, "-g", "**/"+s.glob), append(find, findGlob(s.glob)...)
	}
	rg = append(rg, "-g", "!.git", "-g", "!node_modules", "-e", s.pattern)
	find = append(append(append(find, "-exec"), grep...), "-e", extended(s.pattern), "{}", "+")
	ripgrep, root := plain.Quote(rg...), plain.Quote(s.root)
	return script{
		posix: fmt.Sprintf(`{ if command -v rg >/dev/null; then %s %s; [ $? = 1 ] && %s --no-ignore %s; else %s; fi; } 2>&1 | head -n %d | cut -b 1-%d`,
			ripgrep, root, ripgrep, root, plain.Quote(find...), searchLines, searchWidth),
		powershell: s.powershell(),
	}
}

// findGlob writes a glob for find, which knows neither "**" nor "{a,b}".
func findGlob(glob string) []string {
	glob = strings.ReplaceAll(glob, "**/", "*")
	before, rest, _ := strings.Cut(glob, "{")
	choices, after, closed := strings.Cut(rest, "}")
	if !closed {
		before, choices = glob, ""
	}
	var words []string
	for choice := range strings.SplitSeq(choices, ",") {
		if name := before + choice + after; strings.Contains(name, "/") {
			words = append(words, "-o", "-path", "*/"+name)
		} else {
			words = append(words, "-o", "-name", name)
		}
	}
	words[0] = "("
	return append(words, ")")
}

// extended rewrites the Perl forms that models use as a POSIX extended expression.
func extended(pattern string) string {
	classes := map[byte]string{'d': "0-9", 's': "[:space:]", 'w': "[:alnum:]_", 't': "\t"}
	var b strings.Builder
	inSet, repeated := false, false
	for i := 0; i < len(pattern); i++ {
		ch, wasRepeated := pattern[i], repeated
		repeated = false
		switch rest := pattern[i:]; {
		case ch == '\\' && len(rest) > 1:
			i++
			class, lower := classes[rest[1]|0x20], rest[1] >= 'a'
			switch {
			case inSet && class != "" && lower:
				b.WriteString(class)
			case inSet && rest[1] == '-':
				b.WriteString("---") // a range of one, since a backslash means nothing in a set
			case inSet:
				b.WriteByte(rest[1])
			case class != "" && lower:
				b.WriteString("[" + class + "]")
			case class != "":
				b.WriteString("[^" + class + "]")
			default:
				b.WriteString(rest[:2])
			}
		case inSet && strings.HasPrefix(rest, "[:") && strings.Contains(rest, ":]"):
			end := strings.Index(rest, ":]") + 2
			b.WriteString(rest[:end])
			i += end - 1
		case !inSet && strings.HasPrefix(rest, "(?:"):
			b.WriteByte('(')
			i += 2
		case !inSet && ch == '?' && wasRepeated: // lazy or greedy, the same lines match
		default:
			inSet = ch == '[' || inSet && ch != ']'
			repeated = !inSet && strings.IndexByte("*+?}", ch) >= 0
			b.WriteByte(ch)
		}
	}
	return b.String()
}

func (s search) powershell() string {
	filter, exact := "*", " -CaseSensitive"
	if s.glob != "" {
		filter = s.glob
	}
	if s.fold {
		exact = ""
	}
	return fmt.Sprintf(`$root = %s; $(if (Test-Path -LiteralPath $root -PathType Leaf) { Get-Item -LiteralPath $root -Force } else {`+
		` Get-ChildItem -LiteralPath $root -Recurse -File -Force -Filter %s -ErrorAction SilentlyContinue |`+
		` Where-Object { -not $_.LinkType -and $_.FullName.Substring($root.Length) -notmatch '[\\/](\.git|node_modules)[\\/]' } }) |`+
		` Select-String -Pattern %s%s | Select-Object -First %d | ForEach-Object { $_.Path.Replace('\', '/') + ':' + $_.LineNumber + ':' + $_.Line }`,
		quotePowerShell(s.root), quotePowerShell(filter), quotePowerShell(s.pattern), exact, searchLines)
}
