package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

var adapted = map[string]string{
	``:     `{"properties":{},"type":"object"}`,
	`null`: `{"properties":{},"type":"object"}`,
	`{"$schema":"x","type":"object","properties":{"a":{"$ref":"#/$defs/n","description":"A"}},"$defs":{"n":{"type":"integer","maximum":9007199254740993}}}`: `{"properties":{"a":{"description":"A","maximum":9007199254740993,"type":"integer"}},"type":"object"}`,
	`{"$ref":"#/definitions/t","definitions":{"t":{"type":"object","properties":{"next":{"$ref":"#/definitions/t"}}}}}`:                                     `{"properties":{"next":{}},"type":"object"}`,
	`{"properties":{"a":{"$ref":"https://example.com/a.json"},"$ref":{"type":"string"}}}`:                                                                   `{"properties":{"$ref":{"type":"string"},"a":{}},"type":"object"}`,
	`{"oneOf":[{"properties":{"k":{"const":"a"},"x":{"type":"string"}},"required":["k","x"]},{"properties":{"k":{"const":"b"}},"required":["k"]}]}`:         `{"properties":{"k":{"anyOf":[{"const":"a"},{"const":"b"}]},"x":{"type":"string"}},"required":["k"],"type":"object"}`,
	`{"properties":{"l":{"type":["array","null"]},"s":{"type":["string","int"]}}}`:                                                                          `{"properties":{"l":{"items":{},"type":["array","null"]},"s":{}},"type":"object"}`,
	`{"allOf":[{"properties":{"a":true},"required":["a"]},{"properties":{"b":true}}],"not":{}}`:                                                             `{"properties":{"a":{},"b":{}},"required":["a"],"type":"object"}`,
	`{"properties":{"l":{"type":"array","required":true},"s":{"type":"str","pattern":"(?=x)"}},"required":["l","l",3]}`:                                     `{"properties":{"l":{"items":{},"type":"array"},"s":{}},"required":["l"],"type":"object"}`,
}

func TestAdapt(t *testing.T) {
	for in, want := range adapted {
		if got, err := Adapt([]byte(in)); string(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", in, got, err, want)
		}
	}
}

func TestWhatCannotBeAdapted(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, `"d%d":{"properties":{"a":{"$ref":"#/d%d"},"b":{"$ref":"#/d%[2]d"},"c":{"$ref":"#/d%[2]d"}}},`, i, i+1)
	}
	for _, in := range []string{`[]`, `{`, `{"type":"string"}`, `{"description":"` + strings.Repeat("x", MaxBytes) + `"}`, `{` + doubling.String() + `"$ref":"#/d0"}`} {
		if got, err := Adapt([]byte(in)); err == nil {
			t.Errorf("%.60s gives %.60s", in, got)
		}
	}
}

func FuzzAdapt(f *testing.F) {
	for in := range adapted {
		f.Add(in)
	}
	f.Fuzz(func(t *testing.T, in string) {
		out, err := Adapt([]byte(in))
		var top map[string]any
		if err == nil && (json.Unmarshal(out, &top) == nil && (top["type"] != "object" || top["oneOf"] != nil || top["$ref"] != nil)) {
			t.Fatalf("%s gives %s", in, out)
		}
	})
}
