package access

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"
)

const token = "open sesame"

func request(url string, header ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, url, nil)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return r
}

func status(f *Refusal) int {
	if f == nil {
		return http.StatusOK
	}
	return f.Status
}

func TestCheck(t *testing.T) {
	const here, bearer = "http://127.0.0.1:8080/", "Bearer " + token
	for _, c := range []struct {
		url, authorization, origin string
		want                       int
	}{
		{here, bearer, "", 200},
		{here, "bearer  " + token, "", 200},
		{here, "", "", 401},
		{here, "Bearer ", "", 401},
		{here, bearer + "x", "", 401},
		{here, bearer[:len(bearer)-1], "", 401},
		{here, "Basic " + token, "", 401},
		{here + "?token=open+sesame", "", "", 401},

		{"http://localhost:8080/", bearer, "", 200},
		{"http://LOCALHOST.:8080/", bearer, "", 200},
		{"http://[::1]:8080/", bearer, "http://[::1]:8080", 200},
		{"http://192.0.2.7/", bearer, "http://192.0.2.7", 200},
		{"http://box.test:9/", bearer, "", 200},
		{"https://public.test/", bearer, "https://public.test", 200},
		{"http://other.test:8080/", bearer, "", 403},
		{"http://localhost.other.test:8080/", bearer, "", 403},
		{"http://127.0.0.1.other.test:8080/", bearer, "http://127.0.0.1.other.test:8080", 403},

		{here, bearer, "http://127.0.0.1:8080", 200},
		{here, bearer, "https://public.test", 200},
		{here, bearer, "http://public.test", 403},
		{here, bearer, "http://127.0.0.1:8081", 403},
		{here, bearer, "http://127.0.0.1", 403},
		{here, bearer, "http://other.test:8080", 403},
		{here, bearer, "null", 403},
		{"https://localhost:8443/", bearer, "http://localhost:8443", 403},
	} {
		g := New(Options{Token: token, Hosts: []string{"Box.test"}, URL: "https://public.test/"})
		if got := status(g.Check(request(c.url, "Authorization", c.authorization, "Origin", c.origin))); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestNoTokenLetsNobodyIn(t *testing.T) {
	for _, given := range []string{"", " ", "x"} {
		if New(Options{}).Token(request("http://localhost/"), given) == nil {
			t.Errorf("%q was let in", given)
		}
	}
}

func TestTheCookieStandsForTheToken(t *testing.T) {
	const here = "https://localhost:8443/"
	g, w := New(Options{Token: token}), httptest.NewRecorder()
	if g.Swap(w, request(here), "wrong") == nil || len(w.Result().Cookies()) > 0 {
		t.Fatal("a wrong token was swapped")
	}
	w = httptest.NewRecorder()
	if refusal := g.Swap(w, request(here), token); refusal != nil {
		t.Fatal(refusal)
	}
	c := w.Result().Cookies()[0]
	if !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteStrictMode || strings.Contains(c.Value, token) {
		t.Fatalf("the cookie is %v", c)
	}
	cookie := c.Name + "=" + c.Value
	for want, requests := range map[int][]*http.Request{
		200: {request(here, "Cookie", cookie), request(here, "Cookie", c.Name+"=planted; "+cookie, "Sec-Fetch-Site", "same-origin")},
		401: {request(here, "Cookie", cookie+"x"), request(here, "Cookie", cookie, "Sec-Fetch-Site", "same-site")},
		403: {request(here, "Cookie", cookie, "Origin", "https://localhost:3000")},
	} {
		for _, r := range requests {
			if got := status(g.Check(r)); got != want {
				t.Errorf("%v: got %d, want %d", r.Header, got, want)
			}
		}
	}
	if New(Options{Token: token}).Check(request(here, "Cookie", cookie)) == nil {
		t.Error("the cookie outlived its process")
	}
}

func TestGuessesAreSlowed(t *testing.T) {
	var g guesses
	now, guesser := time.Now(), network("[2001:db8::1]:1")
	for range 100 {
		if wait := g.turn(guesser, true, now); wait > 0 {
			t.Fatalf("right tokens wait %v", wait)
		}
	}
	answered := map[bool]int{}
	for range 1000 {
		if wait := g.turn(guesser, false, now); wait <= longestWait {
			answered[wait > 0]++
		}
	}
	if answered[false] != freeGuesses || answered[true] != int(longestWait/guessEvery) {
		t.Errorf("of 1000 guesses, %d were answered at once and %d later", answered[false], answered[true])
	}
	if g.turn(network("[2001:db8::2]:2"), true, now) <= 0 {
		t.Error("a right token from the guesser's network is told apart by its speed")
	}
	if g.turn(network("192.0.2.1:1"), true, now) > 0 || g.turn(guesser, true, now.Add(time.Minute)) > 0 {
		t.Error("another address waits, or the guesser does for ever")
	}
	for addr, i := netip.MustParseAddr("198.18.0.0"), 0; i < 2*maxGuessers; addr, i = addr.Next(), i+1 {
		g.turn(netip.PrefixFrom(addr, 32), false, now)
	}
	if len(g.paid) > maxGuessers+1 {
		t.Errorf("%d addresses are held", len(g.paid))
	}
}

func TestAFloodOfGuessesIsRefusedButABrowserStaysIn(t *testing.T) {
	g, w := New(Options{Token: token}), httptest.NewRecorder()
	g.Swap(w, request("http://localhost/"), token)
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	var last *Refusal
	for range 200 {
		last = g.Token(request("http://localhost/").WithContext(gone), "guess")
	}
	if status(last) != http.StatusTooManyRequests {
		t.Errorf("the last guess got %v", last)
	}
	r := request("http://localhost/")
	if r.AddCookie(w.Result().Cookies()[0]); g.Check(r) != nil {
		t.Error("the guesses locked out a browser that had signed in")
	}
}

func TestLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "127.8.0.1": true, "::1": true, "[::1]": true, "localhost": true,
		"": false, "0.0.0.0": false, "::": false, "192.0.2.1": false, "localhost.other.test": false,
	} {
		if Loopback(host) != want {
			t.Errorf("Loopback(%q) is not %v", host, want)
		}
	}
}
