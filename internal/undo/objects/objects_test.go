package objects

import (
	"bytes"
	"math/rand/v2"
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
