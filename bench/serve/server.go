package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"belay/bench/kit"
)

// A server is a running "belay serve" and its A2A client.
type server struct {
	cmd      *exec.Cmd
	url, key string
	client   *http.Client
}

func start(home string, env []string) (*server, error) {
	belay, err := kit.Binary(home)
	if err != nil {
		return nil, err
	}
	s := &server{cmd: exec.Command(belay, "serve", "--port", "0"), key: rand.Text()}
	s.cmd.Dir, s.cmd.Stderr = filepath.Join(home, "project"), os.Stderr
	s.cmd.Env = append(env, "HOME="+home, "PATH="+os.Getenv("PATH"), "API_KEY="+s.key, "BELAY_NO_KEYRING=1")
	stdout, err := s.cmd.StdoutPipe()
	if err = errors.Join(err, os.Mkdir(s.cmd.Dir, 0o755)); err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(stdout); s.url == "" && lines.Scan(); {
		_, _ = fmt.Sscanf(lines.Text(), "belay is at %s", &s.url)
	}
	ca, _ := os.ReadFile(filepath.Join(home, ".belay", "service", "ca.crt"))
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(ca) || s.url == "" {
		s.stop()
		return nil, errors.New("belay serve did not start")
	}
	s.client = &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return s, nil
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func (s *server) request(method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// task returns the answer of a task that was completed.
func (s *server) task(text string) (string, error) {
	type object = map[string]any
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": object{
		"message": object{"role": "user", "messageId": rand.Text(), "parts": []object{{"kind": "text", "text": text}}},
	}})
	body, err := s.request(http.MethodPost, "", body)
	if err != nil {
		return "", err
	}
	var reply struct {
		Result struct {
			Status    struct{ State string }
			Artifacts []struct{ Parts []struct{ Text string } }
		}
	}
	if json.Unmarshal(body, &reply) != nil || reply.Result.Status.State != "completed" {
		return "", fmt.Errorf("%q was not completed: %s", text, body)
	}
	return reply.Result.Artifacts[0].Parts[0].Text, nil
}

// holds counts the server's goroutines and open files.
func (s *server) holds() string {
	metrics, _ := s.request(http.MethodGet, "metrics", nil)
	_, rest, _ := strings.Cut(string(metrics), "\ngo_goroutines ")
	goroutines, _, _ := strings.Cut(rest, "\n")
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.cmd.Process.Pid))
	return fmt.Sprintf("%s and %d", goroutines, len(files))
}

// processorTime is what the server has used so far, without its commands.
func (s *server) processorTime() time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.cmd.Process.Pid))
	var ticks time.Duration
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		ticks = time.Duration(user + system)
	}
	return ticks * 10 * time.Millisecond
}
