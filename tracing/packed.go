package tracing

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
)

// A query's rankings are over a thousand attributes, which cost the SDK half as much as the search itself. So under braid's own
// provider a ranking crosses the SDK as one attribute that holds them in OTLP's encoding. Protobuf joins the parts of a
// repeated field wherever they stand in a message, so a collector receives the same span either way.
const packedPrefix = "braid.packed."

// The numbers of OTLP's fields, in trace.proto and common.proto.
const (
	spanAttributesField      = 9
	keyField, valueField     = 1, 2
	stringField, doubleField = 1, 4
)

// A batch gathers attributes whose values are strings or floats.
type batch struct {
	packs  bool
	plain  []attribute.KeyValue
	packed []byte
}

// batches spares the garbage collector the buffers, since the SDK copies what it is given.
var batches = sync.Pool{New: func() any { return new(batch) }}

func (s Span) newBatch() *batch {
	b := batches.Get().(*batch)
	*b = batch{packs: s.packs, packed: b.packed[:0]}
	return b
}

func (b *batch) addText(key attribute.Key, text string) {
	text = strings.ToValidUTF8(text, "\uFFFD") // a collector refuses a whole export for one bad string
	if !b.packs {
		b.plain = append(b.plain, key.String(text))
		return
	}
	b.open(key, stringField, protowire.BytesType, protowire.SizeBytes(len(text)))
	b.packed = protowire.AppendString(b.packed, text)
}

func (b *batch) addNumber(key attribute.Key, number float64) {
	if !b.packs {
		b.plain = append(b.plain, key.Float64(number))
		return
	}
	b.open(key, doubleField, protowire.Fixed64Type, protowire.SizeFixed64())
	b.packed = protowire.AppendFixed64(b.packed, math.Float64bits(number))
}

// open writes an attribute up to its value, which takes so many bytes.
func (b *batch) open(key attribute.Key, field protowire.Number, kind protowire.Type, size int) {
	const tag = 1 // byte, for a field number below 16
	p := protowire.AppendTag(b.packed, spanAttributesField, protowire.BytesType)
	p = protowire.AppendVarint(p, uint64(tag+protowire.SizeBytes(len(key))+tag+protowire.SizeBytes(tag+size)))
	p = protowire.AppendString(protowire.AppendTag(p, keyField, protowire.BytesType), string(key))
	p = protowire.AppendVarint(protowire.AppendTag(p, valueField, protowire.BytesType), uint64(tag+size))
	b.packed = protowire.AppendTag(p, field, kind)
}

// setOn gives a span the attributes, and ends the batch. The name keeps a span's batches apart.
func (b *batch) setOn(span Span, name attribute.Key) {
	if b.packs {
		b.plain = []attribute.KeyValue{(packedPrefix + name).ByteSlice(b.packed)}
	}
	span.SetAttributes(b.plain...)
	batches.Put(b)
}

// unpacker moves packed attributes into their spans, as bytes that the encoder copies.
type unpacker struct{ otlptrace.Client }

func (u unpacker) UploadTraces(ctx context.Context, resources []*otlp.ResourceSpans) error {
	for _, resource := range resources {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				unpack(span)
			}
		}
	}
	return u.Client.UploadTraces(ctx, resources)
}

func unpack(span *otlp.Span) {
	var packed []byte
	span.Attributes = slices.DeleteFunc(span.Attributes, func(a *common.KeyValue) bool {
		isPacked := strings.HasPrefix(a.GetKey(), packedPrefix)
		if isPacked {
			packed = append(a.GetValue().GetBytesValue(), packed...) // which copies nothing for a span's only batch
		}
		return isPacked
	})
	span.ProtoReflect().SetUnknown(packed)
}
