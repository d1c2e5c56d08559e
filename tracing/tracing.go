// Package tracing writes braid's spans, in OpenInference's conventions, and
// keeps users' text out of them unless that was asked for.
package tracing

import (
	"cmp"
	"context"
	"strings"

	oi "github.com/Arize-ai/openinference/go/openinference-semantic-conventions"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/api"
)

// passageBytes is the most of one text that a span carries.
const passageBytes = 16 << 10

// A Tracer starts spans.
type Tracer struct {
	tracer  trace.Tracer
	content bool
	packs   bool // see [packedPrefix]
}

// New returns a Tracer. A nil provider records nothing. With content, spans
// carry queries, filters, passages and the text of errors.
func New(provider trace.TracerProvider, content bool) *Tracer {
	if provider == nil {
		provider = sdk.NewTracerProvider(sdk.WithSampler(sdk.NeverSample()))
	}
	own, _ := provider.(*Provider)
	return &Tracer{tracer: provider.Tracer("github.com/braid/braid"), content: content, packs: own != nil && own.unpacks}
}

// A Span is a step of a query or of an ingest.
type Span struct {
	trace.Span
	content, packs bool
}

// Receive starts the span of a message, continuing the trace in its headers.
func (t *Tracer) Receive(ctx context.Context, name string, kind trace.SpanKind, subject string, headers map[string][]string) (context.Context, Span) {
	ctx, span := t.start(Extract(ctx, headers), name, oi.SpanKindChain, trace.WithSpanKind(kind))
	if span.IsRecording() {
		collection, _ := api.SplitSubject(subject)
		span.SetAttributes(
			attribute.String("messaging.system", "nats"),
			attribute.String("messaging.operation.name", "process"),
			attribute.String("messaging.destination.name", subject),
			attribute.String("braid.collection", collection),
		)
		span.Caller(ctx, "", "")
	}
	return ctx, span
}

// Step starts a span for a step that is neither a ranking nor an embedding.
func (t *Tracer) Step(ctx context.Context, name string) (context.Context, Span) {
	return t.start(ctx, name, oi.SpanKindChain)
}

// Ranking starts a span for a step that ends in a ranked list.
func (t *Tracer) Ranking(ctx context.Context, name string) (context.Context, Span) {
	return t.start(ctx, name, oi.SpanKindRetriever)
}

// Embedding starts a span for a call of a model.
func (t *Tracer) Embedding(ctx context.Context, model string, texts int) (context.Context, Span) {
	ctx, span := t.start(ctx, "CreateEmbeddings", oi.SpanKindEmbedding)
	span.SetAttributes(attribute.String(oi.EmbeddingModelName, model), attribute.Int("braid.texts", texts))
	return ctx, span
}

// Reranking starts a span for a call of a reranker.
func (t *Tracer) Reranking(ctx context.Context, model, query string, depth int) (context.Context, Span) {
	ctx, span := t.start(ctx, "rerank", oi.SpanKindReranker)
	span.SetAttributes(attribute.String(oi.RerankerModelName, model), attribute.Int(oi.RerankerTopK, depth))
	if t.content {
		span.SetAttributes(attribute.String(oi.RerankerQuery, query))
	}
	return ctx, span
}

// Generation starts a span for a call of a language model.
func (t *Tracer) Generation(ctx context.Context, model string) (context.Context, Span) {
	ctx, span := t.start(ctx, "llm", oi.SpanKindLLM)
	span.SetAttributes(attribute.String(oi.LLMModelName, model))
	return ctx, span
}

func (t *Tracer) start(ctx context.Context, name, kind string, options ...trace.SpanStartOption) (context.Context, Span) {
	ctx, span := t.tracer.Start(ctx, name, options...)
	span.SetAttributes(attribute.String(oi.OpenInferenceSpanKind, kind))
	return ctx, Span{Span: span, content: t.content, packs: t.packs}
}

// Query records what was asked, if content is traced.
func (s Span) Query(text string, filter api.Filter) {
	if !s.content || !s.IsRecording() {
		return
	}
	s.SetAttributes(attribute.String(oi.InputValue, text), attribute.String(oi.InputMimeType, "text/plain"))
	if !filter.IsZero() {
		s.SetAttributes(attribute.String("braid.filter", clip(filter.String())))
	}
}

// Caller records whom a request is for. An id that the request lacks is taken from its baggage.
func (s Span) Caller(ctx context.Context, user, session string) {
	if !s.IsRecording() {
		return
	}
	for key, given := range map[string]string{oi.UserID: user, oi.SessionID: session} {
		if id := cmp.Or(given, baggage.FromContext(ctx).Member(key).Value()); id != "" {
			s.SetAttributes(attribute.String(key, id))
		}
	}
}

// Finish ends the span. An error's own words may quote a user, so without content only its code is recorded.
func (s Span) Finish(err error) {
	if err != nil {
		description := string(api.CodeOf(err))
		s.SetAttributes(attribute.String("error.type", description))
		if s.content {
			description = err.Error()
		}
		s.SetStatus(codes.Error, description)
	}
	s.End()
}

func clip(text string) string {
	if len(text) <= passageBytes {
		return text
	}
	return strings.ToValidUTF8(text[:passageBytes], "") + "…"
}
