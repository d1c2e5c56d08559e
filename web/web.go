// Package web is braid over HTTP: the JSON API, which only passes requests on
// to the client, the inspector page, and the ports' other routes.
package web

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/nats-io/nats.go"
)

//go:embed page
var embedded embed.FS

// Config holds what the routes are made of.
type Config struct {
	Access
	// Conn returns the connection to the workers, or nil while the process cannot serve.
	Conn func() *nats.Conn
	// Collections lists their names.
	Collections func(context.Context) ([]string, error)
	Metrics     http.Handler
}

// Handler returns every route.
func Handler(config Config) http.Handler {
	data := http.NewServeMux()
	data.Handle("GET /metrics", config.Metrics)
	data.HandleFunc("GET /v1/collections", config.listCollections)
	data.HandleFunc("/v1/collections/{collection}/{operation}", config.relay)
	data.HandleFunc("/", refuseRoute)

	page, _ := fs.Sub(embedded, "page") // fails only for an invalid name
	local := http.NewServeMux()
	local.Handle("/metrics", config.requireToken(data))
	local.Handle("/v1/", config.requireToken(data))
	local.HandleFunc("/openapi.json", func(w http.ResponseWriter, _ *http.Request) { writeValue(w, describeAPI()) })
	local.Handle("/", http.FileServerFS(page))

	all := http.NewServeMux()
	all.HandleFunc("GET /readyz", config.ready) // a probe may call the worker by any name
	all.Handle("/", config.refuseForeign(local))
	return all
}

func (c Config) ready(w http.ResponseWriter, _ *http.Request) {
	if nc := c.Conn(); nc == nil || !nc.IsConnected() {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}
