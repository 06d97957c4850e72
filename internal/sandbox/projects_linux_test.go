package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func (f *fixture) project(programs ...string) {
	f.need(programs...)
	f.Env["PATH"] = os.Getenv("PATH")
}

// builds expects the command to pass, and then to fail through no fault of the confinement once answer is wrong.
func (f *fixture) builds(command, source string) {
	f.Helper()
	if o := f.passes(command); o.takenBack != nil {
		f.Errorf("%+v", o)
	}
	f.write(source, strings.Replace(f.read(source), "42", "1 + 42", 1))
	if o := f.fails(command); Blamed(o.Result) != "" {
		f.Errorf("an ordinary failure was blamed on confinement: %+v", o)
	}
}

func TestGoTest(t *testing.T) {
	f := newFixture(t)
	f.project("go")
	// The real build cache is only read, and spares compiling the standard library.
	out, err := exec.Command("go", "env", "GOCACHE", "GOROOT", "CGO_ENABLED").Output()
	f.must(err)
	env := strings.Split(string(out), "\n")
	f.Env["GOCACHE"], f.Env["PATH"], f.Env["CGO_ENABLED"], f.Env["GOPROXY"] = env[0], env[1]+"/bin:"+f.Env["PATH"], env[2], "off"
	f.write("go.mod", "module answer\n\ngo 1.22\n")
	f.write("answer.go", "package answer\n\nconst Answer = 42\n")
	f.write("answer_test.go", `package answer

import ("net"; "os"; "testing")

func TestServer(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
	if err == nil { err = os.WriteFile(t.TempDir()+"/a", nil, 0o600) }
	if err != nil || Answer != 42 { t.Fatal(err, Answer) }
}
`)
	f.builds("go test -vet=off ./...", "answer.go")
}

func TestPytestInAVenv(t *testing.T) {
	f := newFixture(t)
	f.project("python3")
	if exec.Command("python3", "-c", "import pytest, venv").Run() != nil {
		t.Skip("needs pytest")
	}
	interpreter, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	f.must(err)
	f.free(string(interpreter) + ` -m venv --without-pip --system-site-packages .venv`)
	f.Env["VIRTUAL_ENV"], f.Env["PATH"] = f.path(".venv"), f.path(".venv/bin")+":"+f.Env["PATH"]
	f.write("answer.py", "ANSWER = 42\n")
	f.write("test_answer.py", `import http.server, multiprocessing, os, sys, threading, urllib.request
from answer import ANSWER

def test_server(tmp_path):
    assert sys.prefix == os.environ["VIRTUAL_ENV"]
    (tmp_path / "a").write_text("x")
    multiprocessing.Lock()
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    assert urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/readme").read() == b"hello"
    assert ANSWER == 42
`)
	f.builds("python -m pytest -q", "answer.py")
}

func TestNpmTest(t *testing.T) {
	f := newFixture(t)
	f.project("npm")
	f.Env["npm_config_update_notifier"] = "false"
	f.write("package.json", `{"name": "answer", "scripts": {"test": "node --test"}}`)
	f.write("answer.js", "module.exports = 42;\n")
	f.write("answer.test.js", `require("node:test")("server", async (t) => {
  const server = require("node:http").createServer((_, res) => res.end(String(require("./answer"))));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => { server.closeAllConnections(); server.close(); });
  const reply = await fetch("http://127.0.0.1:" + server.address().port);
  require("node:assert").equal(await reply.text(), "42");
});
`)
	f.builds("npm test", "answer.js")
}

func TestMake(t *testing.T) {
	f := newFixture(t)
	f.project("make", "cc")
	f.write("answer.c", "int main(void) { return 42 != 42; }\n")
	f.write("Makefile", "check: answer\n\t./answer\n")
	f.builds("make -B -j2", "answer.c")
}
