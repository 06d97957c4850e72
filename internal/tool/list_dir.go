package tool

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"belay/internal/gate"
	"belay/internal/host"
	"belay/internal/plain"
)

const maxEntries = 500

func listDir() spec {
	return spec{
		name: "list_dir", about: "List a directory, with sizes.", onlyLooks: true,
		params: []param{pathParam(false)},
		plan:   func(ctx context.Context, c call) (gate.Action, error) { return c.reading(ctx, c.listing) },
	}
}

func (c call) listing(ctx context.Context, p place) (string, error) {
	e, err := c.host.FS().Stat(ctx, p.real)
	if err != nil {
		return "", err
	}
	if !e.Mode.IsDir() {
		return describeEntry(e), nil
	}
	entries, err := c.host.FS().ReadDir(ctx, p.real)
	if err != nil {
		return "", err
	}
	if len(entries) == 0 {
		return "[the directory is empty]", nil
	}
	var b strings.Builder
	for _, e := range entries[:min(len(entries), maxEntries)] {
		b.WriteString(describeEntry(e) + "\n")
	}
	if len(entries) > maxEntries {
		fmt.Fprintf(&b, "[truncated: %d more; use find to pick some out]", len(entries)-maxEntries)
	}
	return b.String(), nil
}

func describeEntry(e host.Entry) string {
	switch name := plain.Line(e.Name); {
	case e.Mode.IsDir():
		return name + "/"
	case e.Mode&fs.ModeSymlink != 0:
		return name + " -> " + plain.Line(e.Link)
	case !e.Mode.IsRegular():
		return name + "  (device, pipe or socket)"
	case e.Mode&0o111 != 0:
		return name + "  " + plain.Bytes(e.Size) + ", executable"
	default:
		return name + "  " + plain.Bytes(e.Size)
	}
}
