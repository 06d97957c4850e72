package record

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/internal/hint"
)

const langSmith = "https://api.smith.langchain.com"

// An endpoint takes OTLP over HTTP.
type endpoint struct {
	url    string
	header http.Header
	remedy string // what to check when it refuses
}

// endpointsOf lists where the user has asked traces to go, which by default is nowhere.
func endpointsOf(getenv func(string) string) (endpoints []endpoint, err error) {
	for _, e := range []endpoint{collector(getenv), langSmithEndpoint(getenv)} {
		if e.url == "" {
			continue
		}
		if u, bad := url.Parse(e.url); bad != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			err = errors.Join(err, hint.Errorf(e.remedy, "no traces were sent: their endpoint is not an http or https address"))
			continue
		}
		endpoints = append(endpoints, e)
	}
	return endpoints, err
}

func collector(getenv func(string) string) endpoint {
	if strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") || getenv("OTEL_TRACES_EXPORTER") == "none" {
		return endpoint{}
	}
	e := endpoint{
		url: getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), header: http.Header{},
		remedy: "check OTEL_EXPORTER_OTLP_ENDPOINT and its headers; belay speaks OTLP over HTTP, usually on port 4318",
	}
	if base := getenv("OTEL_EXPORTER_OTLP_ENDPOINT"); e.url == "" && base != "" {
		e.url = strings.TrimRight(base, "/") + "/v1/traces"
	}
	for pair := range strings.SplitSeq(cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS"), getenv("OTEL_EXPORTER_OTLP_HEADERS")), ",") {
		if name, value, found := strings.Cut(pair, "="); found {
			if decoded, err := url.PathUnescape(value); err == nil {
				value = decoded
			}
			e.header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return e
}

func langSmithEndpoint(getenv func(string) string) endpoint {
	setting := func(name string) string { return cmp.Or(getenv("LANGSMITH_"+name), getenv("LANGCHAIN_"+name)) }
	key := setting("API_KEY")
	if key == "" || isFalse(setting("TRACING")) || isFalse(setting("TRACING_V2")) {
		return endpoint{}
	}
	header := http.Header{}
	header.Set("X-Api-Key", key)
	header.Set("Langsmith-Project", cmp.Or(setting("PROJECT"), "belay"))
	return endpoint{
		url: strings.TrimRight(cmp.Or(setting("ENDPOINT"), langSmith), "/") + "/otel/v1/traces", header: header,
		remedy: "check LANGSMITH_API_KEY and LANGSMITH_ENDPOINT, or set LANGSMITH_TRACING=false",
	}
}

func isFalse(value string) bool {
	return slices.Contains([]string{"false", "0", "no", "off", "no_content"}, strings.ToLower(strings.TrimSpace(value)))
}
