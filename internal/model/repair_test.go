package model

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func randomHistory(r *rand.Rand) (history []Message) {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	id := func() string { return pick("", "a", "b", "call_2", "functions.ls:0") }
	for range r.IntN(8) {
		m := Message{Role: Role(pick("user", "assistant", "tool")), Text: pick("", " ", "text"), CallID: id(), Model: pick("me", "other"), Reasoning: "hm"}
		for range r.IntN(3) {
			m.Calls = append(m.Calls, Call{ID: id(), Name: pick("ls", "", "a.b"), Args: json.RawMessage(pick(`{}`, `{"a":`, ``, `[]`))})
		}
		history = append(history, m)
	}
	return history
}

func TestRepairMakesAnyHistoryAcceptable(t *testing.T) {
	for seed := range uint64(3000) {
		history := randomHistory(rand.New(rand.NewPCG(seed, 0)))
		got := Repair(history, "me")
		fail := func(why string) { t.Fatalf("seed %d: %s: %+v", seed, why, got) }
		if !reflect.DeepEqual(history, randomHistory(rand.New(rand.NewPCG(seed, 0)))) {
			fail("the argument changed")
		}
		if got[0].Role != User || got[len(got)-1].Role == Assistant {
			fail("wrong ends")
		}
		var open, seen []string
		for _, m := range got {
			switch {
			case blank(m.Text) && len(m.Calls) == 0:
				fail("an empty message")
			case m.Reasoning != "" && m.Model != "me":
				fail("another model's reasoning")
			case (m.Role == Result) != (len(open) > 0), m.Role == Result && m.CallID != open[0]:
				fail("results do not follow their calls")
			case m.Role == Result:
				open = open[1:]
			}
			for _, c := range m.Calls {
				if c.ID == "" || c.Name == "" || slices.Contains(seen, c.ID) || word(c.ID, maxID) != c.ID || !IsObject(c.Args) {
					fail("a malformed call")
				}
				open, seen = append(open, c.ID), append(seen, c.ID)
			}
		}
		if len(open) > 0 || !reflect.DeepEqual(Repair(got, "me"), got) {
			fail("it needs a second repair")
		}
	}
}

func TestRepairKeepsResultsWithTheirCalls(t *testing.T) {
	got := Repair([]Message{
		{Role: User, Text: "go"},
		{Role: Assistant, Calls: []Call{{ID: "a", Name: "x"}, {ID: "b", Name: "y"}, {ID: "c", Name: "z"}}},
		{Role: Result, CallID: "b", Text: "of b"},
		{Role: User, Text: "stop"},
		{Role: Result, CallID: "a", Text: "of a"},
	}, "me")
	var texts []string
	for _, m := range got[2:] {
		texts = append(texts, m.Text)
	}
	if want := []string{"of a", "of b", noResult, "stop"}; !slices.Equal(texts, want) {
		t.Errorf("got %q, want %q", texts, want)
	}
}

func TestCachedTokensHaveTheirOwnPrices(t *testing.T) {
	got := Price{Input: 2, Output: 10, CacheRead: 0.2, CacheWrite: 2.5}.Cost(Usage{Input: 4e6, Output: 1e6, CacheRead: 2e6, CacheWrite: 1e6})
	if math.Abs(got-14.9) > 1e-9 {
		t.Errorf("cost %g, want 14.9", got)
	}
}
