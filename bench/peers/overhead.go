package main

import (
	"fmt"
	"strings"
)

const steps = 10

// overhead measures what an agent adds to a model that takes no time.
func (j job) overhead(sheet *sheet) error {
	var commands []string
	for i := range steps {
		commands = append(commands, fmt.Sprintf("echo step   %d", i)) // only a shell turns the three spaces into one
	}
	for range j.Rounds {
		s, err := j.session()
		if err != nil {
			return err
		}
		for _, home := range []string{"new", "used"} {
			o, err := s.perform(commands...)
			if err != nil {
				return err
			}
			for i, output := range o.outputs {
				if !strings.Contains(output, fmt.Sprint("step ", i)) {
					return fmt.Errorf("%q gave %s", commands[i], output)
				}
			}
			sheet.time("Launch to the first request, in a "+home+" home", o.requests[0].Sub(o.began))
			sheet.time("A step", o.requests[steps].Sub(o.requests[0])/steps)
			sheet.add("The first request", "bytes", float64(o.bytes))
			sheet.size("Peak resident memory", o.resident)
		}
		took, err := timed(func() error { return s.run(s.path, "--version") })
		if err != nil {
			return err
		}
		sheet.time("Start-up (`--version`)", took)
	}
	return nil
}
