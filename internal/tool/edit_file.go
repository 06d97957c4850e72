package tool

import (
	"context"

	"belay/internal/edit"
	"belay/internal/gate"
)

func editFile() spec {
	return spec{
		name: "edit_file", about: "Replace old with new in a file. old must match exactly, and just once unless all is true.",
		params: []param{
			pathParam(true),
			{name: "old", kind: text, required: true, also: "old_string old_str old_text search find"},
			{name: "new", kind: text, required: true, also: "new_string new_str new_text replace replacement"},
			{name: "all", kind: flag, also: "replace_all"},
		},
		plan: func(ctx context.Context, c call) (gate.Action, error) {
			old, replacement := c.text("old"), c.text("new")
			return c.changing(ctx, rewrite{
				given: replacement, creates: old == "",
				apply: func(text string, reveal func(string) string) (string, error) {
					if text == "" && old == "" {
						return replacement, nil
					}
					return edit.Replace(text, reveal(old), reveal(replacement), c.flag("all"))
				},
			})
		},
	}
}
