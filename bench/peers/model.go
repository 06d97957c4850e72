package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A script is a model that asks for some commands, one at a time and at once, in Chat Completions or
// Responses. Package modeltest will not do: it refuses the fields that belay does not send.
type script struct {
	commands []string

	mu       sync.Mutex
	requests []time.Time // those that offer a shell; an agent may also ask for a title
	bytes    int         // of the first of them
	outputs  []string
	resident int64
}

type object = map[string]any

type request struct {
	Stream bool
	Tools  []struct {
		Name     string
		Function struct{ Name string }
	}
	Messages, Input []struct {
		Role, Type      string
		Content, Output json.RawMessage
	}
}

// call words a command for whichever shell tool is on offer.
func (r request) call(command string) (tool, arguments string) {
	for _, t := range r.Tools {
		var args object
		switch tool = cmp.Or(t.Name, t.Function.Name); tool {
		case "run_command", "run_shell":
			args = object{"command": command}
		case "bash":
			args = object{"command": command, "description": "A step"}
		case "exec_command":
			args = object{"cmd": command}
		default:
			continue
		}
		return tool, encode(args)
	}
	return "", ""
}

func (r request) outputs() (outputs []string) {
	for _, m := range append(r.Messages, r.Input...) {
		if m.Role == "tool" || m.Type == "function_call_output" {
			outputs = append(outputs, string(m.Content)+string(m.Output))
		}
	}
	return outputs
}

func encode(v any) string {
	data, _ := json.Marshal(v) // maps of text and numbers always encode
	return string(data)
}

func (s *script) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var r request
	body, err := io.ReadAll(req.Body)
	arrived := time.Now()
	if err != nil || json.Unmarshal(body, &r) != nil {
		http.NotFound(w, req)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var tool, arguments string
	if shell, _ := r.call(""); shell != "" {
		s.requests, s.bytes, s.outputs = append(s.requests, arrived), cmp.Or(s.bytes, len(body)), r.outputs()
		if done := len(s.outputs); done < len(s.commands) {
			tool, arguments = r.call(s.commands[done])
		} else {
			s.resident = resident()
		}
	}
	id := fmt.Sprint("call_", len(s.outputs))
	if strings.HasSuffix(req.URL.Path, "/responses") {
		respond(w, id, tool, arguments)
	} else {
		chat(w, r.Stream, id, tool, arguments)
	}
}

func stream(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	io.WriteString(w, "data: "+strings.Join(events, "\n\ndata: ")+"\n\n")
}

func chat(w http.ResponseWriter, streamed bool, id, tool, arguments string) {
	message, finish := object{"role": "assistant", "content": "Done."}, "stop"
	if tool != "" {
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": tool, "arguments": arguments}}
		message, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	usage := object{"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
	reply := func(kind string, choice, usage object) string {
		choice["index"] = 0
		return encode(object{"id": "reply_" + id, "object": kind, "created": 1, "model": "scripted", "choices": []object{choice}, "usage": usage})
	}
	if !streamed {
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, reply("chat.completion", object{"message": message, "finish_reason": finish}, usage))
		return
	}
	const chunk = "chat.completion.chunk"
	stream(w, reply(chunk, object{"delta": message}, nil), reply(chunk, object{"delta": object{}, "finish_reason": finish}, usage), "[DONE]")
}

func respond(w http.ResponseWriter, id, tool, arguments string) {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}
	if tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": tool, "arguments": arguments}
	}
	response := object{"id": "reply_" + id, "usage": object{"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}}
	stream(w, encode(object{"type": "response.created", "response": response}),
		encode(object{"type": "response.output_item.done", "item": item}),
		encode(object{"type": "response.completed", "response": response}))
}
