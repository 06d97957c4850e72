package remote

import (
	"context"

	"belay/internal/hint"
	"belay/internal/host"
)

// Probes keep what probing a target has found. A stamp changes when the machine behind a name does.
type Probes interface {
	Probe(name, stamp string) (host.Info, bool)
	SaveProbe(name, stamp string, info host.Info) error
}

// Info probes the target, unless it has been probed before.
func (h *Host) Info(ctx context.Context) (host.Info, error) {
	h.mu.Lock()
	known := h.info
	h.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	info, err := h.probe(ctx)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.info = &info
	}
	return info, err
}

func (h *Host) probe(ctx context.Context) (host.Info, error) {
	cache := h.opts.Probes
	if cache != nil {
		if info, ok := cache.Probe(h.Name(), h.first.uname); ok {
			return info, nil
		}
	}
	// A login without a terminal may not have these on its PATH.
	const path = "PATH=$PATH:/sbin:/usr/sbin:/usr/local/bin:/opt/homebrew/bin\n"
	out, err := h.output(ctx, request{script: path + host.ProbeScript})
	if err != nil {
		return host.Info{}, err
	}
	info := host.ParseProbe(string(out))
	if cache != nil {
		if err := cache.SaveProbe(h.Name(), h.first.uname, info); err != nil {
			h.opts.Notify("what was learnt about " + h.Name() + " was not saved: " + hint.Text(err))
		}
	}
	return info, nil
}
