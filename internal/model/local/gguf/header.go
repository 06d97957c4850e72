package gguf

import (
	"encoding/binary"
	"errors"
)

type config struct {
	Type    string  `json:"model_type"`
	Layers  uint32  `json:"num_hidden_layers"`
	Context uint32  `json:"max_position_embeddings"`
	Width   uint32  `json:"hidden_size"`
	Inner   uint32  `json:"intermediate_size"`
	Heads   uint32  `json:"num_attention_heads"`
	KVHeads uint32  `json:"num_key_value_heads"`
	Vocab   uint32  `json:"vocab_size"`
	BOS     uint32  `json:"bos_token_id"`
	EOS     uint32  `json:"eos_token_id"`
	Epsilon float32 `json:"rms_norm_eps"`
	Theta   float32 `json:"rope_theta"`
}

type tokenizer struct {
	Added []struct{ ID uint32 } `json:"added_tokens"`
	Model struct {
		Vocab  map[string]uint32
		Merges []string
	}
}

const chatML = "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}<|im_end|>\n{% endfor %}" +
	"{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"

// The format's numbers for the types of metadata, of tensors and of tokens.
const (
	kindUint32, kindInt32, kindFloat32, kindBool, kindString, kindArray uint32 = 4, 5, 6, 7, 8, 9

	tensorF32, tensorQ8 uint32 = 0, 8
	fileQ8              uint32 = 7

	tokenNormal, tokenControl int32 = 1, 3
)

type buffer []byte

// put writes strings with their length first, and all else as it lies in memory.
func (b *buffer) put(values ...any) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			*b = append(binary.LittleEndian.AppendUint64(*b, uint64(len(s))), s...)
		} else {
			*b, _ = binary.Append(*b, binary.LittleEndian, v) // callers pass fixed sizes only
		}
	}
}

func (b *buffer) pair(key string, value any) {
	switch v := value.(type) {
	case uint32:
		b.put(key, kindUint32, v)
	case float32:
		b.put(key, kindFloat32, v)
	case bool:
		b.put(key, kindBool, v)
	case string:
		b.put(key, kindString, v)
	case []int32:
		b.put(key, kindArray, kindInt32, uint64(len(v)), v)
	case []string:
		b.put(key, kindArray, kindString, uint64(len(v)))
		for _, s := range v {
			b.put(s)
		}
	}
}

// header is all that comes before the tensors' data.
func header(c config, tok tokenizer, tensors []tensor) ([]byte, error) {
	if c.Type != "llama" || c.Heads == 0 || len(tok.Model.Vocab) != int(c.Vocab) {
		return nil, errors.New("the model is not of SmolLM2's kind")
	}
	tokens, kinds := make([]string, c.Vocab), make([]int32, c.Vocab)
	for token, id := range tok.Model.Vocab {
		tokens[id%c.Vocab], kinds[id%c.Vocab] = token, tokenNormal
	}
	for _, added := range tok.Added {
		kinds[added.ID%c.Vocab] = tokenControl
	}
	metadata := []struct {
		key   string
		value any
	}{
		{"general.architecture", "llama"},
		{"general.file_type", fileQ8},
		{"general.quantization_version", uint32(2)},
		{"llama.block_count", c.Layers},
		{"llama.context_length", c.Context},
		{"llama.embedding_length", c.Width},
		{"llama.feed_forward_length", c.Inner},
		{"llama.vocab_size", c.Vocab},
		{"llama.attention.head_count", c.Heads},
		{"llama.attention.head_count_kv", c.KVHeads},
		{"llama.attention.layer_norm_rms_epsilon", c.Epsilon},
		{"llama.rope.dimension_count", c.Width / c.Heads},
		{"llama.rope.freq_base", c.Theta},
		{"tokenizer.ggml.model", "gpt2"},
		{"tokenizer.ggml.pre", "smollm"},
		{"tokenizer.ggml.tokens", tokens},
		{"tokenizer.ggml.token_type", kinds},
		{"tokenizer.ggml.merges", tok.Model.Merges},
		{"tokenizer.ggml.bos_token_id", c.BOS},
		{"tokenizer.ggml.eos_token_id", c.EOS},
		{"tokenizer.ggml.add_bos_token", false},
		{"tokenizer.chat_template", chatML},
	}
	b := buffer("GGUF")
	b.put(uint32(3), uint64(len(tensors)), uint64(len(metadata)))
	for _, m := range metadata {
		b.pair(m.key, m.value)
	}
	var offset int64
	for _, t := range tensors {
		if t.vector() {
			b.put(t.name, uint32(1), t.cols, tensorF32, offset)
		} else {
			b.put(t.name, uint32(2), t.cols, t.rows, tensorQ8, offset)
		}
		offset += t.size() + padding(t.size())
	}
	return append(b, make([]byte, padding(int64(len(b))))...), nil
}
