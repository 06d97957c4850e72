package service

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"belay/internal/event"
)

var secondsBounds = [...]float64{0.1, 0.5, 1, 5, 15, 60, 300, 1800}

// metrics are written out by hand: the Prometheus library would add to the start of every terminal.
type metrics struct {
	mu         sync.Mutex
	tasks      map[event.Status]int
	actions    map[event.Fate]int
	usage      event.Usage
	turnedAway int
	count      int
	seconds    float64
	within     [len(secondsBounds)]int
}

func (m *metrics) task(result event.Event, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tasks[result.Status]++
	m.usage.InputTokens += result.Usage.InputTokens
	m.usage.OutputTokens += result.Usage.OutputTokens
	m.usage.USD += result.Usage.USD
	m.count++
	m.seconds += took.Seconds()
	for i, bound := range secondsBounds {
		if took.Seconds() <= bound {
			m.within[i]++
		}
	}
}

func (m *metrics) action(fate event.Fate) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.actions[fate]++
}

func (m *metrics) turnAway() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turnedAway++
}

// An exposition is text in Prometheus's format.
type exposition struct {
	strings.Builder
	name string
}

func (e *exposition) family(name, kind, help string) *exposition {
	e.name = name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
	return e
}

func (e *exposition) sample(suffix string, value any) {
	fmt.Fprintf(e, "%s%s %v\n", e.name, suffix, value)
}

func (m *metrics) write(e *exposition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e.family("belay_tasks_total", "counter", "Tasks that have ended, by how.")
	for _, status := range []event.Status{event.Done, event.Failed, event.Refused, event.Budget, event.Interrupted} {
		e.sample(fmt.Sprintf("{status=%q}", status), m.tasks[status])
	}
	e.family("belay_actions_total", "counter", "Actions that reached the gate, by what became of them.")
	for _, fate := range []event.Fate{event.Ran, event.Denied, event.Rejected, event.Unapproved, event.Broken} {
		e.sample(fmt.Sprintf("{fate=%q}", fate), m.actions[fate])
	}
	e.family("belay_tokens_total", "counter", "Tokens of the tasks that have ended.")
	e.sample(`{direction="input"}`, m.usage.InputTokens)
	e.sample(`{direction="output"}`, m.usage.OutputTokens)
	e.family("belay_cost_usd_total", "counter", "Their cost, where the price is known.").sample("", m.usage.USD)
	e.family("belay_turned_away_total", "counter", "Requests refused because the queue was full.").sample("", m.turnedAway)
	e.family("belay_task_duration_seconds", "histogram", "Time from a task's arrival to its end.")
	for i, bound := range secondsBounds {
		e.sample(fmt.Sprintf(`_bucket{le="%g"}`, bound), m.within[i])
	}
	e.sample(`_bucket{le="+Inf"}`, m.count)
	e.sample("_sum", m.seconds)
	e.sample("_count", m.count)
}

// Metrics answers Prometheus.
func (s *Service) Metrics(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	admitted, running, conversations := s.admitted, len(s.slots), len(s.conversations)
	s.mu.Unlock()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	e := &exposition{}
	s.metrics.write(e)
	e.family("belay_tasks_running", "gauge", "Tasks at work.").sample("", running)
	e.family("belay_tasks_waiting", "gauge", "Tasks that wait for their turn or for an approval.").sample("", admitted-running)
	e.family("belay_conversations", "gauge", "Conversations that have a shell.").sample("", conversations)
	e.family("go_goroutines", "gauge", "Goroutines that exist.").sample("", runtime.NumGoroutine())
	e.family("go_memstats_heap_alloc_bytes", "gauge", "Bytes allocated on the heap.").sample("", memory.HeapAlloc)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write([]byte(e.String()))
}
