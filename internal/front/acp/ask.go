package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/event"
	"belay/internal/plain"
	"belay/internal/service"
)

// Approve asks the editor for permission.
func (t *thread) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	t.showing.Lock()
	id := t.announce(p.Action)
	t.showing.Unlock()
	options := []sdk.PermissionOption{{OptionId: sdk.PermissionOptionId(event.Run), Name: "Run", Kind: sdk.PermissionOptionKindAllowOnce}}
	if p.Rule != "" {
		options = append(options, sdk.PermissionOption{
			OptionId: sdk.PermissionOptionId(event.Allow), Name: "Allow " + plain.Line(p.Rule) + " until belay exits", Kind: sdk.PermissionOptionKindAllowAlways,
		})
	}
	options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(event.Reject), Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce})
	a := p.Action
	p.Action.Diff = "" // the preview has it
	choice, err := t.choose(ctx, id, a, t.app.Masker.Mask(service.Question(p)), options)
	return event.Verdict{Choice: event.Choice(choice)}, err
}

// Ask puts a choice about the action that is running, such as whether to wait for it. The
// protocol has no place for any other question.
func (t *thread) Ask(ctx context.Context, q event.Question) (string, error) {
	t.showing.Lock()
	id, running := t.view.call, t.view.running
	t.showing.Unlock()
	if running == nil || len(q.Options) == 0 {
		return "", event.ErrNobody
	}
	var options []sdk.PermissionOption
	for _, o := range q.Options {
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(o.ID), Name: plain.Line(o.Label), Kind: sdk.PermissionOptionKindAllowOnce})
	}
	options[len(options)-1].Kind = sdk.PermissionOptionKindRejectOnce
	return t.choose(ctx, id, *running, q.Text, options)
}

// choose returns one of the options, and never anything else that the editor may send.
func (t *thread) choose(ctx context.Context, id sdk.ToolCallId, a event.Action, question string, options []sdk.PermissionOption) (string, error) {
	answer, err := t.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: t.id, Options: options, ToolCall: sdk.ToolCallUpdate{
		ToolCallId: id, Title: sdk.PatchSet(t.title(a)), Kind: sdk.PatchSet(kindOf(a.Tool)), Content: sdk.PatchSet(append(t.preview(a), verbatim(question))),
	}})
	selected := answer.Outcome.Selected
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", event.ErrNobody
	case selected == nil:
		return "", context.Canceled
	case !slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == selected.OptionId }):
		return string(options[len(options)-1].OptionId), nil
	}
	return string(selected.OptionId), nil
}
