// Command peers measures belay beside Codex CLI, opencode, Crush and opendot.
//
// It installs their published packages outside the project. Each agent then runs without a terminal, with
// its approvals and its sandbox off, in a box whose network holds only a scripted model. Figures are medians.
// Codex and Crush have no undo to measure.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"belay/bench/box"
	"belay/bench/kit"
	"belay/internal/hint"
)

// A part is one table.
type part struct {
	name, heading string
	measure       func(job, *sheet) error
}

var parts = []part{{"overhead", "Overhead", job.overhead}, {"speed", "The cost of undo", job.speed}, {"reach", "What undo brings back", job.reach}}

// A job is one part for one peer, and has a box to itself.
type job struct {
	Peer, Part   int
	Dir, Program string
	Rounds       int
}

func (j job) peer() peer { return peers()[j.Peer] }

func main() {
	box.Main(inside)
	kit.Main(run)
}

func inside() error {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	var s sheet
	if err := parts[j.Part].measure(j, &s); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(s)
}

// pick returns the places in all of the names in a flag's list.
func pick[T any](list string, all []T, name func(T) string) (places []int, err error) {
	var names []string
	for _, item := range all {
		names = append(names, name(item))
	}
	for word := range strings.SplitSeq(list, ",") {
		if !slices.Contains(names, word) {
			return nil, hint.Usagef("use some of "+strings.Join(names, ","), "there is no %q", word)
		}
		places = append(places, slices.Index(names, word))
	}
	slices.Sort(places)
	return slices.Compact(places), nil
}

func run(scratch string) error {
	dir := flag.String("dir", "", "install the peers in `DIR`, and keep them for the next run (default: install them anew)")
	peerList := flag.String("peers", "codex,opencode,crush,opendot", "run belay beside these `PEERS`")
	partList := flag.String("parts", "overhead,speed,reach", "measure these `PARTS`")
	rounds := flag.Int("rounds", 3, "repeat each timing `N` times")
	flag.Parse()
	chosenPeers, peerErr := pick("belay,"+*peerList, peers(), func(p peer) string { return p.name })
	chosenParts, partErr := pick(*partList, parts, func(p part) string { return p.name })
	if err := errors.Join(peerErr, partErr); err != nil {
		return err
	}
	if *rounds < 1 {
		return hint.Usagef("leave it out for the default", "-rounds must be above 0")
	}
	if *dir == "" {
		dir = &scratch
	}
	jobs, err := prepare(scratch, *dir, chosenPeers)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var failures error
	for _, part := range chosenParts {
		var sheets []sheet
		for _, j := range jobs {
			if j.Part, j.Rounds = part, *rounds; parts[part].name != "overhead" && j.peer().undo == nil {
				continue
			}
			s, err := j.run(ctx, scratch)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s, %s: %w", s.Title, parts[part].name, err))
			}
			sheets = append(sheets, s)
		}
		table(os.Stdout, parts[part].heading, sheets)
	}
	return failures
}

// prepare installs the peers, and puts belay where a box can reach it.
func prepare(scratch, dir string, chosen []int) (jobs []job, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	for _, at := range chosen {
		j := job{Peer: at}
		if j.peer().install == "" {
			j.Dir, err = placeBelay(scratch)
		} else {
			j.Dir, err = j.peer().obtain(dir)
		}
		if err == nil {
			j.Program, err = find(j.Dir, j.peer().program)
		}
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

func placeBelay(scratch string) (string, error) {
	built, err := kit.Binary(scratch)
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(built)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(scratch, "bin")
	return dir, errors.Join(os.Chmod(scratch, 0o711), os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(dir, "belay"), program, 0o755))
}

// run gives the box a home on disk, where syncing costs what it does in use.
func (j job) run(ctx context.Context, scratch string) (s sheet, err error) {
	p := j.peer()
	title := strings.TrimSpace(p.name + " " + p.version)
	defer func() { s.Title = title }()
	fmt.Fprintf(os.Stderr, "%s: %s\n", parts[j.Part].name, title)
	home, err := os.MkdirTemp(scratch, "home")
	if err != nil {
		return s, err
	}
	cmd, err := box.Command(ctx, box.Spec{ReadOnly: []string{j.Dir}, Disk: home})
	if err != nil {
		return s, err
	}
	var complaints bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(encode(j)), &complaints
	out, err := cmd.Output()
	if err != nil {
		return s, fmt.Errorf("%w: %s", err, &complaints)
	}
	if err := json.Unmarshal(out, &s); err != nil || parts[j.Part].name != "overhead" {
		return s, err
	}
	shipped, err := find(j.Dir, p.shipped)
	if err != nil {
		return s, err
	}
	size, err := weigh(shipped)
	s.size("Install size", size)
	return s, err
}
