package cores

import "syscall"

// lowerPriority leaves the calling thread about a tenth of a core that others want too.
func lowerPriority() {
	const niceness = 10
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, syscall.Gettid(), niceness) // it may be lower already
}
