//go:build linux

package remote_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/coder/websocket"
)

// An engine answers the real docker and kubectl as their servers would. Its one
// "container" is a root file system that holds only busybox, in a mount namespace.
type engine struct {
	root string
	env  []string // points the clients here, and nowhere else

	mu       sync.Mutex
	execs    []execution
	created  creation
	attached net.Conn
	ended    chan struct{} // the container's first process
	podURL   string
}

type execution struct {
	Container, User  string
	Cmd              []string
	AttachStdin, Tty bool
}

type creation struct {
	Image, WorkingDir string
	Entrypoint        []string
	HostConfig        struct {
		AutoRemove  bool
		Binds       []string
		SecurityOpt []string
		Mounts      []struct{ Type, Source, Target string }
	}
}

func startEngine(t *testing.T, client string) *engine {
	t.Helper()
	program, err1 := exec.LookPath(client)
	busybox, err2 := exec.LookPath("busybox")
	if err1 != nil || err2 != nil || exec.Command("unshare", "-m", "true").Run() != nil {
		t.Skipf("needs %s, busybox and a mount namespace", client)
	}
	dir := t.TempDir()
	e := &engine{root: dir + "/root", ended: make(chan struct{})}
	const build = `set -e; mkdir -p "$0"; cd "$0"; mkdir bin dev etc proc tmp; : >dev/null
for lib in $(ldd "$1" | grep -o '/[^ ]*'); do cp --parents -L "$lib" .; done
cp "$1" bin/busybox; chroot . /bin/busybox --install -s /bin
echo 'ID=alpine' >etc/os-release; echo 'root:x:0:0::/:/bin/sh' >etc/passwd; ln -s busybox bin/apk`
	if out, err := exec.Command("sh", "-c", build, e.root, busybox).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	server := httptest.NewServer(e.routes())
	t.Cleanup(server.Close)
	kubeconfig := fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"c","clusters":[{"name":"c","cluster":{"server":%q}}],
		"contexts":[{"name":"c","context":{"cluster":"c"}}]}`, server.URL)
	check(t, os.WriteFile(dir+"/kubeconfig", []byte(kubeconfig), 0o600))
	e.env = []string{
		"PATH=" + filepath.Dir(program), "HOME=" + dir, "KUBECONFIG=" + dir + "/kubeconfig", "DOCKER_HOST=tcp://" + server.Listener.Addr().String(),
	}
	return e
}

// run runs argv in the container until it ends.
func (e *engine) run(argv []string, stdin io.Reader, send func(stream byte, data []byte)) {
	const enter = `set -e; mount --bind /dev/null "$0/dev/null"; mount -t proc proc "$0/proc"
[ -z "$1" ] || { mkdir -p "$0$2"; mount --bind "$1" "$0$2"; }; dir=$3; shift 3
exec chroot "$0" /bin/env -i PATH=/bin HOME=/ /bin/sh -c 'cd "$0"; exec "$@"' "$dir" "$@"`
	e.mu.Lock()
	args := []string{"-m", "sh", "-c", enter, e.root, "", "", cmp.Or(e.created.WorkingDir, "/")}
	for _, m := range e.created.HostConfig.Mounts {
		args[5], args[6] = m.Source, m.Target
	}
	e.mu.Unlock()
	cmd := exec.Command("unshare", append(args, argv...)...)
	var turn sync.Mutex
	writer := func(stream byte) writerFunc {
		return func(p []byte) {
			turn.Lock()
			defer turn.Unlock()
			send(stream, p)
		}
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = writer(1), writer(2), &syscall.SysProcAttr{Setsid: true}
	if in, err := cmd.StdinPipe(); err == nil {
		go func() { _, _ = io.Copy(in, stdin); _ = in.Close() }()
		_ = cmd.Run()
	}
}

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}

func hijack(w http.ResponseWriter, r *http.Request) net.Conn {
	_, _ = io.Copy(io.Discard, r.Body)
	conn, _, _ := http.NewResponseController(w).Hijack()
	_, _ = io.WriteString(conn, "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
	return conn
}

func (e *engine) runAttached(argv []string, conn net.Conn) {
	defer conn.Close()
	e.run(argv, conn, func(stream byte, data []byte) {
		_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte{stream, 0, 0, 0}, uint32(len(data))), data...))
	})
}

func (e *engine) routes() http.Handler {
	mux := http.NewServeMux()
	answer := func(pattern string, status int, body func(*http.Request) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Api-Version", "1.44")
			w.WriteHeader(status)
			e.mu.Lock()
			defer e.mu.Unlock()
			_, _ = io.WriteString(w, body(r))
		})
	}
	fixed := func(pattern string, status int, body string) {
		answer(pattern, status, func(*http.Request) string { return body })
	}
	fixed("/_ping", 200, "OK")
	fixed("/v1.44/containers/missing/json", 404, `{"message":"No such container: missing"}`)
	fixed("/v1.44/containers/{name}/json", 200, `{"State":{"Running":true},"Config":{}}`)
	fixed("/v1.44/exec/{id}/json", 200, `{"ExitCode":0}`)
	answer("/v1.44/containers/{name}/exec", 201, func(r *http.Request) string {
		x := execution{Container: r.PathValue("name")}
		_ = json.NewDecoder(r.Body).Decode(&x)
		e.execs = append(e.execs, x)
		return fmt.Sprintf(`{"Id":"%d"}`, len(e.execs)-1)
	})
	mux.HandleFunc("/v1.44/exec/{id}/start", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		e.runAttached(e.execution(id).Cmd, hijack(w, r))
	})
	answer("/v1.44/containers/create", 201, func(r *http.Request) string {
		_ = json.NewDecoder(r.Body).Decode(&e.created)
		return `{"Id":"made"}`
	})
	mux.HandleFunc("/v1.44/containers/made/attach", func(w http.ResponseWriter, r *http.Request) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.attached = hijack(w, r)
	})
	answer("/v1.44/containers/made/start", 204, func(*http.Request) string {
		go func(argv []string, conn net.Conn) {
			e.runAttached(argv, conn)
			close(e.ended)
		}(e.created.Entrypoint, e.attached)
		return ""
	})
	mux.HandleFunc("/v1.44/containers/made/wait", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-e.ended:
			_, _ = io.WriteString(w, `{"StatusCode":0}`)
		case <-r.Context().Done():
		}
	})

	fixed("/api", 200, `{"kind":"APIVersions","versions":["v1"]}`)
	fixed("/apis", 200, `{"kind":"APIGroupList","groups":[]}`)
	fixed("/api/v1", 200, `{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"pods","namespaced":true,"kind":"Pod","verbs":["get"]}]}`)
	fixed("/api/v1/namespaces/shop/pods/web", 200, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","namespace":"shop"},
		"spec":{"containers":[{"name":"proxy"},{"name":"app"}]},"status":{"phase":"Running"}}`)
	mux.HandleFunc("/api/v1/namespaces/shop/pods/web/exec", e.execInPod)
	return mux
}

func (e *engine) execution(id int) execution {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.execs[id]
}

// execInPod speaks Kubernetes' streaming protocol: each message starts with its stream's number, and 255 closes one.
func (e *engine) execInPod(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"v5.channel.k8s.io"}})
	if err != nil {
		return
	}
	conn.SetReadLimit(-1)
	e.mu.Lock()
	e.podURL = r.URL.String()
	e.mu.Unlock()
	ctx := context.Background()
	stdin, feed := io.Pipe()
	defer stdin.Close()
	go func() {
		for {
			_, message, err := conn.Read(ctx)
			if err != nil || strings.HasPrefix(string(message), "\xff") {
				_ = feed.Close()
			}
			if err != nil {
				return
			}
			_, _ = feed.Write(message[1:])
		}
	}()
	send := func(stream byte, data []byte) {
		_ = conn.Write(ctx, websocket.MessageBinary, append([]byte{stream}, data...))
	}
	e.run(r.URL.Query()["command"], stdin, send)
	send(3, []byte(`{"status":"Success"}`))
	_ = conn.Close(websocket.StatusNormalClosure, "")
}
