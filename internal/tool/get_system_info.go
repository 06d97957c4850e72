package tool

import (
	"context"
	"strings"

	"belay/internal/gate"
)

var systemScript = script{
	posix: `exec 2>/dev/null
echo "account: $(id)"
echo "cpus: $(nproc || getconf _NPROCESSORS_ONLN || sysctl -n hw.ncpu)"
if [ -r /proc/meminfo ]; then
	echo "cpu: $(sed -n 's/^model name[^:]*: //p' /proc/cpuinfo | head -n 1)"
	read -r name size rest </proc/meminfo; echo "memory: $((size / 1024)) MiB"
	read -r up rest </proc/uptime; up=${up%.*}; echo "uptime: $((up / 86400))d $((up / 3600 % 24))h $((up / 60 % 60))m"
else
	echo "cpu: $(sysctl -n machdep.cpu.brand_string || sysctl -n hw.model)"
	size=$(sysctl -n hw.memsize || sysctl -n hw.physmem) && echo "memory: $((size / 1048576)) MiB"
	echo "uptime: $(uptime)"
fi
echo "time: $(date '+%Y-%m-%d %H:%M:%S %z')"`,
	powershell: `$os = Get-CimInstance Win32_OperatingSystem; 'edition: ' + $os.Caption; 'cpus: ' + [Environment]::ProcessorCount; ` +
		`'memory: {0} MiB' -f [int]($os.TotalVisibleMemorySize / 1KB); 'booted: {0:s}' -f $os.LastBootUpTime; 'time: {0:s}' -f (Get-Date)`,
}

func systemInfo() spec {
	return spec{
		name: "get_system_info", about: "The host's name, OS, kernel, hardware, user and uptime.", onlyLooks: true,
		plan: func(_ context.Context, c call) (gate.Action, error) {
			return c.looking(systemScript, func(output string) string {
				lines := []string{
					"target: " + c.host.Name(), "hostname: " + c.info.Hostname, "os: " + c.info.String(), "kernel: " + c.info.Kernel,
					"shell: " + c.state.Shell, "user: " + c.state.User, "directory: " + c.state.Dir, output,
				}
				var b strings.Builder
				for line := range strings.Lines(strings.Join(lines, "\n")) {
					if !strings.HasSuffix(line, ": \n") {
						b.WriteString(line)
					}
				}
				return b.String()
			}), nil
		},
	}
}
