// Package gguf converts a SmolLM2 model from Hugging Face's files to the format
// that llama.cpp reads, with weights of eight bits (Q8_0).
//
// It streams, so its memory does not grow with the model.
package gguf

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	alignment = 32
	maxIndex  = 16 << 20 // bytes in the index of a safetensors file
)

// A tensor is a matrix or a vector of bfloat16 in the source.
type tensor struct {
	name       string
	rows, cols int64
	at         int64 // in the source
	heads      int64 // if set, the rows of each head are interleaved for llama.cpp's rotary embedding
}

func (t tensor) vector() bool { return t.rows == 1 }

func (t tensor) size() int64 {
	if t.vector() {
		return t.cols * 4
	}
	return t.rows * t.cols / blockLen * blockSize
}

func padding(n int64) int64 { return -n & (alignment - 1) }

// Convert reads config.json, tokenizer.json and model.safetensors in dir, and writes the file at path.
func Convert(ctx context.Context, dir, path string, progress func(done, total int64)) error {
	var c config
	var tok tokenizer
	if err := cmp.Or(readJSON(filepath.Join(dir, "config.json"), &c), readJSON(filepath.Join(dir, "tokenizer.json"), &tok)); err != nil {
		return err
	}
	source, err := os.Open(filepath.Join(dir, "model.safetensors"))
	if err != nil {
		return err
	}
	defer source.Close()
	tensors, err := index(source, c)
	if err != nil {
		return fmt.Errorf("%s: %w", source.Name(), err)
	}
	head, err := header(c, tok, tensors)
	if err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	w := bufio.NewWriterSize(out, 1<<20) // it keeps its first error for Flush
	_, _ = w.Write(head)
	for i, t := range tensors {
		if err := cmp.Or(ctx.Err(), t.write(w, source)); err != nil {
			return err
		}
		progress(int64(i+1), int64(len(tensors)))
	}
	return cmp.Or(w.Flush(), out.Sync())
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func index(source io.Reader, c config) (tensors []tensor, err error) {
	var size uint64
	if err := binary.Read(source, binary.LittleEndian, &size); err != nil || size > maxIndex {
		return nil, fmt.Errorf("no index of up to %d bytes", maxIndex)
	}
	var entries map[string]struct {
		Dtype   string
		Shape   []int64
		Offsets [2]int64 `json:"data_offsets"`
	}
	if err := json.NewDecoder(io.LimitReader(source, int64(size))).Decode(&entries); err != nil {
		return nil, err
	}
	delete(entries, "__metadata__")
	rename := strings.NewReplacer(
		"model.embed_tokens", "token_embd", "model.norm", "output_norm", "lm_head", "output", "model.layers", "blk",
		"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
		"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v", "self_attn.o_proj", "attn_output",
		"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down",
	)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		shape := append([]int64{1, 0}[:2-min(len(e.Shape), 2)], e.Shape...)
		t := tensor{name: rename.Replace(name), rows: shape[0], cols: shape[1], at: 8 + int64(size) + e.Offsets[0]}
		if e.Dtype != "BF16" || len(shape) != 2 || t.cols%blockLen != 0 || t.cols <= 0 || t.rows*t.cols*2 != e.Offsets[1]-e.Offsets[0] {
			return nil, fmt.Errorf("%q is not bfloat16 in rows of a multiple of %d", name, blockLen)
		}
		switch {
		case strings.Contains(name, "q_proj"):
			t.heads = int64(c.Heads)
		case strings.Contains(name, "k_proj"):
			t.heads = int64(c.KVHeads)
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

// sourceRow undoes Hugging Face's order, in which a head's two halves follow each other.
func (t tensor) sourceRow(row int64) int64 {
	if t.heads == 0 {
		return row
	}
	size := t.rows / t.heads
	i := row % size
	return row - i + i%2*size/2 + i/2
}

func (t tensor) write(w io.Writer, source io.ReaderAt) error {
	raw, values := make([]byte, t.cols*2), make([]float32, t.cols)
	var out []byte
	for row := range t.rows {
		if _, err := source.ReadAt(raw, t.at+t.sourceRow(row)*t.cols*2); err != nil {
			return fmt.Errorf("cannot read %s: %w", t.name, err)
		}
		widen(values, raw)
		if t.vector() {
			out, _ = binary.Append(out[:0], binary.LittleEndian, values) // floats always encode
		} else {
			out = quantize(out[:0], values)
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
	_, err := w.Write(make([]byte, padding(t.size())))
	return err
}
