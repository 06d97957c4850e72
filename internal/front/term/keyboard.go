package term

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"belay/internal/seat"
)

// A keyboard sends keys to the seat, except while a question has grabbed them.
type keyboard struct {
	seat    *seat.Seat
	grabbed atomic.Pointer[grab]
}

type grab struct {
	keys     chan []byte
	released chan struct{}
}

func (k *keyboard) read(in io.Reader) {
	buffer := make([]byte, 4096)
	for {
		n, err := in.Read(buffer)
		if err != nil {
			return
		}
		typed := slices.Clone(buffer[:n])
		if g := k.grabbed.Load(); g != nil {
			select {
			case g.keys <- typed:
				continue
			case <-g.released:
			}
		}
		k.seat.Keys(typed)
	}
}

func (k *keyboard) Grab() (time.Time, error) {
	k.grabbed.Store(&grab{make(chan []byte), make(chan struct{})})
	return k.seat.DropTypeAhead(), nil
}

func (k *keyboard) Next(ctx context.Context) ([]byte, error) {
	select {
	case typed := <-k.grabbed.Load().keys:
		return typed, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (k *keyboard) Release() { close(k.grabbed.Swap(nil).released) }
