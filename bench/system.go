package main

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/braid/braid/api"
)

// A system is braid or a peer, as a process of its own.
type system interface {
	name() string
	// load indexes passages, and returns once they are searchable.
	load(ctx context.Context, docs []api.Document) time.Duration
	// search answers queries one at a time.
	search(ctx context.Context, queries []search) []outcome
	// saturate returns how many queries a second it answers when it is given all at once.
	saturate(ctx context.Context, queries []search) float64
	// coldSearch times a new process that opens the index and answers one query. The system must have been stopped.
	coldSearch(text string) time.Duration
	pid() int
	stop()
}

// A search asks for ten hits with their text, from 100 candidates a side.
type search struct {
	Mode   api.Mode  `json:"mode"`
	Text   string    `json:"text"`
	Vector []float32 `json:"vector,omitempty"`
	// Percent, if set, is the share of the passages that a filter passes.
	Percent int `json:"percent,omitzero"`
	// Precision is that of a peer's model. braid's is its collection's.
	Precision string `json:"precision,omitempty"`
}

type outcome struct {
	Seconds float64  `json:"seconds"`
	IDs     []string `json:"ids"`
}

// pause comes between turns. A peer's model keeps a core spinning for 30 ms after its last call.
func pause() { time.Sleep(60 * time.Millisecond) }

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// memory returns a field of a process's status, such as VmRSS, in MiB.
func memory(pid int, field string) float64 {
	status := must(os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status"))
	return must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)) / 1024
}
