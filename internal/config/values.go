package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"belay/internal/hint"
	"belay/internal/nearest"
)

// A setter checks a TOML value and stores it. Its error continues a sentence
// that starts with the setting's name.
type setter func(value any) error

func text(to *string) setter {
	return func(value any) error {
		s, ok := value.(string)
		switch {
		case !ok:
			return hint.Errorf("put the value in quotes", "must be text")
		case strings.ContainsRune(s, utf8.RuneError):
			return hint.Errorf("save the file as UTF-8", "holds bytes that are not UTF-8")
		}
		*to = strings.TrimSpace(s)
		return nil
	}
}

func oneOf(to *string, choices ...string) setter {
	return func(value any) error {
		var s string
		if err := text(&s)(value); err != nil {
			return hint.Errorf(nearest.Hint("", choices), "%w", err)
		}
		if !slices.Contains(choices, strings.ToLower(s)) {
			return hint.Errorf(nearest.Hint(s, choices), `cannot be "%s"`, show(s))
		}
		*to = strings.ToLower(s)
		return nil
	}
}

// variableName does not repeat a wrong value, which is often the key itself.
func variableName(to *string) setter {
	return func(value any) error {
		if err := text(to)(value); err != nil {
			return err
		}
		if *to = strings.Trim(*to, "${}"); *to != "" && !isName(*to) {
			return hint.Errorf(`write a name such as "MY_API_KEY", and store the key with "belay key"`, "must be the name of a variable, not a key")
		}
		return nil
	}
}

// list takes one text for a list of one.
func list(to *[]string) setter {
	return func(value any) error {
		items, ok := value.([]any)
		if !ok {
			items = []any{value}
		}
		for _, item := range items {
			var s string
			if err := text(&s)(item); err != nil {
				return fmt.Errorf("has an item that %w", err)
			}
			if s != "" {
				*to = append(*to, s)
			}
		}
		return nil
	}
}

func boolean(to *bool) setter {
	return func(value any) (err error) {
		*to, err = parseBool(fmt.Sprint(value))
		return err
	}
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, hint.Errorf(nearest.Hint(s, []string{"true", "false"}), `cannot be "%s"`, show(s))
}

// number takes a number, also one in quotes.
func number(value any) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func errValue(value any, remedy string) error {
	return hint.Errorf(remedy, `cannot be "%s"`, show(fmt.Sprint(value)))
}

func whole(to *int, least, most int) setter {
	return func(value any) error {
		n, ok := number(value)
		if !ok || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
			return errValue(value, fmt.Sprintf("write a whole number from %d to %d", least, most))
		}
		*to = int(n)
		return nil
	}
}

func amount(to *float64) setter {
	return func(value any) error {
		n, ok := number(value)
		if !ok || n < 0 {
			return errValue(value, "write US dollars as a number, such as 2.50")
		}
		*to = n
		return nil
	}
}

func price(to **float64) setter {
	return func(value any) error {
		*to = new(float64)
		return amount(*to)(value)
	}
}

func seconds(to *int) setter {
	return func(value any) error {
		n := value
		if d, err := time.ParseDuration(strings.ReplaceAll(strings.ToLower(fmt.Sprint(value)), " ", "")); err == nil {
			n = d.Seconds()
		}
		if whole(to, 0, math.MaxInt32)(n) != nil {
			return errValue(value, `write whole seconds, such as 120, or a time such as "5m"`)
		}
		return nil
	}
}

// size takes bytes, or a number with a unit. A comma is refused: "1,500 MB"
// is a thousand times larger in one country than in the next.
func size[T int | int64](to *T, most T) setter {
	return func(value any) error {
		s := strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
		digits := strings.TrimRightFunc(s, unicode.IsLetter)
		n, ok := number(digits)
		if n *= unitBytes(s[len(digits):]); !ok || n < 1 || n > float64(most) {
			return errValue(value, `write a number of bytes above 0, or a size such as "1.5 GB" or "100 KiB"`)
		}
		*to = T(math.Round(n))
		return nil
	}
}

// unitBytes is 0 for an unknown unit.
func unitBytes(unit string) float64 {
	if unit == "" || unit == "b" || unit == "bytes" {
		return 1
	}
	power := float64(strings.IndexByte("kmgt", unit[0]) + 1)
	switch rest := strings.TrimSuffix(unit[1:], "b"); {
	case power > 0 && rest == "":
		return math.Pow(1000, power)
	case power > 0 && rest == "i":
		return math.Pow(1024, power)
	}
	return 0
}
