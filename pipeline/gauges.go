package pipeline

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	backlogGauge   = newGauge("backlog", "Writes that wait for an ingest worker. Every worker reports the same number.")
	failedGauge    = newGauge("failed_writes", "Writes that were given up and not yet replaced. Every worker reports the same number.")
	lagGauge       = newGauge("index_lag", "Versions by which this worker's index is behind the log.")
	documentsGauge = newGauge("documents", "Documents in this worker's index.")
	chunksGauge    = newGauge("chunks", "Chunks in this worker's index.")
)

func newGauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("braid_"+name, help, []string{"collection"}, nil)
}

// gauges reads each collection's state when it is scraped. What cannot be read in time is left out.
type gauges struct{ *Workers }

func (gauges) Describe(out chan<- *prometheus.Desc) {
	for _, gauge := range []*prometheus.Desc{backlogGauge, failedGauge, lagGauge, documentsGauge, chunksGauge} {
		out <- gauge
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, c := range g.catalog.current().Collections {
		set := func(gauge *prometheus.Desc, value int) {
			out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, float64(value), c.Name)
		}
		if pending, err := g.Streams.Inbox.Pending(ctx, c.Name); err == nil {
			set(backlogGauge, pending)
		}
		if failed, err := g.Streams.Failures.Count(ctx, c.Name); err == nil {
			set(failedGauge, failed)
		}
		if g.replicas == nil {
			continue
		}
		r, err := g.replicas.Get(ctx, c.Name)
		if err != nil {
			continue
		}
		if lag, err := r.Lag(ctx); err == nil {
			set(lagGauge, int(lag))
		}
		documents, chunks := r.Size()
		set(documentsGauge, documents)
		set(chunksGauge, chunks)
	}
}
