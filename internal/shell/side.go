package shell

import "belay/internal/host"

// Side runs commands on a remote target off the screen, as tools need for their own scripts. It is nil on this machine.
func (s *Session) Side() host.Host {
	if s.remote == nil {
		return nil
	}
	return s.remote.Host
}
