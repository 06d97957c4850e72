package gguf

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestHalf(t *testing.T) {
	for f, want := range map[float64]uint16{0: 0, 0x1p-24: 1, 0x1p-14: 0x0400, 1: 0x3c00, 1.0 / 3: 0x3555, 1.9999: 0x4000, 65504: 0x7bff, 1e9: 0x7bff} {
		if got := half(f); got != want {
			t.Errorf("half(%g) = %#x, want %#x", f, got, want)
		}
	}
}

// source is a model of one matrix, in which every value of row r is r+1 but the first, which is -127.
func source(t *testing.T, dtype string) string {
	index := `{"model.layers.0.self_attn.q_proj.weight":{"dtype":"` + dtype + `","shape":[8,32],"data_offsets":[0,512]}}`
	var weights buffer
	weights.put(index)
	for i := range 8 * 32 {
		value := float32(i/32 + 1)
		if i%32 == 0 {
			value = -127
		}
		weights.put(uint16(math.Float32bits(value) >> 16))
	}
	dir := t.TempDir()
	for name, data := range map[string]string{
		"model.safetensors": string(weights),
		"config.json":       `{"model_type":"llama","num_attention_heads":2,"vocab_size":1}`,
		"tokenizer.json":    `{"model":{"vocab":{"a":0}}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestConvert(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.gguf")
	if err := Convert(t.Context(), source(t, "F32"), path, func(_, _ int64) {}); err == nil {
		t.Error("weights of another type were converted")
	}
	if err := Convert(t.Context(), source(t, "BF16"), path, func(_, _ int64) {}); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(data, []byte("GGUF\x03")) || !bytes.Contains(data, []byte("blk.0.attn_q.weight")) || len(data)%alignment != 0 {
		t.Fatalf("%q, %v", data, err)
	}
	var rows []byte
	for block := range slices.Chunk(data[len(data)-288:][:8*blockSize], blockSize) {
		if binary.LittleEndian.Uint16(block) != half(1) || int8(block[2]) != -127 {
			t.Errorf("block %v", block)
		}
		rows = append(rows, block[3])
	}
	if want := []byte{1, 3, 2, 4, 5, 7, 6, 8}; !bytes.Equal(rows, want) {
		t.Errorf("rows %v, want %v", rows, want)
	}
}
