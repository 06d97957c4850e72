package knowledge

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"belay/internal/host"
	"belay/internal/textfile"
)

// maxFile is the size past which a file is no longer notes for an agent.
const maxFile = 256 << 10

// A source is a tree that knowledge is read from.
type source struct {
	fs   host.FS
	root string
	own  bool // the user's, so its links may lead anywhere
}

func (s source) read(ctx context.Context, file string) (string, error) {
	if err := s.checkLinks(ctx, file); err != nil {
		return "", err
	}
	r, err := s.fs.Open(ctx, file, 0)
	if err != nil {
		return "", err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", errors.New("it is larger than 256 KiB")
	}
	text, err := textfile.Decode(data)
	return strings.TrimSpace(text), err
}

func (s source) checkLinks(ctx context.Context, file string) error {
	if s.own {
		return nil
	}
	target, err := s.fs.Resolve(ctx, file)
	if err != nil || target == file {
		return err
	}
	root, err := s.fs.Resolve(ctx, s.root)
	if err != nil {
		return err
	}
	if !host.Within(target, root) || !strings.EqualFold(path.Ext(target), ".md") {
		return errors.New("it links to something other than a Markdown file in the project")
	}
	return nil
}
