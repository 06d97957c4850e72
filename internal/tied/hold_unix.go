//go:build unix

package tied

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// One keeper serves all held children. Each line that it reads lists those held now.
const keeper = `trap '' HUP INT TERM; while read -r line; do ids=$line; done; [ -z "$ids" ] || kill -TERM $ids`

var held = struct {
	sync.Mutex
	ids  map[string]bool
	pipe *os.File
}{ids: map[string]bool{}}

func hold(cmd *exec.Cmd) (release func()) {
	id := strconv.Itoa(cmd.Process.Pid)
	if a := cmd.SysProcAttr; a != nil && a.Setsid {
		id = "-" + id
	}
	tell(func() { held.ids[id] = true })
	return func() { tell(func() { delete(held.ids, id) }) }
}

// tell does without a keeper where none will start: the child matters more than its tie.
func tell(change func()) {
	held.Lock()
	defer held.Unlock()
	change()
	if held.pipe == nil {
		_, held.pipe, _ = startWatchdog(keeper, func() {})
	}
	if _, err := fmt.Fprintln(held.pipe, strings.Join(slices.Collect(maps.Keys(held.ids)), " ")); err != nil {
		_ = held.pipe.Close()
		held.pipe = nil
	}
}
