"""A LangChain retriever. It needs the extra "langchain"."""

from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from .blocking import Client
from .wire import Reply


class BraidRetriever(BaseRetriever):
    """Returns k passages. fields holds the query's other fields, and a result's metadata has the hit under "braid"."""

    client: Client
    k: int = 10
    fields: dict[str, Any] = {}

    def _get_relevant_documents(self, query: str, *, run_manager: Any, k: int | None = None) -> list[Document]:
        return _documents(self.client.query(query, **self.fields | {"limit": k or self.k}))

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, k: int | None = None) -> list[Document]:
        return _documents(await self.client.aquery(query, **self.fields | {"limit": k or self.k}))


def _documents(reply: Reply) -> list[Document]:
    return [
        Document(hit["text"], id=f"{hit['id']}#{hit['chunk']}", metadata=hit["metadata"] | {"braid": hit})
        for hit in reply["hits"]
    ]
