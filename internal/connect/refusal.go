package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/internal/connect/schema"
	"belay/internal/model"
	"belay/internal/model/wire"
	"belay/internal/plain"
)

// Providers point to a tool by its name, or as tools.17, tools[17] or function_declarations[17].
var position = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:tools|[dD]eclarations)[.\[](\d+)`) })

func (s *source) Refused(cause error, sent []string) bool {
	f, ok := errors.AsType[*wire.Failure](cause)
	if !ok || f.Status != http.StatusBadRequest && f.Status != http.StatusUnprocessableEntity || f.Temporary {
		return false
	}
	said := cause.Error()
	if errors.Is(cause, model.ErrContextLength) || strings.Contains(said, "messages.") || strings.Contains(said, "messages[") {
		return false
	}
	suspects := strings.FieldsFunc(said, func(r rune) bool { return r != '_' && legal(string(r)) == "_" })
	for _, m := range position().FindAllStringSubmatch(said, -1) {
		if i, err := strconv.Atoi(m[1]); err == nil && i < len(sent) {
			suspects = append(suspects, sent[i])
		}
	}
	ours := slices.DeleteFunc(slices.Clone(sent), func(name string) bool {
		_, ok := s.named(name)
		return !ok || s.refused[name]
	})
	withdrew := false
	for _, name := range ours {
		if slices.Contains(suspects, name) {
			s.refused[name], withdrew = true, true
			s.tell(fmt.Errorf("%s is set aside, since the model's provider refuses it: %s", name, plain.Clip(said, 300)))
		}
	}
	aboutSchemas := slices.ContainsFunc([]string{"schema", "parameters", "tools", "function", "grammar"}, func(word string) bool {
		return strings.Contains(strings.ToLower(said), word)
	})
	if withdrew || s.loose || len(ours) == 0 || !aboutSchemas {
		return withdrew
	}
	s.loose = true
	s.tell(fmt.Errorf("the model's provider refuses some schema, so those of connectors now go as text: %s", plain.Clip(said, 300)))
	return true
}

// loosened moves a schema into the description, and keeps only the arguments' names.
func loosened(description string, adapted json.RawMessage) (string, json.RawMessage) {
	names, _ := schema.Arguments(adapted)
	properties := map[string]struct{}{}
	for _, name := range names {
		if legal(name) == name && len(name) <= maxName {
			properties[name] = struct{}{}
		}
	}
	loose, _ := json.Marshal(map[string]any{"type": "object", "properties": properties}) // names only
	return description + "\nArguments: " + string(adapted), loose
}
