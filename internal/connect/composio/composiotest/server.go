// Package composiotest stands in for Composio's API in tests. Its paths, fields, pages and errors
// follow the types of the official Python client (composio-base-py, July 2026) and the published
// OpenAPI document. It has never been compared with the running service.
package composiotest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Key is the only key that the server takes.
const Key = "ak_test0123456789"

// pageSize is small, so that every list has several pages.
const pageSize = 2

type object = map[string]any

// A Server has the apps gmail and slack, which need an account, and hackernews, which does not.
type Server struct {
	URL string

	mu       sync.Mutex
	configs  []object
	accounts []object
	calls    []string
	limited  bool
}

var tools = map[string][]string{
	"gmail": {"GMAIL_FETCH_EMAILS", "GMAIL_LIST_LABELS", "GMAIL_SEND_EMAIL"}, "slack": {"SLACK_SEND_MESSAGE"}, "hackernews": {"HACKERNEWS_GET_FRONTPAGE"},
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s, mux := &Server{}, http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request, object) (int, any){
		"GET /toolkits": toolkits, "GET /tools": listTools, "POST /tools/execute/{slug}": s.execute,
		"GET /auth_configs": s.listConfigs, "POST /auth_configs": s.addConfig, "POST /connected_accounts/link": s.link,
		"GET /connected_accounts": s.listAccounts, "GET /connected_accounts/{id}": s.account, "DELETE /connected_accounts/{id}": s.account,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /api/v3.1", 1), func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			var body object
			_ = json.NewDecoder(r.Body).Decode(&body)
			if slug := r.PathValue("slug"); slug != "" {
				arguments, _ := json.Marshal(body["arguments"])
				s.calls = append(s.calls, slug+" "+string(arguments))
			}
			status, answer := refuse(http.StatusUnauthorized, "Invalid API key")
			if s.limited {
				w.Header().Set("Retry-After", "30")
				status, answer = refuse(http.StatusTooManyRequests, "Too many requests")
			} else if r.Header.Get("x-api-key") == Key {
				status, answer = handle(r, body)
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
	mux.HandleFunc("GET /link/{id}", func(_ http.ResponseWriter, r *http.Request) { s.SetStatus(r.PathValue("id"), "ACTIVE") })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// SetStatus changes an account. The first is ca_1.
func (s *Server) SetStatus(id, status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	find(s.accounts, id)["status"] = status
}

// Limit turns the rate limit on or off.
func (s *Server) Limit(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limited = on
}

// Calls lists the requests to execute a tool, refused ones too.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func refuse(status int, message string) (int, any) {
	return status, object{"error": object{"message": message, "code": status, "status": status, "request_id": "r1"}}
}

func find(all []object, id any) object {
	if i := slices.IndexFunc(all, func(o object) bool { return o["id"] == id }); i >= 0 {
		return all[i]
	}
	return nil
}

func page(r *http.Request, all []object, keep func(object) bool) (int, any) {
	all = slices.DeleteFunc(append([]object{}, all...), func(o object) bool { return !keep(o) })
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	answer := object{"items": all[from:min(from+pageSize, len(all))], "total_items": len(all), "next_cursor": nil}
	if from+pageSize < len(all) {
		answer["next_cursor"] = strconv.Itoa(from + pageSize)
	}
	return http.StatusOK, answer
}

func slugOf(o object) string { return o["toolkit"].(object)["slug"].(string) }

func toolkits(r *http.Request, _ object) (int, any) {
	var all []object
	for _, slug := range []string{"slack", "hackernews", "gmail"} {
		all = append(all, object{
			"slug": slug, "name": slug, "no_auth": slug == "hackernews", "auth_schemes": []string{"OAUTH2"}, "composio_managed_auth_schemes": []string{"OAUTH2"},
			"meta": object{"description": "The " + slug + " app", "tools_count": len(tools[slug])},
		})
	}
	return page(r, all, func(o object) bool {
		return strings.Contains(o["slug"].(string), strings.ToLower(r.FormValue("search")))
	})
}

func listTools(r *http.Request, _ object) (int, any) {
	var all []object
	for app, slugs := range tools {
		for _, slug := range slugs {
			all = append(all, object{
				"slug": slug, "description": "Does " + slug, "toolkit": object{"slug": app}, "is_deprecated": false, "deprecated": object{"is_deprecated": false},
				"input_parameters": object{"type": "object", "properties": object{"to": object{"type": "string"}}},
			})
		}
	}
	return page(r, all, func(o object) bool { return slugOf(o) == r.FormValue("toolkit_slug") })
}

func (s *Server) listConfigs(r *http.Request, _ object) (int, any) {
	return page(r, s.configs, func(o object) bool { return slugOf(o) == r.FormValue("toolkit_slug") })
}

func (s *Server) addConfig(_ *http.Request, body object) (int, any) {
	if kind, _ := body["auth_config"].(object); body["toolkit"] == nil || kind["type"] != "use_composio_managed_auth" {
		return refuse(http.StatusBadRequest, "Validation error")
	}
	config := object{"id": fmt.Sprint("ac_", len(s.configs)+1), "status": "ENABLED", "toolkit": body["toolkit"]}
	s.configs = append(s.configs, config)
	return http.StatusCreated, object{"auth_config": object{"id": config["id"]}, "toolkit": body["toolkit"]}
}

func (s *Server) link(_ *http.Request, body object) (int, any) {
	config := find(s.configs, body["auth_config_id"])
	if config == nil || body["user_id"] == nil {
		return refuse(http.StatusBadRequest, "Validation error")
	}
	id := fmt.Sprint("ca_", len(s.accounts)+1)
	s.accounts = slices.Insert(s.accounts, 0, object{"id": id, "status": "INITIATED", "status_reason": nil, "toolkit": config["toolkit"], "user_id": body["user_id"]})
	return http.StatusCreated, object{"connected_account_id": id, "redirect_url": s.URL + "/link/" + id, "link_token": "lk"}
}

func (s *Server) listAccounts(r *http.Request, _ object) (int, any) {
	return page(r, s.accounts, func(o object) bool { return o["user_id"] == r.FormValue("user_ids") })
}

func (s *Server) account(r *http.Request, _ object) (int, any) {
	account := find(s.accounts, r.PathValue("id"))
	switch {
	case account["user_id"] == nil:
		return refuse(http.StatusNotFound, "Connected account not found")
	case r.Method == http.MethodDelete:
		account["user_id"] = nil
		return http.StatusOK, object{"success": true}
	}
	return http.StatusOK, account
}

func (s *Server) execute(r *http.Request, body object) (int, any) {
	account := find(s.accounts, body["connected_account_id"])
	arguments, _ := body["arguments"].(object)
	switch {
	case !slices.Contains(tools["hackernews"], r.PathValue("slug")) && (account["status"] != "ACTIVE" || account["user_id"] != body["user_id"]):
		return refuse(http.StatusBadRequest, "No usable connected account")
	case arguments["to"] == "":
		return http.StatusOK, object{"successful": false, "error": "Recipient is empty", "data": object{}}
	}
	return http.StatusOK, object{"successful": true, "error": nil, "data": object{"id": "sent-1"}}
}
