"""A LlamaIndex retriever. It needs the extra "llamaindex"."""

from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode

from .blocking import Client
from .wire import Hit


class BraidRetriever(BaseRetriever):
    """Returns passages as nodes. The fields are those of a query, such as limit and filter."""

    def __init__(self, client: Client, **fields: Any) -> None:
        super().__init__()
        self._client, self._fields = client, fields

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [_node(hit) for hit in self._client.query(query_bundle.query_str, **self._fields)["hits"]]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [_node(hit) for hit in (await self._client.aquery(query_bundle.query_str, **self._fields))["hits"]]


def _node(hit: Hit) -> NodeWithScore:
    node = TextNode(id_=f"{hit['id']}#{hit['chunk']}", text=hit["text"], metadata=hit["metadata"])
    node.relationships[NodeRelationship.SOURCE] = RelatedNodeInfo(node_id=hit["id"])
    return NodeWithScore(node=node, score=hit["score"])
