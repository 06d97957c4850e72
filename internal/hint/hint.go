// Package hint gives errors a remedy, which every front end prints after the cause.
package hint

import (
	"errors"
	"fmt"
)

// An Error is an error that the user can do something about.
type Error struct {
	Err   error
	Hint  string
	Usage bool // the command line or the settings are wrong: exit status 2
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf formats a cause and attaches its remedy.
func Errorf(remedy, format string, args ...any) error {
	return &Error{Err: fmt.Errorf(format, args...), Hint: remedy}
}

// Usagef is Errorf for wrong usage or settings.
func Usagef(remedy, format string, args ...any) error {
	return &Error{Err: fmt.Errorf(format, args...), Hint: remedy, Usage: true}
}

// Of returns the remedy that err carries, or "".
func Of(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Hint
	}
	return ""
}

// IsUsage reports whether err blames the command line or the settings.
func IsUsage(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Usage
}

// Text is the cause followed by the remedy, for places that hold one string.
func Text(err error) string {
	if remedy := Of(err); remedy != "" {
		return err.Error() + " (" + remedy + ")"
	}
	return err.Error()
}
