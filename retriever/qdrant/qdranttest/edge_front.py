"""Serves Qdrant's embedded engine over the few gRPC calls that braid makes. For tests only.

It only converts messages; storage, filtering and search are the engine's own.
It prints its address, and exits when its standard input closes.
"""

import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import qdrant_edge as edge
from qdrant_client import grpc as pb
from qdrant_client.conversions.conversion import grpc_to_payload, payload_to_grpc
from qdrant_client.grpc import collections_service_pb2_grpc, points_service_pb2_grpc

COMPLETED = pb.PointsOperationResponse(result=pb.UpdateResult(status=pb.UpdateStatus.Completed))
INDEX_KINDS = {
    pb.FieldType.FieldTypeKeyword: edge.PayloadSchemaType.Keyword,
    pb.FieldType.FieldTypeInteger: edge.PayloadSchemaType.Integer,
    pb.FieldType.FieldTypeFloat: edge.PayloadSchemaType.Float,
}


def to_filter(message: Any) -> edge.Filter:
    # The server discards an empty clause, and so does this.
    clauses = {name: [to_condition(c) for c in getattr(message, name)] for name in ("must", "should", "must_not")}
    return edge.Filter(
        must=clauses["must"] or None, should=clauses["should"] or None, must_not=clauses["must_not"] or None
    )


def to_condition(message: Any) -> Any:
    if message.HasField("filter"):
        return to_filter(message.filter)
    if message.HasField("nested"):
        return edge.NestedCondition(message.nested.key, to_filter(message.nested.filter))
    field = message.field
    if field.HasField("range"):
        bounds = {descriptor.name: value for descriptor, value in field.range.ListFields()}
        return edge.FieldCondition(field.key, range=edge.RangeFloat(**bounds))
    if field.match.HasField("keywords"):
        return edge.FieldCondition(field.key, match=edge.MatchAny(list(field.match.keywords.strings)))
    if field.match.HasField("keyword"):
        return edge.FieldCondition(field.key, match=edge.MatchValue(field.match.keyword))
    raise NotImplementedError(str(message))


class Shards:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.by_name: dict[str, edge.EdgeShard] = {}
        self.writing = threading.Lock()

    def get(self, request: Any, context: Any) -> edge.EdgeShard:
        if request.collection_name not in self.by_name:
            context.abort(grpc.StatusCode.NOT_FOUND, f"Collection `{request.collection_name}` doesn't exist!")
        return self.by_name[request.collection_name]

    def update(self, request: Any, context: Any, operation: edge.UpdateOperation) -> Any:
        with self.writing:
            self.get(request, context).update(operation)
        return COMPLETED


class Collections(collections_service_pb2_grpc.CollectionsServicer):
    def __init__(self, shards: Shards) -> None:
        self.shards = shards

    def Create(self, request: Any, context: Any) -> Any:
        if request.collection_name in self.shards.by_name:
            context.abort(grpc.StatusCode.ALREADY_EXISTS, "Collection already exists!")
        params = request.vectors_config.params
        distance = getattr(edge.Distance, pb.Distance.Name(params.distance))
        config = edge.EdgeConfig(vectors=edge.EdgeVectorParams(size=params.size, distance=distance))
        folder = tempfile.mkdtemp(dir=self.shards.folder)
        self.shards.by_name[request.collection_name] = edge.EdgeShard.create(folder, config)
        return pb.CollectionOperationResponse(result=True)

    def CollectionExists(self, request: Any, context: Any) -> Any:
        exists = request.collection_name in self.shards.by_name
        return pb.CollectionExistsResponse(result=pb.CollectionExists(exists=exists))

    def Delete(self, request: Any, context: Any) -> Any:
        return pb.CollectionOperationResponse(result=self.shards.by_name.pop(request.collection_name, None) is not None)


class Points(points_service_pb2_grpc.PointsServicer):
    def __init__(self, shards: Shards) -> None:
        self.shards = shards

    def CreateFieldIndex(self, request: Any, context: Any) -> Any:
        operation = edge.UpdateOperation.create_field_index(request.field_name, INDEX_KINDS[request.field_type])
        return self.shards.update(request, context, operation)

    def Upsert(self, request: Any, context: Any) -> Any:
        points = [
            edge.Point(p.id.num, list(p.vectors.vector.dense.data), grpc_to_payload(p.payload)) for p in request.points
        ]
        return self.shards.update(request, context, edge.UpdateOperation.upsert_points(points))

    def Delete(self, request: Any, context: Any) -> Any:
        if request.points.HasField("filter"):
            operation = edge.UpdateOperation.delete_points_by_filter(to_filter(request.points.filter))
        else:
            operation = edge.UpdateOperation.delete_points([i.num for i in request.points.points.ids])
        return self.shards.update(request, context, operation)

    def Query(self, request: Any, context: Any) -> Any:
        query = edge.QueryRequest(
            limit=request.limit,
            query=edge.Query.Nearest(list(request.query.nearest.dense.data)),
            filter=to_filter(request.filter),
        )
        hits = self.shards.get(request, context).query(query)
        return pb.QueryResponse(result=[pb.ScoredPoint(id=pb.PointId(num=h.id), score=h.score) for h in hits])

    def Scroll(self, request: Any, context: Any) -> Any:
        scroll = edge.ScrollRequest(offset=request.offset.num, limit=request.limit, with_payload=True, with_vector=True)
        records, following = self.shards.get(request, context).scroll(scroll)
        points = [
            pb.RetrievedPoint(
                id=pb.PointId(num=r.id),
                payload=payload_to_grpc(r.payload or {}),
                vectors=pb.VectorsOutput(vector=pb.VectorOutput(dense=pb.DenseVector(data=r.vector))),
            )
            for r in records
        ]
        offset = None if following is None else pb.PointId(num=following)
        return pb.ScrollResponse(result=points, next_page_offset=offset)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="qdrant-edge") as folder:
        shards = Shards(folder)
        server = grpc.server(ThreadPoolExecutor(4))
        collections_service_pb2_grpc.add_CollectionsServicer_to_server(Collections(shards), server)
        points_service_pb2_grpc.add_PointsServicer_to_server(Points(shards), server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        print(f"127.0.0.1:{port}", flush=True)
        sys.stdin.read()
        server.stop(0).wait()
        shards.by_name.clear()


if __name__ == "__main__":
    main()
