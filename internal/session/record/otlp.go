package record

import (
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"belay/internal/plain"
)

// maxAttribute is how many runes of any one text a span holds.
const maxAttribute = 8 << 10

// An encoder writes spans as OTLP protobuf. The official exporter would link gRPC, and
// its generated types register themselves at every start. Numbers are fields of trace.proto.
type encoder struct {
	service string
	mask    masker
	content bool
}

// request wraps what appendSpan made in an ExportTraceServiceRequest.
func (e encoder) request(spans []byte) []byte {
	resource := e.appendAttributes(nil, 1, attributes{"service.name": e.service})
	scopeSpans := append(appendBytes(nil, 1, appendText(nil, 1, "belay")), spans...)
	return appendBytes(nil, 1, appendBytes(appendBytes(nil, 1, resource), 2, scopeSpans))
}

// appendSpan adds s to the fields of a ScopeSpans.
func (e encoder) appendSpan(to []byte, s *span) []byte {
	const internal, client = 1, 3
	b := appendBytes(appendBytes(nil, 1, s.trace[:]), 2, s.id[:])
	if s.parent != [8]byte{} {
		b = appendBytes(b, 4, s.parent[:])
	}
	b = appendText(b, 5, e.mask(s.name))
	if s.client {
		b = appendNumber(b, 6, client)
	} else {
		b = appendNumber(b, 6, internal)
	}
	b = appendTime(appendTime(b, 7, s.start), 8, s.end)
	b = e.appendAttributes(b, 9, s.attributes)
	if e.content {
		b = e.appendAttributes(b, 9, s.content)
	}
	if s.failure != "" {
		b = e.appendFailure(b, s)
	}
	return appendBytes(to, 2, b)
}

// appendFailure sets the error status, and adds the exception event that LangSmith looks for.
func (e encoder) appendFailure(b []byte, s *span) []byte {
	const statusError = 2
	message := s.failure
	if e.content && s.detail != "" {
		message = e.text(s.detail)
	}
	b = e.appendAttributes(b, 9, attributes{"error.type": s.failure})
	exception := appendText(appendTime(nil, 1, s.end), 2, "exception")
	b = appendBytes(b, 11, e.appendAttributes(exception, 3, attributes{"exception.type": s.failure, "exception.message": message}))
	return appendBytes(b, 15, appendNumber(appendText(nil, 2, message), 3, statusError))
}

// appendAttributes writes whatever is neither a number nor a text as JSON in a string.
func (e encoder) appendAttributes(b []byte, field protowire.Number, all attributes) []byte {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		var value []byte
		switch v := all[key].(type) {
		case int:
			value = appendNumber(nil, 3, v)
		case string:
			value = appendText(nil, 1, e.text(v))
		default:
			value = appendBytes(nil, 1, marshal(e.mask.tree(v, maxAttribute)))
		}
		b = appendBytes(b, field, appendBytes(appendText(nil, 1, key), 2, value))
	}
	return b
}

func (e encoder) text(s string) string { return plain.Clip(e.mask(s), maxAttribute) }

func appendBytes(b []byte, field protowire.Number, v []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), v)
}

// appendText mends UTF-8, since one bad byte makes a collector refuse the whole request.
func appendText(b []byte, field protowire.Number, v string) []byte {
	return appendBytes(b, field, []byte(strings.ToValidUTF8(v, "\uFFFD")))
}

func appendNumber(b []byte, field protowire.Number, v int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), uint64(v))
}

func appendTime(b []byte, field protowire.Number, t time.Time) []byte {
	return protowire.AppendFixed64(protowire.AppendTag(b, field, protowire.Fixed64Type), uint64(t.UnixNano()))
}
