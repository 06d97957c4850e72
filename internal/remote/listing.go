package remote

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/undo/files"
)

const (
	denied = "permission denied"
	// fineGrain covers the kernel's coarse clock, which stamps files up to a tick late.
	fineGrain = 20 * time.Millisecond
	// maxField bounds one field, of which the longest holds the attributes of many files.
	maxField = 64 << 20
)

var (
	errTooMany    = errors.New("too many files to list")
	errBadListing = errors.New("its find and stat gave no listing that belay understands")
)

// A listing gathers what _list prints: fields, each a separator, a letter and its text.
type listing struct {
	files.Listing
	limit    int // of entries; 0 is none
	progress func(int)

	byPath   map[string]*files.Entry
	lacks    files.Meta
	linkName string
	whole    bool
}

// read takes a listing, which may be compressed. Its first field shows the separator.
func (l *listing) read(r io.Reader) error {
	buffered := bufio.NewReaderSize(r, 64<<10)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		buffered = bufio.NewReaderSize(unpacked, 64<<10)
	}
	sep := make([]byte, 1+nonceLength)
	if _, err := io.ReadFull(buffered, sep); err != nil {
		return errors.Join(errBadListing, err)
	}
	fields := bufio.NewScanner(buffered)
	fields.Buffer(make([]byte, 64<<10), maxField)
	fields.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(data, sep); i >= 0 {
			return i + len(sep), data[:i], nil
		}
		if atEOF && string(data) == "Z" {
			l.whole = true
		}
		return 0, nil, nil
	})
	l.byPath = map[string]*files.Entry{}
	for fields.Scan() {
		if err := l.take(fields.Text()); err != nil {
			return err
		}
	}
	if fields.Err() == nil && !l.whole {
		return errBadListing
	}
	return fields.Err()
}

func (l *listing) take(field string) error {
	if field == "" {
		return errBadListing
	}
	switch letter, text := field[0], field[1:]; letter {
	case 'N':
		return l.open(strings.Split(text, " "))
	case 'G', 'S':
		return l.describe(letter == 'G', text)
	case '?':
		l.add(&files.Entry{Path: text, Err: denied})
	case 'U':
		if e := l.byPath[text]; e != nil && (e.Kind == files.File || e.Kind == files.Dir) {
			e.Err, e.Lacks = denied, e.Lacks|files.Xattrs
		}
	case 'L':
		l.linkName = text
	case 'T':
		if e := l.byPath[l.linkName]; e != nil && e.Kind == files.Symlink {
			e.Link = text
		}
	case 'X':
		l.attributes(text)
	default:
		return errBadListing
	}
	return nil
}

// open takes the tools' dialect, whether they read attributes, and the clock.
func (l *listing) open(words []string) (err error) {
	if len(words) != 3 {
		return errBadListing
	}
	if l.Grain = fineGrain; words[0] != "gnu" {
		l.Grain, l.lacks = time.Second, files.FineTimes
	}
	if words[1] == "" {
		l.lacks |= files.Xattrs
	}
	var n numbers
	l.Now = n.time(words[2])
	return n.err
}

func (l *listing) add(e *files.Entry) {
	if old := l.byPath[e.Path]; old != nil {
		if !old.SameStat(e) {
			*old = *e
		}
		return
	}
	l.byPath[e.Path], l.Entries = e, append(l.Entries, e)
	if l.progress != nil && len(l.Entries)%1024 == 0 {
		l.progress(len(l.Entries))
	}
}

// describe takes find's type letter and octal mode, or stat's hexadecimal mode, and what follows both.
func (l *listing) describe(fromFind bool, text string) error {
	if l.limit > 0 && len(l.Entries) >= l.limit {
		return errTooMany
	}
	var n numbers
	word := func() (w string) {
		w, text, _ = strings.Cut(text, " ")
		return w
	}
	e := &files.Entry{Lacks: l.lacks}
	if fromFind {
		e.Kind, e.Mode = kindOf(word()), uint32(n.parse(word(), 8))
	} else {
		mode := n.parse(word(), 16)
		e.Kind, e.Mode = kindOf(string("?pc?d?b?f?l?s???"[mode>>12&15])), uint32(mode&0o7777)
	}
	e.UID, e.GID = uint32(n.parse(word(), 10)), uint32(n.parse(word(), 10))
	size, blocks := int64(n.parse(word(), 10)), int64(n.parse(word(), 10))
	e.Links, e.Dev, e.Ino = uint32(n.parse(word(), 10)), n.parse(word(), 10), n.parse(word(), 10)
	e.MTime, e.CTime = n.time(word()), n.time(word())
	if e.Kind == files.File {
		if e.Size = size; size-blocks*512 >= 4096 {
			e.Holes = size - blocks*512
		}
	}
	path, ended := strings.CutSuffix(text, ".\n")
	if n.err != nil || !ended || !strings.HasPrefix(path, "/") {
		return fmt.Errorf("%w: %.80q", errBadListing, text)
	}
	e.Path = strings.Clone(path)
	l.add(e)
	return nil
}

func kindOf(letter string) files.Kind {
	switch letter {
	case "f":
		return files.File
	case "d":
		return files.Dir
	case "l":
		return files.Symlink
	case "p":
		return files.FIFO
	}
	return files.Special
}

// attributes takes what getfattr dumps.
func (l *listing) attributes(dump string) {
	var e *files.Entry
	for line := range strings.SplitSeq(dump, "\n") {
		if path, ok := strings.CutPrefix(line, "# file: "); ok {
			if e = l.byPath[unescapeOctal(path)]; e != nil {
				e.Xattrs = nil
			}
		} else if e != nil && line != "" {
			name, encoded, _ := strings.Cut(line, "=")
			value, err := hex.DecodeString(strings.Trim(strings.TrimPrefix(encoded, "0x"), `"`))
			if err != nil {
				e.Lacks |= files.Xattrs
			}
			e.Xattrs = append(e.Xattrs, files.Xattr{Name: unescapeOctal(name), Value: string(value)})
			slices.SortFunc(e.Xattrs, func(a, b files.Xattr) int { return strings.Compare(a.Name, b.Name) })
		}
	}
}

// unescapeOctal undoes getfattr's \012.
func unescapeOctal(s string) string {
	text, _ := unescapeUntil(s, 0, cEscape)
	return text
}

// numbers parses numbers, and keeps the first failure.
type numbers struct{ err error }

func (n *numbers) parse(word string, base int) uint64 {
	value, err := strconv.ParseUint(word, base, 64)
	if err != nil && n.err == nil {
		n.err = errBadListing
	}
	return value
}

// time takes SECONDS or SECONDS.FRACTION. As in a timespec, the fraction counts forward even before 1970.
func (n *numbers) time(word string) int64 {
	whole, fraction, _ := strings.Cut(word, ".")
	whole, negative := strings.CutPrefix(whole, "-")
	seconds := int64(n.parse(whole, 10))
	if negative {
		seconds = -seconds
	}
	return seconds*1e9 + int64(n.parse((fraction + "000000000")[:9], 10))
}
