//go:build !linux

package cores

// lowerPriority does nothing: elsewhere niceness belongs to the whole process.
func lowerPriority() {}
