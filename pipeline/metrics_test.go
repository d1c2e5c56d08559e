package pipeline_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
)

// scrape returns each series by its name and label values. A histogram gives its count.
func scrape(t *testing.T, registry *prometheus.Registry) map[string]float64 {
	families, err := registry.Gather()
	require.NoError(t, err)
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			name := strings.TrimPrefix(family.GetName(), "braid_")
			for _, label := range m.GetLabel() {
				name += " " + label.GetValue()
			}
			series[name] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return series
}

func TestMetricsCountWorkCostAndTrouble(t *testing.T) {
	registry := prometheus.NewRegistry()
	r := newRig(t, reranksBy(nil, new(atomic.Int64)), func(c *pipeline.Config) { c.Metrics = registry })
	r.put(doc("a", "spring tide tables"), doc("b", "garden tools"))
	r.put(doc("a", "spring tide tables"))
	r.publish("braid.kb.put", "not JSON")
	r.settle()
	r.search("tide tables", rerank)
	r.search("tide tables", `"filter": {"team": "none"}`)
	r.fail("tide", errors.New("down"))
	reply, err := r.try("tide")
	require.NoError(t, err)
	require.NotEmpty(t, reply.Degraded)
	_, err = r.client("made-up").Query(r.ctx, api.Query{Text: "tide"})
	require.Error(t, err)
	reached, release := r.hold("slow")
	defer release()
	r.send(doc("c", "slow"))
	<-reached

	r.eventually("the catalog has the collection", func() bool { return scrape(t, registry)["backlog kb"] == 1 })
	require.Subset(t, scrape(t, registry), map[string]float64{
		"queries_total kb ok": 3, "queries_total  not_found": 1, "query_seconds kb total": 3, "query_seconds kb rerank": 1,
		"degraded_replies_total kb vector": 1, "empty_replies_total kb no_match": 1,
		"hits_total kb both": 1, "hits_total kb vector": 1, "hits_total kb keyword": 1,
		"tokens_total kb embedded": 5, "tokens_total kb reused": 3, "tokens_total kb query": 3, "tokens_total kb reranked": 2,
		"writes_total kb put ok": 3, "writes_total kb put failed": 1, "failed_writes kb": 1, "index_lag kb": 0, "documents kb": 2,
	})
}
