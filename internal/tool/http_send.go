package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"belay/internal/plain"
)

const loadedResponse = maxResponse + margin

func sendFromHere(ctx context.Context, r request) (response, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), strings.NewReader(r.body))
	if err != nil {
		return response{}, err
	}
	req.Header, req.Host, req.Close = r.header.Clone(), r.header.Get("Host"), true
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	got, err := client.Do(req)
	if err != nil {
		return response{}, err
	}
	defer got.Body.Close()
	body, err := io.ReadAll(io.LimitReader(got.Body, loadedResponse))
	return response{got.Status, got.Header, body}, err
}

// sendFromAfar has the target send the request, since "localhost" and private names mean something else there.
// The answer comes back in hexadecimal, because a host hands on only readable text.
func (c call) sendFromAfar(ctx context.Context, r request) (response, error) {
	output, err := c.run(ctx, script{posix: fmt.Sprintf(`{
if command -v curl >/dev/null; then %s
elif command -v wget >/dev/null; then %s
else echo "the host has neither curl nor wget"; fi
} 2>&1 | head -c %d | od -An -v -tx1`, r.curl(), r.wget(), loadedResponse)})
	if err != nil {
		return response{}, err
	}
	var raw []byte
	for digits := range strings.FieldsSeq(output) {
		b, err := strconv.ParseUint(digits, 16, 8)
		if err != nil {
			return response{}, errors.New(plain.Clip(output, 500))
		}
		raw = append(raw, byte(b))
	}
	return parseResponse(string(raw))
}

func (r request) curl() string {
	words := []string{"curl", "-q", "-sSig", "--max-time", strconv.Itoa(int(httpTimeout.Seconds())), "-X", r.method, "-H", "Expect:"}
	for _, line := range headerLines(r.header) {
		words = append(words, "-H", line)
	}
	if r.method == http.MethodHead {
		words = append(words, "-I")
	}
	if r.body != "" {
		words = append(words, "--data-raw", r.body)
	}
	return plain.Quote(append(words, r.url.String())...)
}

func (r request) wget() string {
	words := []string{"wget", "-qS", "-O", "-"}
	for _, line := range headerLines(r.header) {
		words = append(words, "--header", line)
	}
	if r.method == http.MethodPost {
		words = append(words, "--post-data", r.body)
	} else if r.method != http.MethodGet || r.body != "" {
		return `echo "this method needs curl on the host"`
	}
	// busybox's cannot be kept from following a redirect, so it is given no secret to carry along.
	busybox := plain.Quote(append(words, r.url.String())...)
	if len(r.header) > 1 || len(r.header) == 1 && r.header.Get("Content-Type") == "" {
		busybox = `echo "headers need curl on the host"`
	}
	// GNU's would repeat a request that fails, and puts no empty line before the body.
	gnu := plain.Quote(append(words, "--tries=1", "--max-redirect=0", "--content-on-error", r.url.String())...)
	return fmt.Sprintf(`case $(wget --help 2>&1) in *BusyBox*) %s;; *) %s | head -c %d | sed '1{x;p;x;}';; esac`, busybox, gnu, loadedResponse)
}

// parseResponse reads the last of the header blocks that curl or wget printed, and the body after it.
func parseResponse(raw string) (response, error) {
	var r response
	indent := raw[:len(raw)-len(strings.TrimLeft(raw, " "))] // wget indents headers
	for interim := true; interim && strings.HasPrefix(raw, indent+"HTTP/"); {
		var line string
		line, raw, _ = strings.Cut(raw, "\n")
		_, r.status, _ = strings.Cut(strings.TrimSpace(line), " ")
		r.header = http.Header{}
		for raw != "" && !strings.HasPrefix(raw, indent+"HTTP/") {
			line, raw, _ = strings.Cut(raw, "\n")
			name, value, ok := strings.Cut(strings.TrimSpace(line), ":")
			if !ok {
				break
			}
			r.header.Add(name, strings.TrimSpace(value))
		}
		interim = strings.HasPrefix(r.status, "1") || indent != "" || strings.Contains(strings.ToLower(r.status), "connection established")
	}
	if r.header == nil {
		return r, fmt.Errorf("the request failed: %s", plain.Clip(cmp.Or(strings.TrimSpace(raw), "there was no answer"), 500))
	}
	r.body = []byte(raw)
	return r, nil
}
