package search

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	x := New([]Entry{
		{Server: "code", Name: "createIssue", Description: "Creates an issue in a repository."},
		{Server: "code", Name: "create_issue_comment", Description: "Creates a comment on an issue in a repository."},
		{Server: "code", Name: "delete-branch", Description: "Deletes a branch."},
		{Server: "office", Name: "t4", Description: "发送邮件"},
		{Server: "office", Name: "t5", Arguments: []string{"postcode"}},
	})
	for request, want := range map[string]int{
		"file a bug": 0, "commenting on issues": 1, "remove old branches": 2, "给他发邮件": 3, "postcode": 4, "code__create_issue_comment": 1,
	} {
		if got := x.Find(request, 1); !slices.Equal(got, []int{want}) {
			t.Errorf("%q finds %v, want %d", request, got, want)
		}
	}
	for _, request := range []string{"", "the of", "zebra"} {
		if got := x.Find(request, 5); len(got) > 0 {
			t.Errorf("%q finds %v", request, got)
		}
	}
}

func TestToolsForOneObjectGoByWhatIsWanted(t *testing.T) {
	x := New([]Entry{{Name: "delete_poll"}, {Name: "create_poll"}, {Name: "poll_count"}})
	for request, want := range map[string]int{"how did the poll go": 2, "revoke the poll": 0, "send a poll": 1} {
		if got := x.Find(request, 1); !slices.Equal(got, []int{want}) {
			t.Errorf("%q finds %v, want %d", request, got, want)
		}
	}
}

// catalogue reads the tools of twenty apps from Composio's documentation; docs/connectors.md says which.
func catalogue(t *testing.T) (entries []Entry) {
	dir := os.Getenv("COMPOSIO_DOCS")
	action := regexp.MustCompile(`(?s)<Accordion title="([A-Z0-9_]+)">\n(.*?)\n\n\*\*Action Parameters\*\*(.*?)\*\*Action Response`)
	field := regexp.MustCompile(`path="(.*?)"`)
	for app := range strings.FieldsSeq(`airtable asana dropbox gmail googlecalendar googledocs googledrive googlesheets linear notion
		outlook sentry shopify slack stripe todoist twitter youtube zendesk zoom`) {
		page, err := os.ReadFile(filepath.Join(dir, app+".mdx"))
		if err != nil {
			t.Skip("COMPOSIO_DOCS does not name Composio's tool pages")
		}
		_, actions, _ := strings.Cut(string(page), "## Actions")
		for _, m := range action.FindAllStringSubmatch(actions, -1) {
			e := Entry{Server: app, Name: m[1], Description: m[2]}
			for _, f := range field.FindAllStringSubmatch(m[3], -1) {
				e.Arguments = append(e.Arguments, f[1])
			}
			entries = append(entries, e)
		}
	}
	return entries
}

func TestRecall(t *testing.T) {
	entries := catalogue(t)
	x := New(entries)
	for set, floor := range map[string]float64{"tuning": 0.95, "held-out": 0.95, "indirect": 0.8, "colloquial": 0.7} {
		t.Run(set, func(t *testing.T) {
			data, err := os.ReadFile("testdata/" + set + ".tsv")
			if err != nil {
				t.Fatal(err)
			}
			hits, all := 0, 0
			for line := range strings.Lines(string(data)) {
				right, request, _ := strings.Cut(strings.TrimSpace(line), "\t")
				var got []string
				for _, i := range x.Find(request, 5) {
					got = append(got, entries[i].Name)
				}
				if all++; slices.ContainsFunc(strings.Split(right, "|"), func(name string) bool { return slices.Contains(got, name) }) {
					hits++
				} else {
					t.Logf("%q: want %s, got %v", request, right, got)
				}
			}
			t.Logf("%d of %d requests, among %d tools", hits, all, len(entries))
			if float64(hits) < floor*float64(all) {
				t.Errorf("recall is under %v", floor)
			}
		})
	}
}
