package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	want := func(name string) {
		if !strings.Contains(string(manual), name) {
			t.Errorf("docs/commands.md lacks %s", name)
		}
	}
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		want(cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { want("--" + f.Name) })
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(Commands())
}
