package pipeline_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tmc/langchaingo/llms/fake"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/braid/braid/answer"
	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/tracing"
)

type attributes = map[string]any

func newTracedRig(t *testing.T, content bool, tweaks ...tweak) (*rig, func(traceID, root string) map[string]attributes) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder), tracing.RoomForRankings())
	r := newRig(t, append(tweaks, func(c *pipeline.Config) { c.Traces, c.TraceContent = provider, content })...)
	return r, func(traceID, root string) map[string]attributes {
		spans := map[string]attributes{}
		r.eventually("the trace ends", func() bool {
			for _, span := range recorder.Ended() {
				if span.SpanContext().TraceID().String() != traceID {
					continue
				}
				require.Zero(t, span.DroppedAttributes())
				spans[span.Name()] = attributes{"status": span.Status().Description, "parent": span.Parent().SpanID().String()}
				for _, attribute := range span.Attributes() {
					spans[span.Name()][string(attribute.Key)] = attribute.Value.AsInterface()
				}
			}
			return spans[root] != nil
		})
		return spans
	}
}

func TestSpansHoldEveryCandidateOfAllThreeRankings(t *testing.T) {
	r, trace := newTracedRig(t, false)
	r.put(numbered(150)...)
	reply := r.search("document number 7", `"limit": 200, "fusion": {"k": 20, "weights": {"vector": 2}}`)
	spans := trace(reply.TraceID, "query")
	require.Equal(t, "CHAIN", spans["query"]["openinference.span.kind"])
	require.Equal(t, "EMBEDDING", spans["CreateEmbeddings"]["openinference.span.kind"])
	require.Subset(t, spans["fusion"], attributes{
		"braid.fusion.method": "rrf", "braid.fusion.k": 20.0, "braid.fusion.weights.keyword": 1.0, "braid.fusion.weights.vector": 2.0,
		"braid.candidates.keyword": int64(100), "braid.candidates.vector": int64(100),
	})
	require.Greater(t, reply.Total, 100)
	for i, hit := range reply.Hits {
		for name, place := range map[string]*api.Placement{"keyword": hit.Keyword, "vector": hit.Vector, "fusion": {Rank: i + 1, Score: hit.Score}} {
			if place != nil {
				prefix := fmt.Sprintf("retrieval.documents.%d.document.", place.Rank-1)
				require.Subset(t, spans[name], attributes{"openinference.span.kind": "RETRIEVER", prefix + "id": hit.ID, prefix + "score": place.Score})
				require.Contains(t, spans[name][prefix+"metadata"], fmt.Sprintf(`{"rank":%d,"chunk":0`, place.Rank))
			}
		}
	}
	require.Equal(t, int64(0), trace(r.search("zzqv").TraceID, "query")["keyword"]["braid.candidates.returned"])
}

func TestTheLanguageModelsSpanJoinsTheQuerysTrace(t *testing.T) {
	r, trace := newTracedRig(t, false)
	r.restart(func() {
		r.config.LLM = &answer.Model{Name: "small", LLM: fake.NewFakeLLM([]string{"Twice a day [1]."})}
	})
	r.put(doc("a", "tide tables"))
	reply, err := r.Ask(r.ctx, api.AskRequest{Query: api.Query{Text: "tide"}})
	require.NoError(t, err)
	spans := trace(reply.TraceID, "ask")
	require.Subset(t, spans["llm"], attributes{"openinference.span.kind": "LLM", "llm.model_name": "small"})
	require.Contains(t, spans, "fusion")
}

func TestTextEntersSpansOnlyWhenAskedFor(t *testing.T) {
	for _, content := range []bool{false, true} {
		t.Run(fmt.Sprint(content), func(t *testing.T) {
			r, trace := newTracedRig(t, content)
			r.put(doc("a", "salary secret-passage", `{"team": "secret-team"}`))
			r.fail("secret-query", errors.New("cannot embed secret-error"))
			reply, err := r.try("salary secret-query", `"filter": {"team": "secret-team"}`)
			require.NoError(t, err)
			spans := trace(reply.TraceID, "query")
			require.Equal(t, []string{"vector"}, spans["query"]["braid.degraded"])
			require.NotEmpty(t, spans["vector"]["status"])
			if !content {
				require.NotContains(t, fmt.Sprint(spans), "secret")
				return
			}
			for _, secret := range []string{"secret-passage", "secret-team", "secret-query", "secret-error"} {
				require.Contains(t, fmt.Sprint(spans), secret)
			}
		})
	}
}

func TestTracesContinueFromTheCaller(t *testing.T) {
	r, trace := newTracedRig(t, false)
	const traceID, parent = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	const header = "00-" + traceID + "-" + parent + "-01"
	r.publish("braid.kb.put", `{"id": "a", "text": "tide tables"}`, "Traceparent", header)
	spans := trace(traceID, "put")
	require.Subset(t, spans["put"], attributes{"parent": parent, "braid.document": "a"})
	require.Contains(t, spans, "chunk")
	require.Contains(t, spans, "CreateEmbeddings")
	require.Contains(t, spans, "commit")

	r.ctx = tracing.Extract(r.ctx, map[string][]string{"traceparent": {header}})
	require.Equal(t, traceID, r.search("tide").TraceID)
	require.Equal(t, parent, trace(traceID, "query")["query"]["parent"])
}

func TestSpansNameTheCallerTheWeightsAndTheRerankedOrder(t *testing.T) {
	r, trace := newTracedRig(t, false, reranksBy(map[string]float64{"two": 7}, new(atomic.Int64)))
	r.put(doc("1", "tide one"), doc("2", "garden two"))
	r.ctx = tracing.Extract(r.ctx, map[string][]string{"Baggage": {"session.id=s%201,user.id=overridden"}})
	reply := r.search("tide", rerank, `"user": "u1"`)
	spans := trace(reply.TraceID, "query")
	require.Subset(t, spans["query"], attributes{"user.id": "u1", "session.id": "s 1", "braid.ranking": "1. 2#0 7.0000 vector=2\n2. 1#0 0.0000 keyword=1 vector=1\n"})
	require.Subset(t, spans["fusion"], attributes{"braid.fusion.reason": reply.Fusion.Reason, "braid.fusion.weights.vector": reply.Fusion.Weights.Vector})
	require.Subset(t, spans["rerank"], attributes{
		"openinference.span.kind": "RERANKER", "reranker.input_documents.0.document.id": "1", "reranker.output_documents.0.document.id": "2",
	})
	require.NotContains(t, fmt.Sprint(spans), "tide")
}
