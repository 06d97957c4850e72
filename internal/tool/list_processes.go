package tool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/gate"
	"belay/internal/plain"
)

const (
	maxProcesses = 150
	processWidth = 200
)

// Each form prints the process id first. busybox's ps knows no CPU share, and a slim container has no ps at all.
var processScript = script{
	posix: `ps -A -ww -o pid,ppid,user,pcpu,rss,etime,args 2>/dev/null || ps -o pid,ppid,user,rss,args 2>/dev/null || {
echo PID PPID UID RSS COMMAND
for p in /proc/[0-9]*; do
	name= ppid= uid= rss=0
	while read -r key value rest; do
		case $key in Name:) name=$value;; PPid:) ppid=$value;; Uid:) uid=$value;; VmRSS:) rss=$value;; esac
	done <"$p/status" || continue
	command=$(tr '\0\n' '  ' <"$p/cmdline")
	printf '%s\n' "${p#/proc/} $ppid $uid $rss ${command:-[$name]}"
done 2>/dev/null; }`,
	powershell: `'PID CPU(s) RSS COMMAND'; Get-Process | ForEach-Object { '{0} {1} {2} {3}' -f $_.Id, [int]$_.CPU, [int]($_.WorkingSet64 / 1KB), $_.ProcessName }`,
}

func listProcesses() spec {
	return spec{
		name: "list_processes", about: "List processes, busiest first.", onlyLooks: true,
		params: []param{{name: "filter", kind: text, about: "text to look for", also: "name pattern query"}},
		plan: func(_ context.Context, c call) (gate.Action, error) {
			return c.looking(processScript, func(output string) string { return processTable(c.mask(output), c.text("filter")) }), nil
		},
	}
}

func processTable(output, filter string) string {
	first, rest, _ := strings.Cut(output, "\n")
	header := strings.Fields(first)
	var rows [][]string
	for line := range strings.Lines(rest) {
		row := strings.Fields(line)
		if len(row) >= len(header) && !strings.Contains(line, scriptMark) && strings.Contains(strings.ToLower(line), strings.ToLower(filter)) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return "[no process matches]"
	}
	figure := func(row []string, column string) (n float64) {
		if i := slices.Index(header, column); i >= 0 {
			n, _ = strconv.ParseFloat(row[i], 64) // what is no number sorts last
		}
		return n
	}
	slices.SortStableFunc(rows, func(a, b []string) int {
		return cmp.Or(cmp.Compare(figure(b, "%CPU"), figure(a, "%CPU")), cmp.Compare(figure(b, "RSS"), figure(a, "RSS")))
	})
	var b strings.Builder
	b.WriteString(strings.Replace(strings.Join(header, " "), "RSS", "RSS(KiB)", 1) + "\n")
	for _, row := range rows[:min(len(rows), maxProcesses)] {
		b.WriteString(plain.Clip(strings.Join(row, " "), processWidth) + "\n")
	}
	if len(rows) > maxProcesses {
		fmt.Fprintf(&b, "[truncated: %d more; give a filter]", len(rows)-maxProcesses)
	}
	return b.String()
}
