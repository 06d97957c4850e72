package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"belay/internal/plain"
)

// copyGo fills the workspace with copies of the Go installation, in which no two copies share a file's contents.
func (b *bench) copyGo(copies int) (count int, size int64) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	root := os.DirFS(strings.TrimSpace(string(out)))
	for i := 1; i <= copies && err == nil; i++ {
		err = fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
			to := filepath.Join(b.path("ws"), fmt.Sprint(i), name)
			if err != nil || d.IsDir() {
				return errors.Join(err, os.MkdirAll(to, 0o755))
			}
			if !d.Type().IsRegular() {
				return nil
			}
			data, err := fs.ReadFile(root, name)
			for at := 0; i > 1 && at < len(data); at += 64 << 10 {
				data[at] += byte(i)
			}
			count, size = count+1, size+int64(len(data))
			return errors.Join(err, os.WriteFile(to, data, 0o644))
		})
	}
	b.err = errors.Join(b.err, err)
	return count, size
}

func (b *bench) writeLarge(name string, size int64) {
	f, err := os.Create(filepath.Join(b.path("ws"), name))
	if err == nil {
		_, err = io.CopyN(f, rand.NewChaCha8([32]byte{}), size)
		err = errors.Join(err, f.Close())
	}
	b.err = errors.Join(b.err, err)
}

// sizeOf adds up a directory's files: their bytes, and the 4 KB blocks that these take.
func (b *bench) sizeOf(name string) (bytes, blocks int64) {
	_ = filepath.Walk(b.path(name), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes, blocks = bytes+info.Size(), blocks+(info.Size()+4095)&^4095
		}
		return nil
	})
	return bytes, blocks
}

func (b *bench) stored(name string) string {
	bytes, blocks := b.sizeOf(name)
	return fmt.Sprintf("%s (%s in blocks)", plain.Bytes(bytes), plain.Bytes(blocks))
}
