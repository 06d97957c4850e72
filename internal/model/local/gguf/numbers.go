package gguf

import (
	"encoding/binary"
	"math"
)

// A Q8_0 block is a 16-bit scale and 32 signed bytes.
const (
	blockLen  = 32
	blockSize = 2 + blockLen
)

// widen reads bfloat16, which is the upper half of a float32.
func widen(values []float32, raw []byte) {
	for i := range values {
		values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
	}
}

func quantize(out []byte, values []float32) []byte {
	for ; len(values) > 0; values = values[blockLen:] {
		var largest uint32 // without their signs, floats order as their bits do
		for _, v := range values[:blockLen] {
			largest = max(largest, math.Float32bits(v)&^(1<<31))
		}
		scale, inverse := float64(math.Float32frombits(largest))/127, 0.0
		if scale > 0 {
			inverse = 1 / scale
		}
		out = binary.LittleEndian.AppendUint16(out, half(scale))
		for _, v := range values[:blockLen] {
			out = append(out, byte(int8(math.RoundToEven(float64(v)*inverse))))
		}
	}
	return out
}

// half encodes a number that is not negative as the nearest finite 16-bit float.
func half(f float64) uint16 {
	if f < 0x1p-14 {
		return uint16(math.RoundToEven(f * 0x1p24))
	}
	fraction, exponent := math.Frexp(f)
	// A fraction that rounds up to 1 carries into the exponent.
	return uint16(min((exponent+13)<<10+int(math.RoundToEven(fraction*2048)), 0x7bff))
}
