package importer

import (
	"cmp"
	"encoding/json"
	"strings"

	"belay/internal/model"
)

// A langChainMessage is an item of LangChain's messages_to_dict, which closecode stores.
type langChainMessage struct {
	Type string
	Data struct {
		Content   any // text, or a list of texts and blocks
		ToolCalls []struct {
			ID, Name string
			Args     map[string]any
		} `json:"tool_calls"`
		ToolCallID string `json:"tool_call_id"`
		Status     string
	}
}

// fromLangChain drops system messages, since belay has its own prompt. A call
// that has lost its result stays: the history is repaired before every request.
func fromLangChain(payloads []json.RawMessage) (messages []model.Message, damaged int) {
	for _, payload := range payloads {
		var theirs langChainMessage
		if json.Unmarshal(payload, &theirs) != nil {
			damaged++
			continue
		}
		m := model.Message{Text: textOf(theirs.Data.Content)}
		switch theirs.Type {
		case "system", "SystemMessageChunk":
			continue
		case "human", "HumanMessageChunk":
			m.Role = model.User
		case "ai", "AIMessageChunk":
			m.Role = model.Assistant
			for _, call := range theirs.Data.ToolCalls {
				args := json.RawMessage("{}")
				if call.Args != nil {
					args, _ = json.Marshal(call.Args) // it came from JSON
				}
				m.Calls = append(m.Calls, model.Call{ID: call.ID, Name: cmp.Or(call.Name, "unknown"), Args: args})
			}
		case "tool", "ToolMessageChunk":
			m.Role, m.CallID, m.IsError = model.Result, theirs.Data.ToolCallID, theirs.Data.Status == "error"
		default:
			damaged++
			continue
		}
		if m.Text != "" || m.Calls != nil || m.Role == model.Result {
			messages = append(messages, m)
		}
	}
	return messages, damaged
}

func textOf(content any) string {
	switch c := content.(type) {
	case string:
		return c
	case map[string]any:
		text, _ := c["text"].(string)
		return text
	case []any:
		var parts []string
		for _, block := range c {
			if text := textOf(block); text != "" {
				parts = append(parts, text)
			}
		}
		return strings.Join(parts, "\n")
	}
	return ""
}
