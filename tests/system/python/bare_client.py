"""A client made from proto/client.proto and docs/protocol.md alone, with protobuf and a socket."""

import socket
import struct
from urllib.parse import urlsplit

import client_pb2

CLIENT_GREETING = bytes.fromhex("00 53 50 00 00 30 00 00")
SERVICE_GREETING = bytes.fromhex("00 53 50 00 00 31 00 00")
HEADER = struct.Struct(">QI")
TAG_BIT, TAG_BYTES = 1 << 31, 4


class Refused(Exception):
    pass


class Connection:
    def __init__(self, url):
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.last_tag, self.early = 0, {}
        self.socket.sendall(CLIENT_GREETING)
        if self.stream.read(len(SERVICE_GREETING)) != SERVICE_GREETING:
            raise ConnectionError(f"{url} is no Collizone service")

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, request):
        self.last_tag += 1
        packed = request.SerializeToString()
        self.socket.sendall(HEADER.pack(TAG_BYTES + len(packed), TAG_BIT | self.last_tag) + packed)
        return TAG_BIT | self.last_tag

    def receive(self, wanted):
        while wanted not in self.early:
            length, tag = HEADER.unpack(self.stream.read(HEADER.size))
            self.early[tag] = client_pb2.Reply.FromString(self.stream.read(length - TAG_BYTES))
        return self.early.pop(wanted)


class Session:
    def __init__(self, connection):
        self.connection, self.last_id, self.session, self.world = connection, 0, None, None
        self.session = self.call(hello={"version": 1}).session

    def start(self, **body):
        self.last_id += 1
        return self.connection.send(client_pb2.Request(id=self.last_id, session=self.session, world=self.world, **body))

    def finish(self, tag):
        reply = self.connection.receive(tag)
        if reply.HasField("error"):
            raise Refused(reply.error)
        return getattr(reply, reply.WhichOneof("body") or "id")

    def call(self, **body):
        return self.finish(self.start(**body))
