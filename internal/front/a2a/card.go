package a2a

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// card answers a caller that says 1.0 with that version's fields alone. Any other may be of any
// version, since clients read the card before they choose one, and gets the fields of all.
func (o Options) card(w http.ResponseWriter, r *http.Request) {
	release, _, _ := strings.Cut(o.Service.App.Version, " ")
	card := object{
		"name":    "belay",
		"version": release,
		"description": "Carries out tasks in a shell. Looking is free, a change needs an approval unless it can be undone, " +
			"and disasters are refused.",
		"supportedInterfaces": []object{
			{"url": o.URL, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"},
			{"url": o.URL, "protocolBinding": "JSONRPC", "protocolVersion": "0.3"},
		},
		"capabilities":         object{"streaming": true, "pushNotifications": false},
		"defaultInputModes":    []string{"text/plain", "application/json"},
		"defaultOutputModes":   []string{"text/plain"},
		"securityRequirements": []object{{"schemes": object{"bearer": object{}}}},
		"skills": []object{{
			"id": "terminal", "name": "Terminal", "tags": []string{"shell", "files", "packages", "administration"},
			"description": "Runs commands, reads and edits files, and installs packages, to do what a sentence asks.",
			"examples":    []string{"What OS is this?", "Find what fills the disk", "Make the failing test pass"},
		}},
	}
	bearer := object{"httpAuthSecurityScheme": object{"scheme": "Bearer"}}
	card["securitySchemes"] = object{"bearer": bearer}
	if !strings.HasPrefix(cmp.Or(r.Header.Get("A2A-Version"), r.URL.Query().Get("A2A-Version")), "1") {
		bearer["type"], bearer["scheme"] = "http", "bearer"
		maps.Copy(card, object{
			"url": o.URL, "protocolVersion": "0.3.0", "preferredTransport": "JSONRPC",
			"security": []object{{"bearer": []string{}}},
		})
	}
	if strings.HasSuffix(r.URL.Path, "/agent.json") {
		card["authentication"] = object{"schemes": []string{"Bearer"}}
	}
	body, _ := json.Marshal(card)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "max-age=60")
	w.Header().Set("Vary", "A2A-Version")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(body)))
	http.ServeContent(w, r, "", o.started, bytes.NewReader(body))
}
