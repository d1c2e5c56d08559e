import socket
import time
from datetime import date, datetime

import numpy
import pytest
from braid_client import AsyncClient, BraidError, Client
from nats.js import JetStreamContext
from nats.js.errors import BadRequestError, ServiceUnavailableError
from opentelemetry import trace


def test_a_query_finds_a_paraphrase_and_obeys_a_filter(kb):
    assert kb.query("payment declined")["hits"][0]["id"] == "0"
    assert [hit["id"] for hit in kb.query("payment declined", filter={"n": 2})["hits"]] == ["2"]


def test_refusals_carry_the_workers_code_and_reason(kb, url):
    with pytest.raises(BraidError, match="limit") as refusal:
        kb.query("otter", limt=1)
    assert refusal.value.code == "bad_request"
    with pytest.raises(BraidError, match="the request is over"):
        kb.query("otter" * 10_000_000)
    with pytest.raises(BraidError, match="a list of documents"):
        kb.put({"id": "a", "text": "a"})
    with pytest.raises(BraidError, match="a name is"):
        Client("kb.*", url)
    with Client("bad", url) as client, pytest.raises(BraidError, match="vector"):
        client.put([{"id": "a", "text": "a"}, {"id": "b", "text": "b", "vector": [1.0]}], wait=True)


def test_the_callers_trace_continues(kb):
    context = trace.SpanContext(trace_id=0xABC, span_id=1, is_remote=False, trace_flags=trace.TraceFlags(1))
    with trace.use_span(trace.NonRecordingSpan(context)):
        assert int(kb.query("otter")["trace_id"], 16) == 0xABC


async def test_a_bulk_put_waits_for_room_and_loses_nothing(url):
    async with await AsyncClient.connect("bulk", url) as client:
        await client.put(({"id": str(n), "text": f"note {n}" + " " * 2000} for n in range(100)), wait=True)
        await client.delete("7", wait=True)
        assert (await client.request("status"))["documents"] == 99


def test_a_document_above_the_payload_limit_is_uploaded(url):
    with Client("large", url) as client:
        client.put([{"id": "a", "text": "otter" + " " * (9 << 20) + "walrus"}], wait=True)
        assert client.request("status", id="a")["state"] == "indexed"


@pytest.mark.parametrize("fault", [TimeoutError(), ServiceUnavailableError(), BadRequestError(400, "in use", 10058)])
def test_an_upload_outlasts_a_race_to_create_its_bucket(url, monkeypatch, fault):
    create = JetStreamContext.create_object_store

    async def lose_the_race(*arguments, **options):
        await create(*arguments, **options)
        raise fault

    monkeypatch.setattr(JetStreamContext, "create_object_store", lose_the_race)
    with Client(type(fault).__name__, url) as client:
        client.put([{"id": "a", "text": "otter" + " " * (1 << 20)}], wait=True)
        assert client.request("status", id="a")["state"] == "indexed"


def test_arrays_and_dates_need_no_conversion(url):
    north, east = numpy.eye(384, dtype="float32")[:2]
    with Client("arrays", url) as client:
        after = client.put(
            {"id": name, "text": name, "vector": vector, "metadata": {"n": numpy.int64(n), "at": datetime(2025, n, 1)}}
            for n, (name, vector) in enumerate({"north": north, "east": east}.items(), 1)
        )
        assert client.query("", vector=east, mode="vector", after=after)["hits"][0]["id"] == "east"
        [hit] = client.query("east", filter={"at": {"$lt": date(2025, 1, 15)}})["hits"]
        assert hit["metadata"]["n"] == 1


def test_a_dead_address_fails_at_once():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        began = time.monotonic()
        with pytest.raises(BraidError, match="cannot connect.*is braid serve running"):
            Client("kb", f"nats://127.0.0.1:{deaf.getsockname()[1]}")
    assert time.monotonic() - began < 10
