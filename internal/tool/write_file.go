package tool

import (
	"context"

	"belay/internal/edit"
	"belay/internal/gate"
)

func writeFile() spec {
	return spec{
		name: "write_file", about: "Create a file and its directories, or replace all of one.",
		params: []param{pathParam(true), {name: "content", kind: text, required: true, also: "contents text data file_text"}},
		plan: func(ctx context.Context, c call) (gate.Action, error) {
			content := c.text("content")
			return c.changing(ctx, rewrite{
				given: content, creates: true, replaces: true,
				apply: func(text string, reveal func(string) string) (string, error) {
					if text == "" { // no line endings to keep, so the model's stand
						return content, nil
					}
					return reveal(edit.Normalize(content)), nil
				},
			})
		},
	}
}
