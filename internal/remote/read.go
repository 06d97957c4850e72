package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"

	"belay/internal/plain"
)

// bundleFiles is how many files share a process, which costs far more than reading a small file does.
const bundleFiles = 32

// Read takes one round trip, and calls each in order.
func (s system) Read(ctx context.Context, paths []string, each func(int, io.Reader, error) error) error {
	if err := checkPaths(paths...); err != nil || len(paths) == 0 {
		return err
	}
	end := "END=" + rand.Text()
	var script strings.Builder
	for group := range slices.Chunk(paths, bundleFiles) {
		script.WriteString(plain.Quote(slices.Concat([]string{"_send_many", end}, group)...) + "\n")
	}
	re := s.host.stream(ctx, request{script: script.String(), sudo: s.sudo})
	defer re.stop()
	for first := 0; first < len(paths); first += bundleFiles {
		n := min(bundleFiles, len(paths)-first)
		bundle, err := re.bundle(end, n)
		for i := 0; i < n && err == nil; i++ {
			if bundle != nil {
				err = each(first+i, bytes.NewReader(bundle[i]), nil)
			} else {
				err = re.file(func(r io.Reader, err error) error { return each(first+i, r, err) })
			}
		}
		if err != nil {
			return err
		}
	}
	return re.finish()
}

// bundle returns the contents of n files, or nil if they follow one by one.
func (re *reply) bundle(end string, n int) ([][]byte, error) {
	data, _ := io.ReadAll(io.LimitReader(re, maxAnswer))
	if err := re.skip(); err != nil || re.reason != "" {
		return nil, err
	}
	parts := bytes.Split(data, []byte(end+"\x00"))
	if len(parts) != n+1 || len(parts[n]) > 0 {
		return nil, fmt.Errorf("%d files were asked for, and %d came", n, len(parts)-1)
	}
	return parts, nil
}

func (re *reply) file(take func(io.Reader, error) error) error {
	err := re.wait()
	if err != nil {
		return err
	}
	if failure := re.failure(); failure != nil {
		err = take(nil, failure)
	} else {
		err = take(re, nil)
	}
	if err != nil {
		return err
	}
	return re.skip()
}
