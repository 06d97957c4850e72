package access

import (
	"context"
	"maps"
	"net/netip"
	"sync"
	"time"
)

// After freeGuesses wrong tokens, an address gets one answer in each guessEvery.
const (
	freeGuesses = 10
	guessEvery  = 500 * time.Millisecond
	longestWait = 5 * time.Second
	maxGuessers = 4096 // further addresses share one allowance
)

// guesses holds, for each address, the time by which its wrong tokens are paid for.
type guesses struct {
	mu   sync.Mutex
	paid map[netip.Prefix]time.Time
}

// await holds an answer back until its turn, and reports false if the queue is too long.
// A right token waits as well, or a guesser could take silence for a no; but it costs nothing.
func (g *guesses) await(ctx context.Context, from string, right bool) bool {
	wait := g.turn(network(from), right, time.Now())
	if wait <= 0 || wait > longestWait {
		return wait <= 0
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

func (g *guesses) turn(from netip.Prefix, right bool, now time.Time) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, known := g.paid[from]; !known && len(g.paid) >= maxGuessers {
		maps.DeleteFunc(g.paid, func(_ netip.Prefix, paid time.Time) bool { return paid.Before(now) })
		if len(g.paid) >= maxGuessers {
			from = netip.Prefix{}
		}
	}
	debt := max(g.paid[from].Sub(now), 0)
	wait := debt - (freeGuesses-1)*guessEvery
	if !right && wait <= longestWait {
		if g.paid == nil {
			g.paid = map[netip.Prefix]time.Time{}
		}
		g.paid[from] = now.Add(debt + guessEvery)
	}
	return wait
}

// network is what one guesser can be taken to hold: an IPv4 address, or an IPv6 /64.
func network(from string) netip.Prefix {
	addrPort, _ := netip.ParseAddrPort(from)
	addr := addrPort.Addr().Unmap()
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix
}
