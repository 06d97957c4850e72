package route

import (
	"slices"
	"strings"
)

// verbsOf lists the English verbs that are sub-commands, for the tools that
// people most often name at the start of a sentence.
func verbsOf(tool string) string {
	switch tool {
	case "git":
		return `add annotate apply archive bundle checkout clean clone commit describe diff fetch help init log merge pull push
			reset restore revert send show stage stash switch tag replace repair prune flow`
	case "docker", "podman":
		return `attach build commit compose create debug diff export help import init inspect kill load login logout pause
			pull push rename restart run save scan search start stop tag unpause update wait trust play generate mount`
	}
	return ""
}

// subcommand notices "git undo last commit". An alias such as "git undo" is too short to count.
func (e *evidence) subcommand(tool string, operands []token, st style) style {
	verbs := verbsOf(tool)
	if verbs == "" || len(operands) < 3 {
		return st
	}
	word := operands[0].text
	if lexicon()[word]&(verb|noun) != verb || slices.Contains(strings.Fields(verbs), word) || all(operands[1:], usualName) {
		return st
	}
	e.forTask.add(1, "%s is not a sub-command", word)
	return afterVerb
}
