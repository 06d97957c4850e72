package objects

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Versions that are edited, go back to earlier ones and cross the journal's and the chunks' limits
// all read back, also when a sweep has kept only some.
func TestVersionsSurviveSweeps(t *testing.T) {
	for _, size := range []int{0, 300, 90_000, wholeLimit - 2, 3 * wholeLimit} {
		dir, source := t.TempDir(), rand.NewChaCha8([32]byte{})
		random, data := rand.New(source), make([]byte, size)
		_, _ = source.Read(data)
		var sums []Sum
		var versions [][]byte
		var like Sum
		for i := range 24 {
			switch {
			case i%5 == 4:
				data = versions[random.IntN(i)]
			case i%7 == 6:
				data = slices.Clone(data)
				_, _ = source.Read(data)
			default:
				data = slices.Insert(slices.Clone(data), random.IntN(len(data)+1), byte(i))
			}
			s, before := must(Open(dir)), Usage(dir)
			s.Thorough = size > journalLimit || i%2 == 0
			like = must(s.Save(bytes.NewReader(data), like)).Sum
			must(0, s.Commit())
			s.Close()
			if grown := Usage(dir) - before; i == 2 && grown > 1000 && size != wholeLimit-2 {
				t.Errorf("a byte more in %d took %d", size, grown)
			}
			sums, versions = append(sums, like), append(versions, data)
		}
		for _, every := range []int{1, 3} {
			w := must(NewSweeper(dir))
			for i := 2; i < len(sums); i += every {
				must(w.Mark(sums[i]))
			}
			must(0, w.Sweep(t.Context(), true))
			w.Close()
			s := must(Open(dir))
			for i := 2; i < len(sums); i += every {
				if !bytes.Equal(must(s.Bytes(sums[i])), versions[i]) {
					t.Fatalf("size %d: version %d differs", size, i)
				}
			}
			s.Close()
		}
	}
}

// A copy stands in for the file system's clone, which undo's own tests try on XFS.
func TestClones(t *testing.T) {
	dir, data := t.TempDir(), make([]byte, 4*wholeLimit)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	save := func(data []byte, failure error) (sum Sum, cloned bool, grown int64) {
		s, before := must(Open(dir)), Usage(dir)
		defer s.Close()
		s.Thorough = true
		saved, cloned, err := s.SaveClone(func(to *os.File) error { must(to.Write(data)); return failure }, func(r io.Reader) io.Reader { return r })
		must(0, errors.Join(err, s.Commit()))
		return saved.Sum, cloned, Usage(dir) - before
	}
	if _, cloned, grown := save(data, errors.ErrUnsupported); cloned || grown > 0 {
		t.Error("a failed clone was kept")
	}
	if _, cloned, grown := save(bytes.Repeat([]byte("text"), wholeLimit), nil); cloned || grown > 0 {
		t.Error("contents that compress were cloned")
	}
	first, cloned, _ := save(data, nil)
	longer := append(slices.Clone(data), 1)
	second, _, grown := save(longer, nil)
	if !cloned || grown > wholeLimit+1000 {
		t.Errorf("cloned: %v; a byte more took %d", cloned, grown)
	}
	w := must(NewSweeper(dir))
	defer w.Close()
	plain := must(Open(t.TempDir()))
	defer plain.Close()
	if must(plain.Save(bytes.NewReader(data), Sum{})).Sum != first || !bytes.Equal(must(w.Bytes(first)), data) {
		t.Error("a clone differs from a copy")
	}
	must(w.Mark(second))
	must(0, w.Sweep(t.Context(), true))
	s := must(Open(dir))
	defer s.Close()
	if !bytes.Equal(must(s.Bytes(second)), longer) || len(must(filepath.Glob(dir+"/tmp-*"))) > 0 {
		t.Error("the later version differs, or a temporary file is left")
	}
}
