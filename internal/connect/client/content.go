package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/plain"
)

func resultText(r *mcp.CallToolResult) string {
	var parts []string
	for _, c := range r.Content {
		parts = append(parts, contentText(c))
	}
	hasText := slices.ContainsFunc(r.Content, func(c mcp.Content) bool {
		_, ok := c.(*mcp.TextContent)
		return ok
	})
	if r.StructuredContent != nil && !hasText {
		data, _ := json.Marshal(r.StructuredContent) // it came from JSON
		parts = append(parts, string(data))
	}
	return strings.Join(parts, "\n")
}

func contentText(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return notShown(c.MIMEType, c.Data)
	case *mcp.AudioContent:
		return notShown(c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		return fmt.Sprintf("[resource %s: %s]", c.URI, cmp.Or(c.Description, c.Name))
	case *mcp.EmbeddedResource:
		return resourceText(c.Resource)
	}
	return "[content of an unknown kind]"
}

func notShown(kind string, data []byte) string {
	return fmt.Sprintf("[%s, %s, not shown]", cmp.Or(kind, "binary data"), plain.Bytes(int64(len(data))))
}

func resourceText(r *mcp.ResourceContents) string {
	switch {
	case r == nil:
		return ""
	case strings.HasPrefix(r.MIMEType, "text/") || len(r.Blob) == 0:
		return r.Text + strings.ToValidUTF8(string(r.Blob), "\uFFFD")
	}
	return notShown(r.MIMEType, r.Blob)
}

// Resources lists the server's resources and their templates, one a line.
func (s *Session) Resources(ctx context.Context) (string, error) {
	resources, err := gather(ctx, s, s.sdk.Resources(ctx, nil))
	if err != nil {
		return "", err
	}
	templates, _ := gather(ctx, s, s.sdk.ResourceTemplates(ctx, nil)) // many servers lack the method
	var rows [][]string
	for _, r := range resources {
		rows = append(rows, []string{r.URI, cmp.Or(r.Description, r.Name)})
	}
	for _, t := range templates {
		rows = append(rows, []string{t.URITemplate, cmp.Or(t.Description, t.Name)})
	}
	return plain.Table(rows), nil
}

// Resource reads one resource.
func (s *Session) Resource(ctx context.Context, uri string) (string, error) {
	result, err := bounded(ctx, s, func() (*mcp.ReadResourceResult, error) {
		return s.sdk.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, c := range result.Contents {
		parts = append(parts, resourceText(c))
	}
	return strings.Join(parts, "\n"), nil
}

// Prompts lists the server's prompts with their arguments, one a line.
func (s *Session) Prompts(ctx context.Context) (string, error) {
	prompts, err := gather(ctx, s, s.sdk.Prompts(ctx, nil))
	var rows [][]string
	for _, p := range prompts {
		usage := p.Name
		for _, a := range p.Arguments {
			if a != nil && a.Required {
				usage += " " + a.Name + "=…"
			} else if a != nil {
				usage += " [" + a.Name + "=…]"
			}
		}
		rows = append(rows, []string{usage, p.Description})
	}
	return plain.Table(rows), err
}

// Prompt fills in one prompt.
func (s *Session) Prompt(ctx context.Context, name string, args map[string]string) (string, error) {
	result, err := bounded(ctx, s, func() (*mcp.GetPromptResult, error) {
		return s.sdk.GetPrompt(ctx, &mcp.GetPromptParams{Name: name, Arguments: args})
	})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, m := range result.Messages {
		if m != nil && m.Role == "user" {
			parts = append(parts, contentText(m.Content))
		} else if m != nil {
			parts = append(parts, string(m.Role)+": "+contentText(m.Content))
		}
	}
	return strings.Join(parts, "\n\n"), nil
}
