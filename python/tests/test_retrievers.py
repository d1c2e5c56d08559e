import pytest
from braid_client import langchain, llamaindex
from langchain_tests.integration_tests import RetrieversIntegrationTests


class TestLangChain(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _connect(self, kb):
        self.client = kb

    @property
    def retriever_constructor(self):
        return langchain.BraidRetriever

    @property
    def retriever_constructor_params(self):
        return {"client": self.client}

    @property
    def retriever_query_example(self):
        return "payment declined"


async def test_llamaindex_gets_nodes_with_their_document(kb):
    retriever = llamaindex.BraidRetriever(kb, limit=1)
    for [found] in retriever.retrieve("payment declined"), await retriever.aretrieve("payment declined"):
        assert (found.node.ref_doc_id, found.metadata) == ("0", {"n": 0})
        assert "failed charge" in found.text
