// Package openai offers the service as a model behind OpenAI's Chat Completions API.
//
// The API keeps no state and has no way to ask, so each request gets a new shell, and an action
// that needs an approval does not run: the answer names it.
package openai

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"belay/internal/access"
	"belay/internal/hint"
	"belay/internal/service"
)

// Options say what is served, and to whom.
type Options struct {
	Service *service.Service
	Guard   *access.Guard
}

// An object is JSON on its way out.
type object = map[string]any

var models = []string{"terminal-agent", "belay"}

// Mount adds all below /v1/.
func Mount(mux *http.ServeMux, o Options) {
	started := time.Now().Unix()
	describe := func(id string) object {
		return object{"id": id, "object": "model", "created": started, "owned_by": "belay"}
	}
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if refusal := o.Guard.Check(r); refusal != nil {
				refusal.Headers(w.Header())
				write(w, failure{status: refusal.Status, message: refusal.Reason})
			} else if err := serve(w, r); err != nil {
				write(w, explain(err, w.Header()))
			}
		})
	}
	handle("POST /v1/chat/completions", o.complete)
	handle("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) error {
		var data []object
		for _, id := range models {
			data = append(data, describe(id))
		}
		service.WriteJSON(w, http.StatusOK, object{"object": "list", "data": data})
		return nil
	})
	handle("GET /v1/models/{id}", func(w http.ResponseWriter, r *http.Request) error {
		err := checkModel(r.PathValue("id"))
		if err == nil {
			service.WriteJSON(w, http.StatusOK, describe(r.PathValue("id")))
		}
		return err
	})
	for _, pattern := range []string{"GET /v1/", "POST /v1/"} {
		handle(pattern, func(http.ResponseWriter, *http.Request) error {
			return failure{status: http.StatusNotFound, code: "unknown_url", message: "belay serves POST /v1/chat/completions and GET /v1/models"}
		})
	}
}

func checkModel(id string) error {
	if slices.Contains(models, id) {
		return nil
	}
	return failure{http.StatusNotFound, fmt.Sprintf("there is no model %.80q here: ask for terminal-agent or belay", id), "model", "model_not_found"}
}

// A failure is an error in the API's own terms.
type failure struct {
	status               int
	message, param, code string
}

func (f failure) Error() string { return f.message }

func invalid(param, format string, args ...any) error {
	return failure{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...), param: param}
}

func explain(err error, h http.Header) failure {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	status := http.StatusInternalServerError
	if errors.Is(err, service.ErrInvalid) {
		status = http.StatusBadRequest
	}
	return failure{status: cmp.Or(service.Status(err, h), status), message: hint.Text(err)}
}

func (f failure) body() object {
	kind := "invalid_request_error"
	switch {
	case f.status == http.StatusUnauthorized:
		f.code = "invalid_api_key"
	case f.status == http.StatusTooManyRequests:
		kind, f.code = "rate_limit_error", "rate_limit_exceeded"
	case f.status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return object{"error": object{"message": f.message, "type": kind, "param": orNull(f.param), "code": orNull(f.code)}}
}

func write(w http.ResponseWriter, f failure) { service.WriteJSON(w, f.status, f.body()) }

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
