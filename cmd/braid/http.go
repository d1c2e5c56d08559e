package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"

	"github.com/braid/braid/internal/loopback"
	"github.com/braid/braid/web"
)

type httpOptions struct {
	address string
	web.Access
}

func (o *httpOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.address, "http", "127.0.0.1:7700", "`address` of the inspector page, the JSON API, /metrics and /readyz; or off")
	flags.StringVar(&o.Token, "http-token", "", "bearer `token` that the API and /metrics require (default: --token)")
	flags.StringSliceVar(&o.Hosts, "http-host", nil, "`names` by which callers reach the HTTP port, besides its own")
}

// secure decides who gets in. The API has the worker's rights, so it is never easier to reach than NATS.
func (o *httpOptions) secure(n natsOptions) error {
	host, _, err := net.SplitHostPort(o.address)
	if err != nil {
		return nil // it is off, or listening will say what is wrong
	}
	o.Token, o.Open = cmp.Or(o.Token, n.token), loopback.Is(host) && !n.hasCredentials()
	if !loopback.Is(host) {
		if o.Token == "" && !n.hasCredentials() {
			return fmt.Errorf("--http %s listens beyond loopback, which needs credentials such as --http-token", o.address)
		}
		machine, _ := os.Hostname()
		o.Hosts = append(o.Hosts, host, machine)
	}
	return nil
}

// listen starts the HTTP port for a host, which it uses once ready says so, and returns its address.
func (o httpOptions) listen(h *host, ready func() bool, undo *cleanups) (string, error) {
	if o.address == "off" || o.address == "" {
		return "off", nil
	}
	listener, err := net.Listen("tcp", o.address)
	if err != nil {
		return "", fmt.Errorf("--http: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	h.metrics = registry
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, Handler: web.Handler(web.Config{
		Access: o.Access, Metrics: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), Collections: h.collections,
		Conn: func() *nats.Conn {
			if !ready() {
				return nil
			}
			return h.nc
		},
	})}
	go func() { _ = server.Serve(listener) }() // returns when closed
	undo.add(func() error {
		_ = within(time.Second, server.Shutdown) // the workers have answered what was in hand
		return server.Close()
	})
	return listener.Addr().String(), nil
}

func (h *host) collections(ctx context.Context) (names []string, err error) {
	catalog, err := h.workers.Streams.Catalog(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range catalog.Collections {
		names = append(names, c.Name)
	}
	return names, nil
}
