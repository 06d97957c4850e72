package disk

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed means that stored bytes do not have the shape that was asked for.
var ErrMalformed = errors.New("malformed record")

// A Codec writes or reads fields, so that one function describes both directions of a
// format. Unlike JSON it keeps names that are not UTF-8. Writing changes no field.
type Codec struct {
	buf     []byte
	reading bool
	bad     bool
	last    string // the previous Path
}

// Encode returns the fields that visit names.
func Encode(visit func(*Codec)) []byte {
	var c Codec
	visit(&c)
	return c.buf
}

// Decode fills the fields that visit names.
func Decode(data []byte, visit func(*Codec)) error {
	c := Codec{buf: data, reading: true}
	if visit(&c); c.bad || len(c.buf) > 0 {
		return ErrMalformed
	}
	return nil
}

// Reading tells the direction.
func (c *Codec) Reading() bool { return c.reading }

func (c *Codec) take(n int) []byte {
	if n < 0 || n > len(c.buf) {
		c.bad, c.buf = true, nil
		return nil
	}
	taken := c.buf[:n]
	c.buf = c.buf[n:]
	return taken
}

// Int codes a whole number.
func Int[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](c *Codec, v *T) {
	if !c.reading {
		c.buf = binary.AppendUvarint(c.buf, uint64(*v))
		return
	}
	u, n := binary.Uvarint(c.buf)
	if n <= 0 {
		n = -1
	}
	c.take(n)
	*v = T(u)
}

// Flags codes truth values as one number.
func (c *Codec) Flags(flags ...*bool) {
	var bits uint64
	for i, f := range flags {
		if *f {
			bits |= 1 << i
		}
	}
	if Int(c, &bits); c.reading {
		for i, f := range flags {
			*f = bits&(1<<i) != 0
		}
	}
}

// String codes any bytes.
func (c *Codec) String(s *string) {
	n := len(*s)
	if Int(c, &n); c.reading {
		*s = string(c.take(n))
	} else {
		c.buf = append(c.buf, *s...)
	}
}

// Path codes a string as what it does not share with the previous path.
func (c *Codec) Path(s *string) {
	shared := 0
	for shared < min(len(*s), len(c.last)) && (*s)[shared] == c.last[shared] {
		shared++
	}
	rest := len(*s) - shared
	Int(c, &shared)
	Int(c, &rest)
	switch {
	case !c.reading:
		c.buf = append(c.buf, (*s)[shared:]...)
	case shared < 0 || shared > len(c.last):
		c.take(-1)
	default:
		*s = c.last[:shared] + string(c.take(rest))
	}
	c.last = *s
}

// Sum codes a hash.
func (c *Codec) Sum(sum *[32]byte) {
	if c.reading {
		copy(sum[:], c.take(len(sum)))
	} else {
		c.buf = append(c.buf, sum[:]...)
	}
}

// Slice codes a list whose items take at least a byte each.
func Slice[T any](c *Codec, list *[]T, item func(*T)) {
	n := len(*list)
	if Int(c, &n); c.reading && n != 0 {
		if n < 0 || n > len(c.buf) {
			c.take(-1)
			return
		}
		*list = make([]T, n)
	}
	for i := range *list {
		item(&(*list)[i])
	}
}
