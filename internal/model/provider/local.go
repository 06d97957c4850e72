package provider

import (
	"context"
	"errors"

	"belay/internal/model/catalog"
)

func (o Options) localReady() bool { return false }

func localEntries() []catalog.Entry { return nil }

func (o Options) openLocal(context.Context, choice) (*backend, error) {
	return nil, errors.New("the local model is not available in this build")
}
