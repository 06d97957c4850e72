package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"belay/e2e/rig"
	"belay/internal/model/modeltest"
	"belay/internal/remote/sshtest"
)

func chat(s *rig.Service, text string, stream bool) rig.Reply {
	body, _ := json.Marshal(object{"model": "belay", "stream": stream, "messages": []object{{"role": "user", "content": text}}})
	return s.Request("/v1/chat/completions", string(body))
}

func wantStatus(t *testing.T, r rig.Reply, status int) rig.Reply {
	t.Helper()
	if r.Status != status {
		t.Fatalf("status %d, want %d: %s", r.Status, status, r.Body)
	}
	return r
}

func TestOnlyTheCardsTheCAAndTheProbeArePublic(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	w.Env = append(w.Env, "AGENT_URL=https://agent.example:8443/")
	s := w.Serve("--host", "127.0.0.1")
	anonymous := func(path, body string) rig.Reply { return s.Request(path, body, "Authorization", "") }
	for _, card := range []string{"agent-card.json", "agent.json"} {
		anonymous("/.well-known/"+card, "").Want(t, "url", "https://agent.example:8443/", "supportedInterfaces.0.url", "https://agent.example:8443/")
	}
	wantStatus(t, anonymous("/healthz", ""), 200)
	w.Want("~/.belay/service/ca.crt", anonymous("/ca.crt", "").Body)
	for path, body := range map[string]string{"/": "{}", "/v1/chat/completions": "{}", "/v1/models": "", "/metrics": ""} {
		wantStatus(t, anonymous(path, body), 401)
		wantStatus(t, s.Request(path, body, "Authorization", "Bearer wrong"), 401)
		wantStatus(t, s.Request(path, body, "Origin", "https://elsewhere.example"), 403)
	}
	send(s, "run: ls").Want(t, state, "completed")
	rig.Has(t, s.Request("/metrics", "").Body, `belay_tasks_total{status="done"} 1`+"\n", `belay_tokens_total{direction="input"} 200`+"\n")
}

func TestTheServicesKeysAreNotItsCommands(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	const key = "the-key-of-this-service"
	w.Env = append(w.Env, "API_KEY="+key, "COPY="+key, "SSH_PASSWORD=the-password", "MINE=kept")
	w.Write("note", key)
	s := w.Serve("--yes")
	r := send(s, "run: env > env.txt\nrun: cat note")
	rig.Has(t, w.Read("env.txt"), "MINE=kept")
	rig.Lacks(t, w.Read("env.txt")+r.Body+s.Printed(), key, modeltest.Key, "the-password")
}

func TestConcurrentTasksKeepTheirOwnShellsAndUndo(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve("--yes")
	s.Write("make.sh", `echo $1 > $1.txt`)
	const tasks = 8
	var made, echoed [tasks]rig.Reply
	var all sync.WaitGroup
	for i := range tasks {
		all.Go(func() {
			// A script's writes are found by a scan of the whole workspace.
			made[i] = send(s, fmt.Sprintf("run: export N=%d\nrun: sh make.sh $N", i), "contextId", fmt.Sprint(i))
			echoed[i] = send(s, "run: echo is-$N", "contextId", fmt.Sprint(i))
		})
	}
	all.Wait()
	for i := range tasks {
		rig.Has(t, echoed[i].At(artifact), fmt.Sprint("is-", i))
		s.Want(fmt.Sprint(i, ".txt"), fmt.Sprintln(i))
		s.Belay(0, "undo", made[i].At("result.metadata.undoId"))
		s.Want(fmt.Sprint(i, ".txt"), rig.Missing)
	}
}

func TestARestartKeepsTasksConversationsAndTheCA(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	s := w.Serve()
	ca := s.Request("/ca.crt", "").Body
	done := send(s, "the word is quince", "contextId", "c")
	asking, working := send(s, "run: touch ../never").At("result.id"), begin(s, "stall")
	awaitState(s, working, "working")

	beside := w.Serve()
	getTask(beside, working).Want(t, state, "working")
	send(beside, "yes", "taskId", asking).Want(t, "error.code", "-32004")

	_ = s.Cmd.Process.Kill()
	_ = s.Cmd.Wait()
	s = w.Serve()
	getTask(s, done.At("result.id")).Want(t, "result", done.At("result"))
	for _, id := range []string{asking, working} {
		rig.Has(t, getTask(s, id).Want(t, state, "failed").At(note), "interrupted")
	}
	send(s, "yes", "taskId", asking).Want(t, "error.code", "-32004")
	w.Want("~/never", rig.Missing)
	w.Want("~/.belay/service/ca.crt", ca)
	send(s, "what was the word?", "contextId", "c")
	requests := w.Model.Requests()
	for _, r := range requests {
		if strings.Contains(r.Last().Text, "what was the word") {
			rig.Has(t, string(r.Raw), "quince")
			return
		}
	}
	t.Fatal("the model was not asked")
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	const waits = "until [ -e go ]; do sleep 0.05; done; touch finished"
	s := w.Serve("--drain", "10m", "--allow", waits, "--allow", "sleep *", "--allow", "touch finished")
	asking := send(s, "run: touch ../never").Want(t, state, "input-required").At("result.id")
	answered := make(chan rig.Reply, 1)
	go func() { answered <- send(s, "run: "+waits) }()
	rig.Until(func() bool { return len(w.Model.Requests()) == 2 })

	_ = s.Cmd.Process.Signal(syscall.SIGTERM)
	awaitState(s, asking, "failed")
	wantStatus(t, s.Request("/healthz", ""), 503)
	wantStatus(t, send(s, "hello"), 503)
	w.Write("go", "")
	(<-answered).Want(t, state, "completed")
	w.Want("finished", "")
	if err := s.Cmd.Wait(); err != nil {
		t.Fatal(err, s.Printed())
	}

	s = w.Serve("--drain", "0s")
	stalled := begin(s, "stall")
	_ = s.Cmd.Process.Signal(syscall.SIGTERM)
	_ = s.Cmd.Wait()
	rig.Has(t, getTask(w.Serve(), stalled).Want(t, state, "failed").At(note), "interrupted")
}

func TestAFullQueueIs429(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve("--max-tasks", "1", "--max-queue", "2")
	// A question holds a place in the queue, and lets another task run.
	send(s, "run: touch ../never").Want(t, state, "input-required")
	running := begin(s, "stall")
	awaitState(s, running, "working")
	queued := begin(s, "hello")
	if r := wantStatus(t, send(s, "hello"), 429).Want(t, "error.code", "-32000"); r.Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	wantStatus(t, chat(s, "hello", true), 429).Want(t, "error.code", "rate_limit_exceeded")
	getTask(s, queued).Want(t, state, "submitted")
	rpc(s, "tasks/cancel", object{"id": running})
	awaitState(s, queued, "completed")
	wantStatus(t, chat(s, "hello", false), 200)
}

func TestChat(t *testing.T) {
	t.Parallel()
	w := rig.New(t, modeltest.Say("Quince."), modeltest.Run("ls").Saying("Looking."), modeltest.Say("Empty."),
		modeltest.Run("ls"), modeltest.Fail(400, "out of order"), modeltest.Run("ls").Using(50_000, 1))
	s := w.Serve("--no-tls", "--tokens", "50000")
	s.Request("/v1/chat/completions", `{"messages":[{"role":"system","content":"Be terse."},{"role":"assistant","content":"Hello."},
		{"role":"user","content":"The word is quince."},{"role":"assistant","content":null},{"role":"user","content":"Which word?"}]}`).
		Want(t, "choices.0.message.content", "Quince.", "model", "terminal-agent", "usage.total_tokens", "120")
	rig.Has(t, string(w.Model.Requests()[0].Raw), "Be terse.", "The word is quince.")

	events, text := streamed(chat(s, "look", true)), ""
	for _, e := range events[:len(events)-2] {
		text += e.At("choices.0.delta.content")
	}
	if text != "Looking.\n\nEmpty." || events[len(events)-1].Body != "[DONE]\n" {
		t.Fatalf("streamed %q in %v", text, events)
	}
	events[len(events)-2].Want(t, "choices.0.finish_reason", "stop", "usage.total_tokens", "240")

	events = streamed(chat(s, "break off", true))
	rig.Has(t, events[len(events)-1].At("error.message"), "out of order")
	chat(s, "spend", false).Want(t, "choices.0.finish_reason", "length")

	for _, body := range []string{
		`{`, `[]`, `{"messages":[]}`, `{"messages":"hi"}`, `{"messages":[{"role":"user","content":7}]}`, `{"messages":[{"role":"cat"}]}`,
		`{"messages":[{"role":"user","content":[{"type":"image_url"}]}]}`, `{"n":2,"messages":[{"role":"user","content":"hi"}]}`,
	} {
		wantStatus(t, s.Request("/v1/chat/completions", body), 400).Want(t, "error.type", "invalid_request_error")
	}
	wantStatus(t, s.Request("/v1/embeddings", "{}"), 404).Want(t, "error.code", "unknown_url")
	wantStatus(t, s.Request("/ca.crt", ""), http.StatusNotFound)
}

func TestServeActsOnSSHHost(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	far := server(w, sshtest.Options{Auth: "password"})
	w.Env = append(w.Env, "SSH_HOST="+sshtest.Alias, fmt.Sprint("SSH_PORT=", far.Port), "SSH_USER="+far.User, "SSH_PASSWORD="+far.Password,
		"AGENT_WORKDIR=~/only-here")
	s := w.Serve("--yes-here")
	asked := send(s, "run: sed -i s/80/81/ app.conf").Want(t, state, "input-required")
	done := send(s, "yes", "taskId", asked.At("result.id")).Want(t, state, "completed")

	// More shells than one connection to sshd may have sessions.
	var replies [14]rig.Reply
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() { replies[i] = send(s, "run: cat app.conf") })
	}
	all.Wait()
	for _, r := range replies {
		rig.Has(t, r.Want(t, state, "completed").At(artifact), "port=81")
	}
	w.Belay(0, "undo", done.At("result.metadata.undoId"))
	wantThere(t, far, "app.conf", "port=80\n")

	w.Write("~/.belay/config.toml", "[target."+sshtest.Alias+"]\nmode = 'ssh'\nhost = '"+sshtest.Alias+"'\npolicy = 'deny-all'\n")
	send(w.Serve(), "run: ls").Want(t, state, "rejected")
}

func TestServeRefusesWrongSettings(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	for setting, cause := range map[string]string{"PORT=https": "not a port", "AGENT_URL=agent.example": "AGENT_URL", "SSH_HOST=a:b:c": "SSH_HOST"} {
		cmd := w.Command("serve")
		cmd.Env = append(cmd.Env, "PORT=0", setting)
		rig.Has(t, w.Run(2, cmd).Stderr, cause)
	}
	rig.Has(t, w.Belay(2, "serve", "--port", "0", "--tls-cert", "none", "--tls-key", "none").Stderr, "cannot use the certificate")
	rig.Has(t, w.Belay(2, "serve", "--port", "0", "--workspace", "none").Stderr, "not a directory")
}
