package wire

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/plain"
)

// A Failure is an exchange that went wrong.
type Failure struct {
	Err       error
	Status    int           // 0 where the server gave none
	Temporary bool          // another attempt may succeed
	Down      bool          // no connection could be made
	After     time.Duration // the wait that the server asked for; 0 if it named none
	body      string        // in lower case
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

func (f *Failure) says(words ...string) bool { return containsAny(f.body, words...) }

func (f *Failure) spent() bool {
	return f.Status == http.StatusPaymentRequired || f.says("insufficient_quota", "credit_balance_exhausted",
		"spend_limit", "billing_hard_limit", "billing_error", "credit balance is too low", "insufficient balance",
		"specified api usage limits", "key limit exceeded", "free-models-per-day", "perdayperproject")
}

func (f *Failure) badKey() bool {
	return f.Status == http.StatusUnauthorized || f.says("authentication_error", "invalid_api_key", "api_key_invalid", "valid api key")
}

// Unusable reports whether no request would get through: nothing answers, or the key is refused.
func (f *Failure) Unusable() bool { return f.badKey() || f.Status == 0 }

func (f *Failure) tooLong() bool {
	return f.Status == http.StatusRequestEntityTooLarge || f.Status != http.StatusTooManyRequests &&
		f.says("context_length", "context length", "context window", "context size", "context limit", "prompt is too long",
			"prompt too long", "input is too long", "maximum number of tokens", "reduce the length")
}

func unreachable(err error) *Failure {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err // its URL may hold a secret
	}
	_, badCert := errors.AsType[*tls.CertificateVerificationError](err)
	op, _ := errors.AsType[*net.OpError](err)
	return &Failure{
		Err:       err,
		Temporary: !badCert && !errors.Is(err, errRedirect) && !errors.Is(err, http.ErrSchemeMismatch),
		Down:      op != nil && op.Op == "dial",
	}
}

// refusal reads an error from the server. Status is 0 for one inside a stream.
func refusal(status int, header http.Header, body []byte) *Failure {
	text, code := errorText(body)
	f := &Failure{Status: cmp.Or(status, code), After: cmp.Or(retryAfter(header), retryDelay(body)), body: strings.ToLower(string(body))}
	f.Err = errors.New(cmp.Or(text, "no reason given"))
	switch f.Status {
	case 0:
		f.Temporary = !f.says("invalid_request_error", "permission_error", "not_found_error")
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		f.Temporary = true
	default:
		// Groq answers 400 when the model wrote a malformed call.
		f.Temporary = f.Status >= 500 || f.says("tool_use_failed")
	}
	if should, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		f.Temporary = should
	}
	if f.spent() || f.badKey() || f.tooLong() {
		f.Temporary = false
	}
	return f
}

// errorText finds the message, and any HTTP status, in the shapes that errors come in.
func errorText(body []byte) (text string, status int) {
	var v any
	if json.Unmarshal(body, &v) != nil {
		return strings.TrimSpace(string(body)), 0
	}
	for {
		switch x := v.(type) {
		case string:
			return x, status
		case []any:
			if v = nil; len(x) > 0 {
				v = x[0]
			}
		case object:
			if code, _ := x["code"].(float64); code >= 400 && code < 600 {
				status = int(code)
			}
			// OpenRouter says only that its partner failed, and quotes that one's error.
			if about, _ := x["metadata"].(object); about != nil {
				if raw, _ := about["raw"].(string); raw != "" {
					text, _ = errorText([]byte(raw))
					return text, status
				}
			}
			v = nil
			for _, key := range []string{"detail", "error", "message"} {
				if x[key] != nil {
					v = x[key]
				}
			}
		default:
			return strings.TrimSpace(string(body)), status
		}
	}
}

func retryAfter(h http.Header) time.Duration {
	const day = 24 * 60 * 60
	seconds := func(s float64) time.Duration {
		return max(time.Duration(min(s, day)*float64(time.Second)), time.Millisecond)
	}
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return seconds(ms / 1000)
	}
	if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && s >= 0 {
		return seconds(s)
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return seconds(time.Until(at).Seconds())
	}
	return 0
}

// retryDelay finds the wait that Google names in the body, in place of a header.
func retryDelay(body []byte) time.Duration {
	_, rest, _ := strings.Cut(string(body), `"retryDelay"`)
	value, _, _ := strings.Cut(strings.TrimLeft(rest, `: "`), `"`)
	wait, err := time.ParseDuration(value)
	if err != nil || wait < 0 || wait > 24*time.Hour {
		return 0
	}
	return wait + time.Second // it is rounded down
}

// explain words a Failure for the user and attaches its remedy.
func (e Endpoint) explain(err error) error {
	f, ok := errors.AsType[*Failure](err)
	if !ok {
		return err
	}
	said := f.Err.Error()
	if len(e.Key) >= 8 {
		said = strings.ReplaceAll(said, e.Key, "[key]")
	}
	said = plain.Line(plain.Clip(said, 400))
	if f.Status != 0 {
		said = fmt.Sprintf("HTTP %d: %s", f.Status, said)
	}
	what, remedy := e.diagnose(f)
	told := *f
	told.Err = fmt.Errorf("%s %s (%s)", plain.Line(cmp.Or(e.ID, e.host())), what, said)
	if f.tooLong() {
		told.Err = fmt.Errorf("%w (%s)", model.ErrContextLength, said)
	}
	return &hint.Error{Err: &told, Hint: remedy}
}

func (e Endpoint) diagnose(f *Failure) (what, remedy string) {
	keyEnv := cmp.Or(e.KeyEnv, "the provider's key")
	switch {
	case f.tooLong():
		return "", "start afresh with /clear, or choose a model with a larger context"
	case f.spent():
		return "has no quota or credit left", "add credit or raise the limit with the provider, or choose another model with --model"
	case f.badKey() && e.Key == "":
		return "needs a key", "set " + keyEnv + ", or run belay key"
	case f.badKey():
		return "refused the key", "check " + keyEnv + ", or store a new key with belay key"
	case f.Status == http.StatusForbidden:
		return "refused access", "check that " + keyEnv + " may use this model"
	case f.Status == http.StatusNotFound && e.Protocol == Ollama:
		return "was not found", "run: ollama pull " + plain.Quote(e.Name)
	case f.Status == http.StatusNotFound:
		return "was not found", "check the base URL, and the name against belay models"
	case f.Status == http.StatusTooManyRequests:
		return "is rate-limited", "wait a little, or set fallback under [model] in config.toml"
	case f.Down:
		return "cannot be reached at " + e.host(), "check the network and the base URL, and that the server is running"
	case f.Temporary:
		return "failed", "try again, or set fallback under [model] in config.toml"
	case f.Status == 0:
		return "failed", "check the base URL, and that the server speaks the " + string(e.Protocol) + " protocol"
	default:
		return "refused the request", "try /clear, or another model with --model"
	}
}

func (e Endpoint) host() string {
	if u, err := url.Parse(e.URL); err == nil {
		return u.Host
	}
	return "the server"
}
