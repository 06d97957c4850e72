package files

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

type local struct{}

// Local is this machine, with this process's rights.
func Local() System { return local{} }

// workers bounds parallel work; each worker holds buffers of its own.
func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

func (local) Read(ctx context.Context, paths []string, each func(int, io.Reader, error) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(workers(), len(paths)) {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(paths) {
					return nil
				}
				f, err := openRegular(paths[i])
				if err != nil {
					err = each(i, nil, err)
				} else {
					err = each(i, f, nil)
					f.Close()
				}
				if err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
