package rpcline

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
)

func TestOnlyMessagesPass(t *testing.T) {
	const next = `{"jsonrpc":"2.0","method":"next"}` + "\n"
	for _, c := range []struct {
		line, answer string
		passes       bool
	}{
		{line: `{"jsonrpc":"2.0","id":0,"method":"m"}`, passes: true},
		{line: `{"jsonrpc":"2.0","id":"a","result":null}`, passes: true},
		{line: " \r"},
		{line: `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`},
		{line: `{"jsonrpc":`, answer: `"id":null,"error":{"code":-32700`},
		{line: strings.Repeat("[", 20000) + strings.Repeat("]", 20000), answer: `"code":-32700`},
		{line: `[]`, answer: `"id":null,"error":{"code":-32600`},
		{line: `{"jsonrpc":"2.0","id":3}`, answer: `"id":3,"error":{"code":-32600`},
		{line: `{"id":7,"method":"m"}`, answer: `"id":7,"error":{"code":-32600`},
		{line: `{"jsonrpc":"2.0","id":"a","method":5}`, answer: `"id":"a","error":{"code":-32600`},
		{line: `{"jsonrpc":"2.0","id":{},"method":"m"}`, answer: `"id":null,"error":{"code":-32600`},
		{line: `"` + strings.Repeat("x", MaxLineBytes) + `"`, answer: "up to 8 MiB"},
	} {
		var out strings.Builder
		got, err := io.ReadAll(New(strings.NewReader(c.line+"\n"+next), &out, 0))
		want := next
		if c.passes {
			want = c.line + "\n" + next
		}
		if err != nil || string(got) != want || !strings.Contains(out.String(), c.answer) || c.answer == "" && out.Len() > 0 {
			t.Errorf("%.60q: passed %.200q, answered %q, %v", c.line, got, &out, err)
		}
	}
}

func TestTheEndComesOnceRequestsAreAnswered(t *testing.T) {
	c := New(strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"m"}`), io.Discard, time.Hour)
	in := bufio.NewReader(c)
	if _, err := in.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(c, `{"jsonrpc":"2.0","method":"progress"}`)
	if open := c.open.Load(); open != 1 {
		t.Fatalf("%d requests are open", open)
	}
	_, _ = io.WriteString(c, `{"jsonrpc":"2.0","id":1,"result":{}}`)
	if _, err := in.ReadByte(); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
}
