// Package metrics counts what workers do, for Prometheus.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/braid/braid/api"
)

// A Use is what tokens were spent on, or saved by.
type Use string

// The uses.
const (
	Embedded Use = "embedded"
	// Reused tokens were not embedded, because an earlier chunk had the same text.
	Reused   Use = "reused"
	Queried  Use = "query"
	Reranked Use = "reranked"
)

// Metrics are one process's counters. A collection is a label only once it is known
// to exist, so that no client can make the number of series grow.
type Metrics struct {
	stages                                  *prometheus.HistogramVec
	queries, degraded, empty, hits, written *prometheus.CounterVec
	tokens                                  *prometheus.CounterVec
	unlogged                                prometheus.Counter
}

// New returns Metrics, and registers them unless registry is nil.
func New(registry prometheus.Registerer) (*Metrics, error) {
	var all []prometheus.Collector
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "braid_" + name + "_total", Help: help}, labels)
		all = append(all, c)
		return c
	}
	m := &Metrics{
		stages: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "braid_query_seconds", Help: "Time that answered queries spent in each stage, and in total.",
			Buckets: prometheus.ExponentialBuckets(0.000125, 2, 17),
		}, []string{"collection", "stage"}),
		queries:  counter("queries", "Queries, by outcome: ok or the error's code.", "collection", "outcome"),
		degraded: counter("degraded_replies", "Replies for which a part failed.", "collection", "source"),
		empty:    counter("empty_replies", "Replies without hits.", "collection", "reason"),
		hits:     counter("hits", "Returned hits, by the side that supplied them: keyword, vector or both.", "collection", "side"),
		written:  counter("writes", "Puts and deletes, by outcome: ok, failed or retried.", "collection", "operation", "outcome"),
		tokens:   counter("tokens", "Tokens, by use: embedded, reused, query or reranked.", "collection", "use"),
		unlogged: counter("unlogged_queries", "Queries that the query log had to drop.").WithLabelValues(),
	}
	if registry == nil {
		return m, nil
	}
	for _, c := range append(all, m.stages) {
		if err := registry.Register(c); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Answered counts a reply.
func (m *Metrics) Answered(collection string, reply api.Reply, stages api.Stages, took time.Duration) {
	m.queries.WithLabelValues(collection, "ok").Inc()
	m.stages.WithLabelValues(collection, "total").Observe(took.Seconds())
	for stage, ms := range stages.All {
		if ms > 0 {
			m.stages.WithLabelValues(collection, stage).Observe(ms / 1000)
		}
	}
	for _, d := range reply.Degraded {
		m.degraded.WithLabelValues(collection, d.Source).Inc()
	}
	if reply.Empty != "" {
		m.empty.WithLabelValues(collection, string(reply.Empty)).Inc()
	}
	for _, hit := range reply.Hits {
		side := "both"
		if hit.Vector == nil {
			side = string(api.Keyword)
		} else if hit.Keyword == nil {
			side = string(api.Vector)
		}
		m.hits.WithLabelValues(collection, side).Inc()
	}
}

// Refused counts a query that got an error.
func (m *Metrics) Refused(collection string, code api.Code) {
	m.queries.WithLabelValues(collection, string(code)).Inc()
}

// Wrote counts a delivery of a write.
func (m *Metrics) Wrote(collection string, op api.Operation, outcome string) {
	m.written.WithLabelValues(collection, string(op), outcome).Inc()
}

// Tokens counts tokens.
func (m *Metrics) Tokens(collection string, use Use, n int) {
	m.tokens.WithLabelValues(collection, string(use)).Add(float64(n))
}

// Unlogged counts queries that the query log dropped.
func (m *Metrics) Unlogged(n int) { m.unlogged.Add(float64(n)) }
