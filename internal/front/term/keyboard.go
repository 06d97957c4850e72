package term

import (
	"context"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"belay/internal/pending"
)

// A keyboard sends keys to the seat, except while a question has grabbed them.
type keyboard struct {
	seat    typist
	in      *os.File
	grabbed atomic.Pointer[grab]
	reading atomic.Bool // keys are on their way from the terminal to whoever has them
	ended   atomic.Bool
}

// typist is the part of a Seat that takes keys.
type typist interface {
	Keys(typed []byte)
	DropTypeAhead() time.Time
}

type grab struct {
	keys     chan []byte
	released chan struct{}
}

func (k *keyboard) read() {
	defer k.ended.Store(true)
	buffer := make([]byte, 4096)
	for {
		k.reading.Store(pending.Input(k.in, pending.Forever))
		n, err := k.in.Read(buffer)
		if err != nil {
			return
		}
		k.deliver(slices.Clone(buffer[:n]))
		k.reading.Store(false)
	}
}

func (k *keyboard) deliver(typed []byte) {
	if g := k.grabbed.Load(); g != nil {
		select {
		case g.keys <- typed:
			return
		case <-g.released:
		}
	}
	k.seat.Keys(typed)
}

func (k *keyboard) Grab() (time.Time, error) {
	// On a busy machine, a key that was typed before the question may not have been read yet.
	tick := time.NewTicker(time.Millisecond)
	defer tick.Stop()
	for (pending.Input(k.in, 0) || k.reading.Load()) && !k.ended.Load() {
		<-tick.C
	}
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
