// Command manual writes belay's manual pages and shell completions into a directory, for a release.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"belay/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := cli.Commands()
	root.DisableAutoGenTag = true
	if err := errors.Join(
		os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "belay", Manual: "belay"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "belay.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_belay")),
		root.GenFishCompletionFile(filepath.Join(completions, "belay.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "belay.ps1")),
	); err != nil {
		log.Fatal(err)
	}
}
