"""The Python client of braid. Documents, queries and replies are dictionaries, as docs/protocol.md gives them."""

from .aio import AsyncClient
from .blocking import Client
from .wire import BraidError, Document, Hit, Reply

__all__ = ["AsyncClient", "BraidError", "Client", "Document", "Hit", "Reply"]
