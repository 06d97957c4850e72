// Package a2a offers the service to other agents over A2A's JSON-RPC binding, in versions 1.0
// and 0.3 and in the early tasks/send. A request is answered in the shape of its own version.
//
// The official Go library is not used: its 0.3 half links gRPC, and it has no tasks/send.
package a2a

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"belay/internal/access"
	"belay/internal/hint"
	"belay/internal/service"
)

// Options say what is served, and to whom.
type Options struct {
	Service *service.Service
	Guard   *access.Guard
	URL     string // as the card gives it

	started time.Time
}

// Mount adds POST / and the cards.
func Mount(mux *http.ServeMux, o Options) {
	o.started = time.Now()
	mux.HandleFunc("POST /{$}", o.serve)
	mux.HandleFunc("GET /.well-known/agent-card.json", o.card)
	mux.HandleFunc("GET /.well-known/agent.json", o.card)
}

// An object is JSON on its way out.
type object = map[string]any

// A call is one request and its answer.
type call struct {
	service *service.Service
	w       http.ResponseWriter
	r       *http.Request
	id      json.RawMessage // nil is written as null
	params  json.RawMessage
	version version
}

// The errors of JSON-RPC and A2A that the service has no word for.
var (
	errParse       = errors.New("the body is not JSON")
	errRequest     = errors.New("this is not a JSON-RPC 2.0 request")
	errMethod      = errors.New("there is no such method")
	errCancel      = errors.New("the task cannot be canceled")
	errPush        = errors.New("push notifications are not supported")
	errUnsupported = errors.New("the operation is not supported")
	errContent     = errors.New("the content type is not supported")
	errNoCard      = errors.New("there is no extended card")
	errVersion     = errors.New("the version of A2A is not supported")
)

var codes = []struct {
	err    error
	code   int
	reason string // for the errors that are A2A's own
}{
	{errParse, -32700, ""},
	{errRequest, -32600, ""},
	{service.ErrTooLarge, -32600, ""},
	{errMethod, -32601, ""},
	{service.ErrInvalid, -32602, ""},
	{service.ErrBusy, serverError, ""},
	{service.ErrDraining, serverError, ""},
	{service.ErrNoTask, -32001, "TASK_NOT_FOUND"},
	{errCancel, -32002, "TASK_NOT_CANCELABLE"},
	{errPush, -32003, "PUSH_NOTIFICATION_NOT_SUPPORTED"},
	{errUnsupported, -32004, "UNSUPPORTED_OPERATION"},
	{service.ErrFinished, -32004, "UNSUPPORTED_OPERATION"},
	{service.ErrAtWork, -32004, "UNSUPPORTED_OPERATION"},
	{errContent, -32005, "CONTENT_TYPE_NOT_SUPPORTED"},
	{errNoCard, -32007, "EXTENDED_AGENT_CARD_NOT_CONFIGURED"},
	{errVersion, -32009, "VERSION_NOT_SUPPORTED"},
}

const (
	serverError   = -32000
	internalError = -32603
)

func (o Options) serve(w http.ResponseWriter, r *http.Request) {
	c := &call{service: o.Service, w: w, r: r}
	if refusal := o.Guard.Check(r); refusal != nil {
		refusal.Headers(w.Header())
		service.WriteJSON(w, refusal.Status, c.envelope("error", object{"code": serverError, "message": refusal.Reason}))
		return
	}
	method, err := c.read()
	if err == nil {
		err = c.dispatch(method)
	}
	if err != nil {
		c.fail(err)
	}
}

func (c *call) read() (method string, err error) {
	body, err := service.ReadBody(c.w, c.r)
	if err != nil {
		return "", err
	}
	if !json.Valid(body) {
		return "", errParse
	}
	var request struct {
		JSONRPC, Method any
		ID, Params      json.RawMessage
	}
	if json.Unmarshal(body, &request) != nil {
		return "", fmt.Errorf("%w: send one object, not a batch", errRequest)
	}
	if len(request.ID) > 0 && strings.IndexByte("{[tf", request.ID[0]) >= 0 {
		return "", fmt.Errorf("%w: its id must be a string or a number", errRequest)
	}
	c.id, c.params = request.ID, withoutUnderscores(request.Params)
	if c.params == nil {
		c.params = []byte("{}")
	}
	if method, _ = request.Method.(string); method == "" || request.JSONRPC != "2.0" {
		return "", fmt.Errorf(`%w: it needs "jsonrpc":"2.0" and a method`, errRequest)
	}
	return method, nil
}

// withoutUnderscores lets a field go by its name in the proto file too, as ProtoJSON requires.
// Decoding ignores case.
func withoutUnderscores(params json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(params, &fields) != nil {
		return params
	}
	renamed := map[string]json.RawMessage{}
	for name, value := range fields {
		if name == "message" || name == "configuration" {
			value = withoutUnderscores(value)
		}
		renamed[strings.ReplaceAll(name, "_", "")] = value
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // a data part reaches the model as it was written
	_ = encoder.Encode(renamed)
	return out.Bytes()
}

// dispatch takes the version from the method's name, which tells it even where a caller sends no header.
func (c *call) dispatch(method string) error {
	if c.version = v10; strings.Contains(method, "/") {
		c.version = v03
	}
	asked := strings.TrimSpace(cmp.Or(c.r.Header.Get("A2A-Version"), c.r.URL.Query().Get("A2A-Version")))
	switch major, rest, _ := strings.Cut(asked, "."); major + "." + strings.Split(rest, ".")[0] {
	case ".", "0.1", "0.2", "0.3", "1.0", "1.":
	default:
		return fmt.Errorf("%w: belay speaks 1.0 and 0.3, not %.20q", errVersion, asked)
	}
	switch method {
	case "tasks/send", "tasks/sendSubscribe":
		c.version = v01
		return c.send(method == "tasks/sendSubscribe")
	case "SendMessage", "message/send":
		return c.send(false)
	case "SendStreamingMessage", "message/stream":
		return c.send(true)
	case "GetTask", "tasks/get":
		return c.get()
	case "CancelTask", "tasks/cancel":
		return c.cancel()
	case "SubscribeToTask", "tasks/resubscribe":
		return c.subscribe()
	case "ListTasks":
		return c.list()
	case "GetExtendedAgentCard":
		return fmt.Errorf("%w: %s", errUnsupported, errNoCard.Error())
	case "agent/getAuthenticatedExtendedCard":
		return errNoCard
	case "CreateTaskPushNotificationConfig", "GetTaskPushNotificationConfig", "ListTaskPushNotificationConfigs", "DeleteTaskPushNotificationConfig",
		"tasks/pushNotificationConfig/set", "tasks/pushNotificationConfig/get", "tasks/pushNotificationConfig/list", "tasks/pushNotificationConfig/delete",
		"tasks/pushNotification/set", "tasks/pushNotification/get":
		return errPush
	}
	return fmt.Errorf("%w: %.80q", errMethod, method)
}

func (c *call) envelope(key string, value any) object {
	return object{"jsonrpc": "2.0", "id": c.id, key: value}
}

func (c *call) answer(result any) {
	service.WriteJSON(c.w, http.StatusOK, c.envelope("result", result))
}

func (c *call) fail(err error) {
	service.WriteJSON(c.w, cmp.Or(service.Status(err, c.w.Header()), http.StatusOK), c.failure(err))
}

func (c *call) failure(err error) object {
	body := object{"code": internalError, "message": hint.Text(err)}
	for _, known := range codes {
		if errors.Is(err, known.err) {
			if body["code"] = known.code; c.version == v10 && known.reason != "" {
				body["data"] = []object{{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": known.reason, "domain": "a2a-protocol.org"}}
			}
			break
		}
	}
	return c.envelope("error", body)
}
