package coach

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"belay/internal/model"
)

const rules = `Your only tool is the shell. To use it, reply with a bash code block, which runs in the current directory.
When the task is done, reply with "Answer:" and what you found or did.`

// directory is a line of the task's context that a small model would use in place of the task's own paths.
var directory = regexp.MustCompile(`(?s)^(<context>\n.*?)directory: [^\n]*\n`)

// turns rewrites a repaired history as the plain, alternating turns that a chat template takes.
func turns(history []model.Message, shell string) []model.Message {
	var out []model.Message
	for _, m := range history {
		switch m.Role {
		case model.Result:
			m = model.PlainResult(m)
		case model.User:
			m.Text = directory.ReplaceAllString(m.Text, "$1")
		default:
			m = model.Message{Role: m.Role, Text: written(m, shell)}
		}
		out = model.Alternate(out, m)
	}
	return out
}

// written is a reply as the grammar would have it. Another model may have made it, with other tools.
func written(m model.Message, shell string) string {
	if len(m.Calls) == 0 {
		return answerLabel + m.Text
	}
	var lines []string
	for _, c := range m.Calls {
		var args struct{ Command string }
		if c.Name != shell || json.Unmarshal(c.Args, &args) != nil {
			args.Command = "# " + c.Name + " " + string(c.Args)
		}
		lines = append(lines, args.Command)
	}
	return opening + strings.Join(lines, "\n") + closing
}

// examples teach more than rules do. They show the results of belay's own shell tool, so no other gets them.
func examples(shell string) []model.Message {
	if shell != "run_command" {
		return nil
	}
	task := func(text, answer string, steps ...[]model.Message) []model.Message {
		return slices.Concat([]model.Message{{Role: model.User, Text: text}}, slices.Concat(steps...), []model.Message{{Role: model.Assistant, Text: answer}})
	}
	step := func(command, output, code string) []model.Message {
		return []model.Message{
			{Role: model.Assistant, Calls: []model.Call{call("", shell, command)}},
			{Role: model.Result, Text: output + "exit_code: " + code},
		}
	}
	return slices.Concat(
		task("how many lines does example.txt have?", "example.txt has 12 lines.",
			step("wc -l example.txt", "12 example.txt\n", "0")),
		// It copies the options of sort, and -h is right for plain numbers and for sizes with units.
		task("which processes use the most memory?", "java uses the most memory (812 MB), then node (96 MB).",
			step("ps -eo rss=,comm= | sort -rh | head -3", "831488 java\n98304 node\n2048 bash\n", "0")),
		task("move the text files into a folder called old", "The text files are now in old.",
			step("mv *.txt old/", "mv: target 'old/' is not a directory\n", "1"),
			step("mkdir -p old && mv *.txt old/", "", "0")),
		task("replace colour with color in notes.md", "I replaced colour with color in notes.md.",
			step("sed -i 's/colour/color/g' notes.md", "", "0")),
	)
}
