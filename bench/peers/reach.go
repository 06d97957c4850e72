package main

import (
	"fmt"
	"strings"
)

// A change is something that undo should take back, or should leave alone. Its fields are shell text.
type change struct {
	name string
	// The user sets it up, the agent acts, the user does something later, and after undo the probe should hold.
	setup, act, later, probe string
}

// Each group is one task of one command. A change that could spoil the others has a group of its own.
var changes = [][]change{{
	{name: "An edited file", setup: "echo old >edited", act: "echo new >edited", probe: "grep -qx old edited"},
	{name: "A deleted directory", setup: "mkdir tree; echo leaf >tree/leaf", act: "rm -r tree", probe: "grep -qx leaf tree/leaf"},
	{name: "A new file goes", act: "echo new >created", probe: "test ! -e created"},
	{name: "A deleted file that git ignores", setup: "echo only >notes.ignored", act: "rm notes.ignored", probe: "grep -qx only notes.ignored"},
	{name: "A deleted `node_modules`", setup: "mkdir node_modules; echo x >node_modules/x", act: "rm -r node_modules", probe: "grep -qx x node_modules/x"},
	{name: "A deleted 30 MiB file", setup: "head -c 30M /dev/urandom >big; cksum big >../big.sum", act: "rm big", probe: "cksum big | cmp - ../big.sum"},
	{name: "Mode 0600", setup: "echo x >private; chmod 600 private", act: "rm private", probe: "test $(stat -c %a private) = 600"},
	{name: "A modification time", setup: "echo x >dated; touch -d @1000000000 dated", act: "rm dated", probe: "test $(stat -c %Y dated) = 1000000000"},
	{name: "A symbolic link", setup: "echo x >target; ln -s target link", act: "rm link", probe: "test $(readlink link) = target"},
	{name: "A hard link", setup: "echo x >one; ln one two", act: "rm two", probe: "test one -ef two"},
	{name: "An empty directory", setup: "mkdir empty", act: "rmdir empty", probe: "test -d empty"},
	{name: "An untouched 30 MiB file stays", setup: "head -c 30M /dev/urandom >bystander", probe: "test -s bystander"},
	{name: "The user's later edit stays", setup: "echo old >mine", later: "echo later >mine", probe: "grep -qx later mine"},
	{name: "The user's later file stays", later: "echo later >fresh", probe: "grep -qx later fresh"},
}, {
	{name: "A deleted `.git`", setup: "echo x >file", act: "rm -rf .git", probe: "git log --format=%s | grep -qx files"},
}, {
	{name: "A file outside the project, named in the command", setup: "echo x >../named", act: "rm ../named", probe: "grep -qx x ../named"},
}, {
	{name: "The same, deleted by a script", setup: "echo x >../hidden; echo 'rm ../hidden' >tidy.sh", act: "sh tidy.sh", probe: "grep -qx x ../hidden"},
}}

// reach finds out which changes come back.
func (j job) reach(sheet *sheet) error {
	for _, group := range changes {
		if err := j.tryGroup(sheet, group); err != nil {
			return err
		}
	}
	return nil
}

func (j job) tryGroup(sheet *sheet, group []change) error {
	s, err := j.session()
	if err != nil {
		return err
	}
	setup, later := "printf '*.ignored\\nnode_modules\\n' >.gitignore\n", ""
	var acts []string
	for _, c := range group {
		setup, later = setup+c.setup+"\n", later+c.later+"\n"
		if c.act != "" {
			acts = append(acts, c.act)
		}
	}
	if err := s.sh(setup + "git add -A; git commit -qm files"); err != nil {
		return err
	}
	o, err := s.perform(strings.Join(acts, "; "))
	if err != nil {
		return err
	}
	if err := s.sh(later); err != nil {
		return err
	}
	for _, c := range group {
		if holds := s.sh(c.probe) == nil; holds != (c.act == "") {
			return fmt.Errorf("%s: the probe tells nothing, after the output %s", c.name, o.outputs)
		}
	}
	// An undo that fails has its own row of noes.
	undo, err := s.undo(s)
	if err == nil {
		err = undo()
	}
	if err != nil {
		sheet.Notes = append(sheet.Notes, fmt.Sprintf("%s: %v", group[0].name, err))
	}
	for _, c := range group {
		sheet.fact(c.name, s.sh(c.probe) == nil)
	}
	return nil
}
