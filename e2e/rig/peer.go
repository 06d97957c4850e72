package rig

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strconv"
)

// A Peer speaks JSON-RPC with a belay on its standard input and output.
type Peer struct {
	*World
	Cmd   *exec.Cmd
	In    io.WriteCloser
	Heard []Reply // every message so far

	out  *bufio.Reader
	sent int
}

// Peer starts belay.
func (w *World) Peer(args ...string) *Peer {
	w.T.Helper()
	p := &Peer{World: w, Cmd: w.Command(args...)}
	p.Cmd.Stderr = os.Stderr
	p.In, _ = p.Cmd.StdinPipe()
	out, _ := p.Cmd.StdoutPipe()
	p.out = bufio.NewReader(out)
	if err := p.Cmd.Start(); err != nil {
		w.T.Fatal(err)
	}
	w.T.Cleanup(func() {
		_ = p.In.Close()
		_ = p.Cmd.Wait()
	})
	return p
}

// Line sends any text as a line.
func (p *Peer) Line(text string) { _, _ = io.WriteString(p.In, text+"\n") }

func (p *Peer) send(message map[string]any) {
	message["jsonrpc"] = "2.0"
	data, _ := json.Marshal(message)
	p.Line(string(data))
}

// Notify sends a notification.
func (p *Peer) Notify(method string, params any) {
	p.send(map[string]any{"method": method, "params": params})
}

// Begin sends a request, and returns its id.
func (p *Peer) Begin(method string, params any) string {
	p.sent++
	id := "r" + strconv.Itoa(p.sent)
	p.send(map[string]any{"id": id, "method": method, "params": params})
	return id
}

// Call sends a request, and waits for its answer.
func (p *Peer) Call(method string, params any) Reply {
	p.T.Helper()
	return p.Await("id", p.Begin(method, params))
}

// Answer answers a request of belay's.
func (p *Peer) Answer(request Reply, result any) {
	var m struct{ ID json.RawMessage }
	_ = json.Unmarshal([]byte(request.Body), &m)
	p.send(map[string]any{"id": m.ID, "result": result})
}

// Next reads a message. A line that is none fails the test.
func (p *Peer) Next() Reply {
	p.T.Helper()
	line, err := p.out.ReadString('\n')
	if err != nil {
		p.T.Fatalf("belay ended after:\n%s", p.Transcript())
	}
	r := Reply{Body: line}.Want(p.T, "jsonrpc", "2.0")
	p.Heard = append(p.Heard, r)
	return r
}

// Await reads on to a message that has this value at the path.
func (p *Peer) Await(path, value string) Reply {
	p.T.Helper()
	for {
		if r := p.Next(); r.At(path) == value {
			return r
		}
	}
}

// Transcript is every message so far.
func (p *Peer) Transcript() (text string) {
	for _, r := range p.Heard {
		text += r.Body
	}
	return text
}
