//go:build !linux

package disk

import "math"

// Free is a huge number, since the room on the disk is not known here.
func Free(string) int64 { return math.MaxInt64 }

// Reserve does nothing here.
func Reserve(string, int64) {}
