// Package loopback tells the addresses that only this machine can reach from the rest.
package loopback

import "net"

// Is reports whether a host is on the loopback interface.
func Is(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
