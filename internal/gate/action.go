// Package gate is the one door: every action, from any front end, on any host,
// is classified, asked about if need be, snapshotted, run and recorded here.
package gate

import (
	"context"

	"belay/internal/event"
)

// An Action is something that a tool wants done. It is either a Command, or a
// Do function with a declaration of all that it touches.
type Action struct {
	Tool    string // the tool's name, which rules can match
	Command string // shell text, which the gate judges and runs

	Title     string         // how Do is shown: "edit_file main.go", or a connector's tool and arguments
	Reads     []string       // absolute paths that Do reads
	Writes    []string       // absolute paths that Do writes
	Contents  []byte         // the text that Do adds to files, for the guardrails
	Diff      string         // a preview of the writes
	Edit      *event.Rewrite // the preview as whole texts
	Escapes   string         // an effect beyond files, such as "sends a request to example.com"
	Asks      string         // why it needs an approval, where what it touches does not show that
	Connector bool           // a call to an outside tool: irreversible, and --yes does not cover it
	// Do's text is capped and masked by the gate. Its error is a failed step, told to the model.
	Do func(ctx context.Context) (string, error)

	unconfined string // why a confined run failed, when this is the offer to run it again
}
