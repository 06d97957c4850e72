package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
)

// askpassEnv holds the socket of the belay whose ssh started this process.
const askpassEnv = "BELAY_ASKPASS"

// A prompt is a question from ssh.
type prompt struct {
	Text string
	Kind string // SSH_ASKPASS_PROMPT: "confirm", "none" for a mere notice, or ""
}

// Main must be called first in main. If ssh started this process to ask
// something, it passes the question to the belay that started ssh, and exits.
func Main() {
	socket := os.Getenv(askpassEnv)
	if socket == "" || len(os.Args) != 2 {
		return
	}
	var answer string
	conn, err := net.Dial("unix", socket)
	if err == nil {
		err = json.NewEncoder(conn).Encode(prompt{os.Args[1], os.Getenv("SSH_ASKPASS_PROMPT")})
	}
	if err != nil || json.NewDecoder(conn).Decode(&answer) != nil {
		os.Exit(1)
	}
	fmt.Println(answer)
	os.Exit(0)
}

// An askpass takes ssh's questions on a socket in a private directory.
type askpass struct {
	*prompter
	program  string
	listener net.Listener
}

func newAskpass(dir string, p *prompter) (*askpass, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	l, err := net.Listen("unix", filepath.Join(dir, "ask-"+rand.Text()[:12]))
	if err != nil {
		return nil, err
	}
	a := &askpass{prompter: p, program: program, listener: l}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			a.serve(conn)
		}
	}()
	return a, nil
}

func (a *askpass) environ(base []string) []string {
	env := []string{"SSH_ASKPASS=" + a.program, "SSH_ASKPASS_REQUIRE=force", askpassEnv + "=" + a.listener.Addr().String()}
	if getenv(base, "DISPLAY") == "" && a.settings["forwardx11"] != "yes" {
		env = append(env, "DISPLAY=none") // before 8.4, ssh uses askpass only if this is set
	}
	return env
}

func (a *askpass) serve(conn net.Conn) {
	defer closeAll(conn)
	var p prompt
	if json.NewDecoder(io.LimitReader(conn, 64<<10)).Decode(&p) != nil {
		return
	}
	// The question is withdrawn when ssh no longer waits for it.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	answer, err := a.answer(ctx, p)
	if err == nil {
		_ = json.NewEncoder(conn).Encode(answer)
	} else if a.refuse(p, err) {
		// Hanging up before ssh is dead would make it try an empty password.
		<-ctx.Done()
	}
}

func (a *askpass) close() { _ = a.listener.Close() }
