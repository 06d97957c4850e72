//go:build !linux

package jail

// Enter does nothing: only Linux needs a helper.
func Enter() {}
