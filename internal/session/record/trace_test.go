package record

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	spans "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"belay/internal/hint"
)

// A receiver decodes requests with OpenTelemetry's own types.
type receiver struct {
	url    string
	mu     sync.Mutex
	spans  []*spans.Span
	path   string
	header http.Header
	raw    string
}

// receive answers with the given statuses first.
func receive(t *testing.T, statuses ...int) *receiver {
	got := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got.mu.Lock()
		defer got.mu.Unlock()
		if len(statuses) > 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(statuses[0])
			statuses = statuses[1:]
			return
		}
		body, _ := io.ReadAll(r.Body)
		var request otlp.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &request); err != nil || r.Header.Get("Content-Type") != "application/x-protobuf" {
			t.Errorf("not OTLP: %v", err)
			return
		}
		resource := request.GetResourceSpans()[0]
		if a := resource.GetResource().GetAttributes()[0]; a.GetKey() != "service.name" || a.GetValue().GetStringValue() != "belay" {
			t.Errorf("the resource is %v", a)
		}
		got.spans = append(got.spans, resource.GetScopeSpans()[0].GetSpans()...)
		got.path, got.header, got.raw = r.URL.Path, r.Header, got.raw+string(body)
	}))
	t.Cleanup(server.Close)
	got.url = server.URL
	return got
}

func settings(pairs ...string) func(string) string {
	env := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		env[pairs[i]] = pairs[i+1]
	}
	return func(name string) string { return env[name] }
}

func trace(t *testing.T, pairs ...string) {
	t.Helper()
	if err := play(Options{Getenv: settings(pairs...)}); err != nil {
		t.Fatal(err)
	}
}

func describe(s *spans.Span) string {
	text := fmt.Sprintln(s.GetName(), s.GetKind(), s.GetStatus().GetCode())
	for _, a := range s.GetAttributes() {
		if value := a.GetValue().GetStringValue(); value != "" {
			text += a.GetKey() + "=" + value + "\n"
		} else {
			text += fmt.Sprintf("%s=#%d\n", a.GetKey(), a.GetValue().GetIntValue())
		}
	}
	for _, e := range s.GetEvents() {
		text += "event " + e.GetName() + "\n"
	}
	return text
}

func TestATaskIsOneTraceInTheGenAIConventions(t *testing.T) {
	got := receive(t, http.StatusServiceUnavailable)
	trace(t, "OTEL_EXPORTER_OTLP_ENDPOINT", got.url+"/", "OTEL_EXPORTER_OTLP_HEADERS", "authorization=Basic%20a=, x=y")
	want := [][]string{
		{
			"chat gemini-x SPAN_KIND_CLIENT STATUS_CODE_UNSET", "gen_ai.operation.name=chat", "gen_ai.provider.name=gcp.gemini",
			"gen_ai.request.model=gemini-x", "gen_ai.usage.input_tokens=#10", "gen_ai.usage.output_tokens=#3", "langsmith.span.kind=llm",
			`{"arguments":{"command":"env"},"id":"c1","name":"run_command","type":"tool_call"}`, `"finish_reason":"tool_call"`,
		},
		{"execute_tool run_command SPAN_KIND_INTERNAL STATUS_CODE_UNSET", "gen_ai.tool.name=run_command", "gen_ai.tool.call.id=c1", "langsmith.span.kind=tool"},
		{"execute_tool db__login SPAN_KIND_INTERNAL STATUS_CODE_ERROR", "gen_ai.tool.call.id=c2", "error.type=refused", "event exception"},
		{"chat gemini-x SPAN_KIND_CLIENT STATUS_CODE_ERROR"},
		{`"finish_reason":"stop"`},
		{"invoke_agent belay", "langsmith.span.kind=chain", "langsmith.metadata.session_id=conv/1", "gen_ai.conversation.id=conv/1", "output.value=Done."},
	}
	if len(got.spans) != len(want) || got.path != "/v1/traces" || got.header.Get("Authorization") != "Basic a=" {
		t.Fatalf("%d spans at %s, with %v", len(got.spans), got.path, got.header)
	}
	root := got.spans[len(want)-1]
	for i, s := range got.spans {
		for _, part := range want[i] {
			if !strings.Contains(describe(s), part) {
				t.Errorf("want %s in %s", part, describe(s))
			}
		}
		if len(s.GetTraceId()) != 16 || !bytes.Equal(s.GetTraceId(), root.GetTraceId()) || bytes.Equal(s.GetParentSpanId(), root.GetSpanId()) == (s == root) ||
			s.GetStartTimeUnixNano() == 0 || s.GetEndTimeUnixNano() < s.GetStartTimeUnixNano() || len(s.ProtoReflect().GetUnknown()) > 0 {
			t.Errorf("malformed: %v", s)
		}
	}
	checkMasked(t, "the trace", got.raw)
}

func TestLangSmithWithoutContent(t *testing.T) {
	got := receive(t)
	trace(t, "LANGCHAIN_API_KEY", "key", "LANGSMITH_ENDPOINT", got.url, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "false")
	if got.path != "/otel/v1/traces" || got.header.Get("X-Api-Key") != "key" || got.header.Get("Langsmith-Project") != "belay" || len(got.spans) != 6 {
		t.Errorf("%d spans at %s, with %v", len(got.spans), got.path, got.header)
	}
	for _, content := range []string{"be brief", "Looking", "Done.", "overloaded", `"env"`} {
		if strings.Contains(got.raw, content) {
			t.Errorf("%q was sent", content)
		}
	}
}

func TestWhereTracesGo(t *testing.T) {
	for _, c := range [][]string{
		{""},
		{"", "LANGSMITH_TRACING", "true", "OTEL_SERVICE_NAME", "x"},
		{"", "LANGSMITH_API_KEY", "k", "LANGCHAIN_TRACING_V2", "false"},
		{"", "OTEL_EXPORTER_OTLP_ENDPOINT", "http://a", "OTEL_SDK_DISABLED", "true"},
		{"https://api.smith.langchain.com/otel/v1/traces", "LANGSMITH_API_KEY", "k"},
		{"http://b/x", "OTEL_EXPORTER_OTLP_ENDPOINT", "http://a", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://b/x"},
	} {
		endpoints, err := endpointsOf(settings(c[1:]...))
		var urls []string
		for _, e := range endpoints {
			urls = append(urls, e.url)
		}
		if strings.Join(urls, " ") != c[0] || err != nil {
			t.Errorf("%v: %v, %v", c, urls, err)
		}
	}
}

func TestAnEndpointThatRefusesIsReported(t *testing.T) {
	for address, want := range map[string]string{
		receive(t, 401).url: "401", receive(t, 307).url: "307", "collector:4317": "not an http or https address",
	} {
		err := play(Options{Getenv: settings("OTEL_EXPORTER_OTLP_ENDPOINT", address)})
		if hint.Of(err) == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
