package agent

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/model"
)

// A Budget caps what may be spent, by one conversation or by several at once. A zero cap is none.
type Budget struct {
	USD    float64
	Tokens int

	mu    sync.Mutex
	spent event.Usage
}

// Spent is the usage so far.
func (b *Budget) Spent() event.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

func (b *Budget) add(reply model.Reply) {
	b.mu.Lock()
	defer b.mu.Unlock()
	count(&b.spent, reply)
}

var errBudget = errors.New("the budget ran out")

// minOutput is the shortest reply worth asking for, and so bounds the overshoot of output.
const minOutput = 256

func count(u *event.Usage, reply model.Reply) {
	u.InputTokens += reply.Usage.Input
	u.OutputTokens += reply.Usage.Output
	u.USD += reply.USD
	u.Unpriced = u.Unpriced || !reply.Priced && reply.Usage.Input > 0
}

// Check fails if the cap in dollars cannot be held with this model.
func (b *Budget) Check(ctx context.Context, m model.Model) error {
	if b.USD > 0 && m.Facts(ctx).Price == nil {
		return hint.Usagef("set input_price and output_price (USD per million tokens) under [model] in config.toml, or use --tokens",
			"--usd needs a price, and none is known for %s", m.ID())
	}
	return nil
}

func (b *Budget) crossed() error { return b.crossedWith(model.Reply{}) }

// crossedWith also counts a reply that has not been added yet.
func (b *Budget) crossedWith(pending model.Reply) error {
	const remedy = "raise the cap, and go on with --continue"
	spent := b.Spent()
	count(&spent, pending)
	switch tokens := spent.InputTokens + spent.OutputTokens; {
	case b.Tokens > 0 && tokens >= b.Tokens:
		return hint.Errorf(remedy, "%w: %d of %d tokens", errBudget, tokens, b.Tokens)
	case b.USD > 0 && spent.USD >= b.USD:
		return hint.Errorf(remedy, "%w: $%.4f of $%g", errBudget, spent.USD, b.USD)
	case b.USD > 0 && spent.Unpriced:
		return hint.Errorf("use --tokens with a model that has no known price", "%w: a reply came from a model with no known price", errBudget)
	}
	return nil
}

// allow returns how many tokens the reply to a request may have; 0 leaves that to the model.
func (b *Budget) allow(ctx context.Context, m model.Model, r model.Request) (int, error) {
	if err := b.crossed(); err != nil || b.USD <= 0 && b.Tokens <= 0 {
		return 0, err
	}
	spent := b.Spent()
	input, facts, left := float64(model.EstimateTokens(r)), m.Facts(ctx), math.Inf(1)
	if b.Tokens > 0 {
		left = float64(b.Tokens-spent.InputTokens-spent.OutputTokens) - input
	}
	if p := facts.Price; b.USD > 0 && p != nil && p.Output > 0 {
		left = min(left, ((b.USD-spent.USD)*1e6-input*p.Input)/p.Output)
	}
	if left >= float64(cmp.Or(facts.MaxOutput, longestOutput)) {
		return 0, nil
	}
	return max(min(int(left), cmp.Or(facts.MaxOutput, usualMaxOutput)), minOutput), nil
}

// A model whose limit is unknown may write longestOutput tokens, yet refuse to be asked for more than usualMaxOutput.
const usualMaxOutput, longestOutput = 8192, 128_000
