package qdrant

import (
	"context"
	"slices"

	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/braid/braid/api"
)

// BatchPoints is the most points in one request.
const BatchPoints = 256

// A Collection is a Qdrant collection with a point for each chunk of each version
// of a document. A new version never overwrites an old one, so the order of
// writes does not matter, and a reader that lags still finds what it knows.
type Collection struct {
	*Server
	Name string
}

// Collection returns a handle. The collection need not exist.
func (s *Server) Collection(name string) *Collection { return &Collection{Server: s, Name: name} }

// A PointID is a document's version and a chunk's number in one integer.
type PointID uint64

const chunkBits = 18 // enough for api.MaxChunks

// NewPointID returns the id of a chunk's point.
func NewPointID(version uint64, chunk int) PointID {
	return PointID(version<<chunkBits | uint64(chunk))
}

// Version returns the version of the point's document.
func (id PointID) Version() uint64 { return uint64(id >> chunkBits) }

// Chunk returns the number of the point's chunk.
func (id PointID) Chunk() int { return int(id & (1<<chunkBits - 1)) }

// A Version is one version of a document.
type Version struct {
	// Key stands for the document's id.
	Key      string
	Number   uint64
	Metadata api.Metadata
	Vectors  [][]float32 // of length 1
}

// Create makes the collection, and its payload indexes before any point: Qdrant's
// graph takes filters into account only for the indexes that exist when it is built.
func (c *Collection) Create(ctx context.Context, dimensions int) error {
	request := &pb.CreateCollection{
		CollectionName:     c.Name,
		VectorsConfig:      pb.NewVectorsConfig(&pb.VectorParams{Size: uint64(dimensions), Distance: pb.Distance_Dot}),
		QuantizationConfig: c.quantization,
		OnDiskPayload:      new(false), // ranges are checked against the payload itself
		// As on Qdrant Cloud, so that a filter works everywhere or nowhere.
		StrictModeConfig: &pb.StrictModeConfig{Enabled: new(true), UnindexedFilteringRetrieve: new(false), UnindexedFilteringUpdate: new(false)},
	}
	if c.config.Shards > 0 {
		request.ShardNumber = &c.config.Shards
	}
	if c.config.Replicas > 0 {
		// A write counts only once every replica has it, since any of them may answer a search.
		request.ReplicationFactor, request.WriteConsistencyFactor = &c.config.Replicas, &c.config.Replicas
	}
	_, err := retry(ctx, func(ctx context.Context) (any, error) { return nil, c.client.CreateCollection(ctx, request) })
	if err != nil && status.Code(err) != codes.AlreadyExists {
		return err
	}
	for field, kind := range payloadIndexes {
		if err := apply(ctx, func(ctx context.Context) (*pb.UpdateResult, error) {
			return c.client.CreateFieldIndex(ctx, &pb.CreateFieldIndexCollection{CollectionName: c.Name, FieldName: field, FieldType: &kind, Wait: new(true)})
		}); err != nil {
			return err
		}
	}
	return nil
}

// Exists reports whether the server has the collection.
func (c *Collection) Exists(ctx context.Context) (bool, error) {
	return retry(ctx, func(ctx context.Context) (bool, error) { return c.client.CollectionExists(ctx, c.Name) })
}

// Drop deletes the collection, if it exists.
func (c *Collection) Drop(ctx context.Context) error {
	_, err := retry(ctx, func(ctx context.Context) (*pb.CollectionOperationResponse, error) {
		return c.client.GetCollectionsClient().Delete(ctx, &pb.DeleteCollection{CollectionName: c.Name})
	})
	return err
}

// Add returns once the versions' points are searchable. Adding one again changes nothing.
func (c *Collection) Add(ctx context.Context, versions []Version) error {
	var points []*pb.PointStruct
	for _, v := range versions {
		fields := payload(v)
		for chunk, vector := range v.Vectors {
			points = append(points, &pb.PointStruct{Id: pb.NewIDNum(uint64(NewPointID(v.Number, chunk))), Vectors: pb.NewVectorsDense(vector), Payload: fields})
		}
	}
	for batch := range slices.Chunk(points, BatchPoints) {
		if err := apply(ctx, func(ctx context.Context) (*pb.UpdateResult, error) {
			return c.client.Upsert(ctx, &pb.UpsertPoints{CollectionName: c.Name, Points: batch, Wait: new(true)})
		}); err != nil {
			return err
		}
	}
	return nil
}

// Prune removes the points of each version's earlier versions.
func (c *Collection) Prune(ctx context.Context, versions []Version) error {
	const batchDocuments = 50
	for batch := range slices.Chunk(versions, batchDocuments) { // never empty: an empty filter would match every point
		earlier := &pb.Filter{}
		for _, v := range batch {
			earlier.Should = append(earlier.Should, all(pb.NewMatch(documentField, v.Key), pb.NewRange(versionField, &pb.Range{Lt: new(float64(v.Number))})))
		}
		if err := c.delete(ctx, pb.NewPointsSelectorFilter(earlier)); err != nil {
			return err
		}
	}
	return nil
}

// Remove removes points.
func (c *Collection) Remove(ctx context.Context, points []PointID) error {
	for batch := range slices.Chunk(points, BatchPoints) {
		ids := make([]*pb.PointId, len(batch))
		for i, id := range batch {
			ids[i] = pb.NewIDNum(uint64(id))
		}
		if err := c.delete(ctx, pb.NewPointsSelectorIDs(ids)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Collection) delete(ctx context.Context, points *pb.PointsSelector) error {
	return apply(ctx, func(ctx context.Context) (*pb.UpdateResult, error) {
		return c.client.Delete(ctx, &pb.DeletePoints{CollectionName: c.Name, Points: points, Wait: new(true)})
	})
}

// A Point is a stored chunk.
type Point struct {
	ID     PointID
	Key    string
	Vector []float32
}

// Scan passes every point to visit.
func (c *Collection) Scan(ctx context.Context, visit func(Point)) error {
	request := &pb.ScrollPoints{
		CollectionName: c.Name, Limit: new(uint32(BatchPoints)), WithPayload: pb.NewWithPayload(true), WithVectors: pb.NewWithVectors(true),
	}
	for {
		page, err := retry(ctx, func(ctx context.Context) (*pb.ScrollResponse, error) {
			return c.client.GetPointsClient().Scroll(ctx, request)
		})
		if err != nil {
			return err
		}
		for _, p := range page.GetResult() {
			visit(Point{PointID(p.GetId().GetNum()), p.GetPayload()[documentField].GetStringValue(), p.GetVectors().GetVector().GetDenseVector().GetData()})
		}
		if request.Offset = page.GetNextPageOffset(); request.Offset == nil {
			return nil
		}
	}
}
