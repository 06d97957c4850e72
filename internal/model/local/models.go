package local

// A Model is one that belay can set up. Its files are pinned by revision and checksum.
type Model struct {
	Name, Label string
	Context     int
	MaxOutput   int
	// Small models were not trained to call tools, so they are coached.
	Small bool

	repo, revision string
	files          []file // one GGUF file, or what package gguf converts
}

type file struct {
	name   string
	size   int64
	sha256 string
}

// Size is how many bytes the model takes to download.
func (m Model) Size() (n int64) {
	for _, f := range m.files {
		n += f.size
	}
	return n
}

// Models lists the models, best first. The first is the default.
func Models() []Model {
	smol := func(name, size, revision string, weights, config file) Model {
		weights.name, config.name = "model.safetensors", "config.json"
		tokenizer := file{"tokenizer.json", 2104556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"}
		return Model{
			Name: name, Label: "SmolLM2 " + size + " Instruct", Context: 8192, MaxOutput: 768, Small: true,
			repo: "HuggingFaceTB/SmolLM2-" + size + "-Instruct", revision: revision, files: []file{weights, config, tokenizer},
		}
	}
	return []Model{
		{
			Name: "qwen3-4b", Label: "Qwen3 4B Instruct 2507", Context: 16384, MaxOutput: 4096,
			repo: "unsloth/Qwen3-4B-Instruct-2507-GGUF", revision: "a06e946bb6b655725eafa393f4a9745d460374c9",
			files: []file{{"Qwen3-4B-Instruct-2507-Q4_K_M.gguf", 2497281120, "3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597"}},
		},
		smol("smollm2-1.7b", "1.7B", "31b70e2e869a7173562077fd711b654946d38674",
			file{size: 3422777952, sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"},
			file{size: 908, sha256: "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"}),
		smol("smollm2-360m", "360M", "a10cc1512eabd3dde888204e902eca88bddb4951",
			file{size: 723674912, sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"},
			file{size: 846, sha256: "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"}),
		smol("smollm2-135m", "135M", "12fd25f77366fa6b3b4b768ec3050bf629380bac",
			file{size: 269060552, sha256: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"},
			file{size: 861, sha256: "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"}),
	}
}
