// Command belay wraps your shell, so that a plain sentence becomes a task that a model carries out in it.
package main

import (
	"os"

	"belay/internal/cli"
)

func main() { os.Exit(cli.Main()) }
