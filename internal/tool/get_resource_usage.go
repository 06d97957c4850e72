package tool

import (
	"context"
	"strings"

	"belay/internal/gate"
)

const nvidiaQuery = `nvidia-smi '--query-gpu=index,name,utilization.gpu,memory.used,memory.total,temperature.gpu' --format=csv`

// A container's /proc shows the whole machine, so its own limit is given too.
// df keeps to local disks where it can, since a dead network mount would hang it.
var usageScript = script{
	posix: `exec 2>/dev/null
echo "cpus: $(nproc || getconf _NPROCESSORS_ONLN || sysctl -n hw.ncpu)"
if [ -r /proc/meminfo ]; then
	read -r one five fifteen rest </proc/loadavg; echo "cpu load (1, 5, 15 min): $one $five $fifteen"
	while read -r key value rest; do
		case $key in MemTotal:) total=$value;; MemFree:|MemAvailable:) free=$value;; SwapTotal:) swap=$value;; SwapFree:) spare=$value;; esac
	done </proc/meminfo
	echo "memory: $(((total - free) / 1024)) of $((total / 1024)) MiB used"
	echo "swap: $(((swap - spare) / 1024)) of $((swap / 1024)) MiB used"
	if read -r limit </sys/fs/cgroup/memory.max && read -r used </sys/fs/cgroup/memory.current && [ "$limit" != max ]; then
		echo "container memory: $((used / 1048576)) of $((limit / 1048576)) MiB used"
	fi
else
	echo "cpu load (1, 5, 15 min): $(sysctl -n vm.loadavg)"
	total=$(sysctl -n hw.memsize || sysctl -n hw.physmem) && echo "memory: $((total / 1048576)) MiB"
	{ vm_stat || vmstat; } | head -n 8
	sysctl vm.swapusage || swapinfo -h
fi
echo disks:
disks=$(df -Phl); [ -n "$disks" ] || disks=$(df -Ph)
printf '%s\n' "$disks" | grep -vE ' /(dev|proc|sys|snap)(/|$)' | head -n 30
gpus=$(
	command -v nvidia-smi >/dev/null && ` + nvidiaQuery + ` 2>&1
	rocm-smi --showuse --showmeminfo vram --csv || for card in /sys/class/drm/card?/device; do
		read -r busy <"$card/gpu_busy_percent" && read -r used <"$card/mem_info_vram_used" && read -r total <"$card/mem_info_vram_total" &&
			echo "$card: $busy % busy, $((used / 1048576)) of $((total / 1048576)) MiB used"
	done
	ioreg -r -d 1 -c IOAccelerator | grep -oE '"(model|Device Utilization %|In use system memory)" ?= ?[^,}]*'
)
printf 'gpus:\n%s\n' "${gpus:-none found}"`,
	powershell: `$os = Get-CimInstance Win32_OperatingSystem; 'cpus: ' + [Environment]::ProcessorCount; ` +
		`'cpu load: {0} %' -f (Get-CimInstance Win32_Processor | Measure-Object LoadPercentage -Average).Average; ` +
		`'memory: {0} of {1} MiB used' -f [int](($os.TotalVisibleMemorySize - $os.FreePhysicalMemory) / 1KB), [int]($os.TotalVisibleMemorySize / 1KB); ` +
		`'disks:'; Get-PSDrive -PSProvider FileSystem | ForEach-Object { '{0} {1} GiB used, {2} GiB free' -f $_.Root, [int]($_.Used / 1GB), [int]($_.Free / 1GB) }; ` +
		`'gpus:'; if (Get-Command nvidia-smi -ErrorAction SilentlyContinue) { ` + nvidiaQuery + ` } else { (Get-CimInstance Win32_VideoController).Name }`,
}

func resourceUsage() spec {
	return spec{
		name: "get_resource_usage", about: "CPU load, memory, disk and GPU usage.", onlyLooks: true,
		plan: func(_ context.Context, c call) (gate.Action, error) {
			return c.looking(usageScript, strings.TrimSpace), nil
		},
	}
}
