package sshtest

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A Proxy is a network link that can be slow, cut or silent.
type Proxy struct {
	Port int // on 127.0.0.1

	listener net.Listener
	latency  atomic.Int64
	mu       sync.Mutex
	links    []*link
}

type link struct {
	client, server net.Conn
	silent         atomic.Bool
}

// NewProxy forwards to address, adding latency to each round trip.
func NewProxy(address string, latency time.Duration) (*Proxy, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{Port: l.Addr().(*net.TCPAddr).Port, listener: l}
	p.SetLatency(latency)
	go p.accept(address)
	return p, nil
}

// SetLatency changes what is added to each round trip.
func (p *Proxy) SetLatency(d time.Duration) { p.latency.Store(int64(d)) }

// Connections counts the connections made so far.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.links)
}

// Cut closes the present connections. New ones work.
func (p *Proxy) Cut() { p.each((*link).close) }

// Silence makes the present connections lose everything, as a pulled cable does. New ones work.
func (p *Proxy) Silence() { p.each(func(l *link) { l.silent.Store(true) }) }

// Close cuts the link for good.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Cut()
}

func (p *Proxy) each(do func(*link)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		do(l)
	}
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}

func (p *Proxy) accept(address string) {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server}
		p.mu.Lock()
		p.links = append(p.links, l)
		p.mu.Unlock()
		go p.carry(l, client, server)
		go p.carry(l, server, client)
	}
}

// carry delays bytes without limiting how many are on their way.
func (p *Proxy) carry(l *link, from, to net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	wire := make(chan packet, 1024)
	go func() {
		defer close(wire)
		buf := make([]byte, 64<<10)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			wire <- packet{bytes.Clone(buf[:n]), time.Now().Add(time.Duration(p.latency.Load()) / 2)}
		}
	}()
	for pk := range wire {
		<-time.After(time.Until(pk.due))
		if !l.silent.Load() {
			_, _ = to.Write(pk.data)
		}
	}
	l.close()
}
