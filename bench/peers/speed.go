package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

const projectFiles = 5000

// populate writes a project of about 40 MB of text, which is the same every time.
func (s *session) populate() error {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range projectFiles {
		var text []byte
		for range 1 + random.IntN(400) {
			text = fmt.Appendf(text, "\tvalue%d := compute(%d, item%d)\n", random.IntN(999), random.Uint32(), random.IntN(99))
		}
		path := filepath.Join(s.project, fmt.Sprintf("src/%d/%d.txt", i/25, i%25))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)); err != nil {
			return err
		}
	}
	return s.sh(`echo 'rm "src/0/$1.txt"' >tidy.sh; git add -A; git commit -qm files; git gc -q; sync -f .`)
}

// speed times whole tasks, since one agent takes its snapshot before it asks the model and another after.
func (j job) speed(sheet *sheet) error {
	s, err := j.session()
	if err != nil {
		return err
	}
	if err := s.populate(); err != nil {
		return err
	}
	try := func(row, command string) error {
		o, err := s.perform(command)
		if err != nil {
			return err
		}
		sheet.time(row, o.took)
		if err := s.sh("test ! -e src/0/0.txt"); err != nil {
			return err
		}
		undo, err := s.undo(s)
		if err != nil {
			return err
		}
		took, err := timed(undo)
		sheet.time("Undoing one of these", took)
		return errors.Join(err, s.sh("git diff --quiet"))
	}
	if err := try(fmt.Sprintf("A first task among %d files: a script deletes one", projectFiles), "sh tidy.sh 0"); err != nil {
		return err
	}
	for range j.Rounds {
		if err := errors.Join(try("The same task again", "sh tidy.sh 0"), try("A task that deletes it with `rm`", "rm src/0/0.txt")); err != nil {
			return err
		}
	}
	kept, err := weigh(s.home)
	sheet.size("The agent's files afterwards", kept)
	return err
}
