package fleet

import (
	"io"
	"sync"
)

// An input gives every host all of one stream. It reads only as far as a host asks, since the stream may never end.
type input struct {
	source  io.Reader
	filling sync.Mutex // held while waiting for the source, so that what has come stays readable

	mu   sync.Mutex
	data []byte
	err  error
}

// reader returns nil if there is no source.
func (in *input) reader() io.Reader {
	if in.source == nil {
		return nil
	}
	return &inputReader{input: in}
}

type inputReader struct {
	*input
	offset int
}

func (r *inputReader) Read(p []byte) (int, error) {
	if n, err := r.known(p); n > 0 || err != nil {
		return n, err
	}
	r.filling.Lock()
	defer r.filling.Unlock()
	if n, err := r.known(p); n > 0 || err != nil {
		return n, err
	}
	n, err := r.source.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.data, r.err, r.offset = append(r.data, p[:n]...), err, r.offset+n
	return n, err
}

func (r *inputReader) known(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.offset == len(r.data) {
		return 0, r.err
	}
	n := copy(p, r.data[r.offset:])
	r.offset += n
	return n, nil
}
