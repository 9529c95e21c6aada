"""What docs/protocol.md and proto/client.proto say is enough to drive `collizone serve`."""

import importlib
import re
import subprocess
import sys
from contextlib import closing

import pytest
from google.protobuf import text_format
from places import ROOT


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bindings")
    subprocess.run(["protoc", f"--python_out={folder}", "-Iproto", "client.proto"], cwd=ROOT, check=True)
    sys.path.append(str(folder))
    return importlib.import_module("bare_client")


@pytest.fixture
def connection(bare, url):
    with closing(bare.Connection(url)) as opened:
        yield opened


def test_a_world_is_stepped(bare, connection):
    client, proto = bare.Session(connection), bare.client_pb2
    client.world = client.call(create_world={"settings": {"name": "bare"}}).world
    shapes = client.call(add_shapes={"shapes": [{"type": "PLANE"}, {"type": "SPHERE", "radius": 1}]}).ids
    bodies = {"ids": [0, 0], "shapes": shapes, "motions": ["STATIC", "KINEMATIC"]}
    floor, ball = client.call(edit={"add": bodies}).ids
    client.call(subscribe={})
    poll = client.start(poll={})
    rows = []
    for height in 2, 0.75, 0.5, 2:
        client.call(edit={"move": {"ids": [ball], "positions": [0, 0, height]}})
        report = client.call(step={})
        rows += [(report.tick, *row) for row in zip(
            report.contacts.a, report.contacts.b, report.contacts.events, report.contacts.distances)]
    assert rows == [
        (1, floor, ball, proto.Contacts.BEGIN, -0.25), (2, floor, ball, proto.Contacts.PERSIST, -0.5),
        (3, floor, ball, proto.Contacts.END, float("inf"))]
    assert client.finish(poll).reports[0].tick == 0
    with pytest.raises(bare.Refused, match="NOT_FOUND"):
        client.call(edit={"remove": {"ids": [99]}})
    client.call(goodbye={})


def test_a_repeated_request_has_no_second_effect(bare, connection, url):
    client = bare.Session(connection)
    client.world = client.call(create_world={"settings": {"name": "twice"}}).world
    assert client.call(step={}).tick == 0
    with closing(bare.Connection(url)) as client.connection:
        client.last_id -= 1
        assert [client.call(step={}).tick, client.call(step={}).tick] == [0, 1]


def test_the_pages_short_run(bare, connection):
    page = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
    exchanges = re.findall(r"^\| `(.*)` \| `(.*)` \|$", page, re.MULTILINE)
    numbers = {}

    def parse(text, message):
        filled = re.sub(r"\b[SW]\b", lambda name: str(numbers[name[0]]), text)
        return text_format.Parse(filled.replace("…", ""), message)

    for request, shown in exchanges:
        reply = connection.receive(connection.send(parse(request, bare.client_pb2.Request())))
        numbers = {"S": numbers.get("S") or reply.welcome.session, "W": numbers.get("W") or reply.membership.world}
        lines = str(parse(shown, bare.client_pb2.Reply())).splitlines()
        assert lines == [line for line in str(reply).splitlines() if "…" not in shown or line in lines]
    assert len(exchanges) == 6
