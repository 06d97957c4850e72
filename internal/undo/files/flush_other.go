//go:build !linux

package files

// flushVolumes can only sync the directories here; their files follow at the system's pace.
func flushVolumes(dirs map[string]bool) { flushDirs(dirs) }
