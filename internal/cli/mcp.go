package cli

import "github.com/spf13/cobra"

func (o *options) mcp() *cobra.Command {
	cmd := &cobra.Command{Use: "mcp", Short: "Give the model the tools of MCP servers"}
	cmd.AddCommand(o.mcpServe())
	return cmd
}
