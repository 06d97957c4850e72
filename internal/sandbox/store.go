package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// keepFor is how long unused cache layers, files taken back and the cells of a killed belay are kept.
const keepFor = 14 * 24 * time.Hour

func newCellDir(store string) (string, error) {
	if err := os.MkdirAll(store, 0o700); err != nil {
		return "", err
	}
	prune(store)
	return os.MkdirTemp(store, "cell-")
}

// storeFor is the directory that keeps one kind of thing for a workspace. Asking for it counts as use.
func storeFor(store, kind, workspace string) (string, error) {
	dir := filepath.Join(store, kind+"-"+digest(workspace))
	if now := time.Now(); os.Chtimes(dir, now, now) == nil {
		return dir, nil
	}
	return dir, os.MkdirAll(dir, 0o700)
}

func digest(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:12])
}

func prune(store string) {
	entries, _ := os.ReadDir(store)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			if root, err := os.OpenRoot(store); err == nil {
				_ = removeAll(root, entry.Name())
				root.Close()
			}
		}
	}
}

// removeAll also removes directories that were made read-only or unreadable.
func removeAll(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	_ = fs.WalkDir(root.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	return root.RemoveAll(name)
}
