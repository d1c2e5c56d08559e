package qdranttest

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Proxy is a way to a server that a test can cut.
type Proxy struct {
	Address string

	mu   sync.Mutex
	cut  bool
	open []net.Conn
}

// NewProxy forwards to an address for the length of a test.
func NewProxy(t testing.TB, target string) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{Address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut(true)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			p.forward(near, target)
		}
	}()
	return p
}

func (p *Proxy) forward(near net.Conn, target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var far net.Conn
	if !p.cut {
		far, _ = net.Dial("tcp", target)
	}
	if far == nil {
		_ = near.Close()
		return
	}
	p.open = append(p.open, near, far)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(ends[0], ends[1])
			_ = ends[0].Close()
		}()
	}
}

// Cut closes every connection and refuses new ones, or lets them through again.
func (p *Proxy) Cut(cut bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cut = cut; cut {
		for _, conn := range p.open {
			_ = conn.Close()
		}
		p.open = nil
	}
}
