package qdrant_test

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	pb "github.com/qdrant/go-client/qdrant"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/braid/braid/retriever"
	"github.com/braid/braid/retriever/qdrant"
	"github.com/braid/braid/retriever/qdrant/qdranttest"
	"github.com/braid/braid/retriever/retrievertest"
)

func create(t *testing.T, config qdrant.Config, dimensions int) *qdrant.Collection {
	config.URL = qdranttest.Address(t)
	server, err := qdrant.Connect(config)
	require.NoError(t, err)
	c := server.Collection("braid-test-" + rand.Text())
	require.NoError(t, c.Create(t.Context(), dimensions))
	t.Cleanup(func() {
		require.NoError(t, c.Drop(context.Background()))
		require.NoError(t, server.Close())
	})
	return c
}

// Nothing is pruned here, so every old version's points are still in the way.
func TestContract(t *testing.T) {
	for name, config := range map[string]qdrant.Config{"plain": {}, "sharded and quantized": {Shards: 2, Replicas: 1, Quantization: "scalar"}} {
		t.Run(name, func(t *testing.T) {
			retrievertest.Run(t, func(t *testing.T) retrievertest.Backend {
				c := create(t, config, retrievertest.Dimensions)
				return func(changes []retrievertest.Change, _ *retriever.Corpus) retriever.Retriever {
					var versions []qdrant.Version
					for _, change := range changes {
						v := qdrant.Version{Key: change.ID, Number: change.Version}
						for _, passage := range change.Passages {
							v.Metadata, v.Vectors = change.Document.Metadata, append(v.Vectors, passage.Vector)
						}
						versions = append(versions, v)
					}
					require.NoError(t, c.Add(t.Context(), versions))
					return c.Unchecked()
				}
			})
		})
	}
}

func TestPruneRemovesOnlyEarlierVersionsOfItsDocuments(t *testing.T) {
	c := create(t, qdrant.Config{}, 2)
	vectors := [][]float32{{1, 0}, {0, 1}}
	require.NoError(t, c.Add(t.Context(), []qdrant.Version{
		{Key: "a", Number: 1, Vectors: vectors}, {Key: "b", Number: 2, Vectors: vectors[:1]},
		{Key: "a", Number: 3, Vectors: vectors[:1]}, {Key: "a", Number: 4, Vectors: vectors[:1]},
	}))
	require.NoError(t, c.Prune(t.Context(), nil))
	require.NoError(t, c.Prune(t.Context(), []qdrant.Version{{Key: "a", Number: 3}}))
	var left []uint64
	require.NoError(t, c.Scan(t.Context(), func(p qdrant.Point) { left = append(left, p.ID.Version()) }))
	require.Equal(t, []uint64{2, 3, 4}, left)
}

// reluctant is a server that first limits the rate, and then runs out of time.
type reluctant struct {
	pb.UnimplementedPointsServer
	calls []time.Time
}

func (r *reluctant) Upsert(ctx context.Context, request *pb.UpsertPoints) (*pb.PointsOperationResponse, error) {
	r.calls = append(r.calls, time.Now())
	outcome := pb.UpdateStatus_Completed
	switch key := metadata.ValueFromIncomingContext(ctx, "api-key"); {
	case len(key) != 1 || key[0] != "secret" || !request.GetWait():
		return nil, status.Error(codes.Unauthenticated, "invalid key")
	case len(r.calls) == 1:
		_ = grpc.SetTrailer(ctx, metadata.Pairs("retry-after", "2"))
		return nil, status.Error(codes.ResourceExhausted, "rate limit")
	case len(r.calls) == 2:
		outcome = pb.UpdateStatus_WaitTimeout
	}
	return &pb.PointsOperationResponse{Result: &pb.UpdateResult{Status: outcome}}, nil
}

func TestWritesOverTLSHonourTheServersHints(t *testing.T) {
	points, service := &reluctant{}, grpc.NewServer()
	pb.RegisterPointsServer(service, points)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(service.ServeHTTP))
	secure.EnableHTTP2 = true
	secure.StartTLS()
	defer secure.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	add := func(key string) error {
		server, err := qdrant.Connect(qdrant.Config{URL: secure.URL, APIKey: key, CA: ca})
		require.NoError(t, err)
		defer server.Close()
		return server.Collection("c").Add(t.Context(), []qdrant.Version{{Number: 1, Vectors: [][]float32{{1}}}})
	}
	require.NoError(t, add("secret"))
	require.Len(t, points.calls, 3)
	require.GreaterOrEqual(t, points.calls[1].Sub(points.calls[0]), 2*time.Second)
	require.Equal(t, codes.Unauthenticated, status.Code(add("wrong")))
	require.Len(t, points.calls, 4, "a bad key is not tried again")
}

func TestUnsafeOrMistakenSettingsAreRefused(t *testing.T) {
	for want, config := range map[string]qdrant.Config{
		"in the clear": {URL: "http://qdrant.example:6334", APIKey: "hunter2"},
		"is REST":      {URL: "127.0.0.1:6333"},
		"must be http": {URL: "http://user:hunter2@127.0.0.1"},
		"quantization": {URL: "127.0.0.1", Quantization: "product"},
	} {
		_, err := qdrant.Connect(config)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
