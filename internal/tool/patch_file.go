package tool

import (
	"context"

	"belay/internal/edit"
	"belay/internal/gate"
)

func patchFile() spec {
	return spec{
		name: "patch_file", about: "Apply a unified diff to one file, for several edits at once. Line numbers may be rough.",
		params: []param{pathParam(true), {name: "diff", kind: text, required: true, also: "patch unified_diff content"}},
		plan: func(ctx context.Context, c call) (gate.Action, error) {
			diff := c.text("diff")
			patch, err := edit.Parse(diff)
			if err != nil {
				return gate.Action{}, err
			}
			return c.changing(ctx, rewrite{
				given: diff, creates: patch.Creates || patch.OnlyAdds(),
				apply: func(text string, reveal func(string) string) (string, error) {
					patch, err := edit.Parse(reveal(diff))
					if err != nil {
						return "", err
					}
					return patch.Apply(text)
				},
			})
		},
	}
}
