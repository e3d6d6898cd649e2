"""Writes example.pcap, which fires patterns/example.rules. The benchmark builds its traffic from the same parts."""

import gzip
import socket
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

FIN, SYN, PSH, ACK, URG = 1, 2, 8, 16, 32
MSS = 1448
FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
ETHERNET = bytes.fromhex("020000000002 020000000001 0800")

Endpoint = tuple[str, int]


def record(frame: bytes, microseconds: int) -> bytes:
    return struct.pack("<IIII", *divmod(microseconds, 10**6), len(frame), len(frame)) + frame


def ip(source: str, destination: str, protocol: int, payload: bytes, fragment: int = 0) -> bytes:
    """An Ethernet frame. Checksums are left at zero, as offloading leaves them in many captures."""
    header = struct.pack(">BBHHHBBH", 0x45, 0, 20 + len(payload), 1, fragment, 64, protocol, 0)
    return ETHERNET + header + socket.inet_aton(source) + socket.inet_aton(destination) + payload


def udp(source: Endpoint, destination: Endpoint, payload: bytes) -> bytes:
    header = struct.pack(">HHHH", source[1], destination[1], 8 + len(payload), 0)
    return ip(source[0], destination[0], 17, header + payload)


def tcp(
    source: Endpoint, destination: Endpoint, seq: int, ack: int, flags: int, payload: bytes = b""
) -> bytes:
    header = struct.pack(
        ">HHIIBBHI", source[1], destination[1], seq % 2**32, ack % 2**32, 0x50, flags, 65535, 0
    )
    return ip(source[0], destination[0], 6, header + payload)


def connection(client: Endpoint, server: Endpoint, turns: Iterable[bytes], mss: int = MSS) -> Iterator[bytes]:
    """A whole connection in which the client and the server speak in turn. Every second segment is acknowledged."""
    ends, seqs = (client, server), [client[1] * 65521, client[1] * 7919]

    def send(side: int, flags: int, payload: bytes = b"") -> bytes:
        frame = tcp(
            ends[side], ends[1 - side], seqs[side], seqs[1 - side] if flags & ACK else 0, flags, payload
        )
        seqs[side] += len(payload) + bool(flags & (SYN | FIN))
        return frame

    yield from (send(0, SYN), send(1, SYN | ACK), send(0, ACK))
    for turn, data in enumerate(turns):
        for index, at in enumerate(range(0, len(data), mss)):
            last = at + mss >= len(data)
            yield send(turn % 2, ACK | PSH * last, data[at : at + mss])
            if last or index % 2:
                yield send(1 - turn % 2, ACK)
    yield from (send(0, FIN | ACK), send(1, FIN | ACK), send(0, ACK))


def vector(width: int, content: bytes) -> bytes:
    return len(content).to_bytes(width, "big") + content


def dns(name: str, answer: str | None = None) -> bytes:
    question = b"".join(vector(1, label.encode()) for label in name.split(".")) + bytes.fromhex(
        "00 0001 0001"
    )
    if answer is None:
        return bytes.fromhex("1234 0100 0001 0000 0000 0000") + question
    resource = bytes.fromhex("c00c 0001 0001 0000012c 0004") + socket.inet_aton(answer)
    return bytes.fromhex("1234 8180 0001 0001 0000 0000") + question + resource


def tls_record(kind: int, content: bytes) -> bytes:
    return bytes([kind, 3, 3]) + vector(2, content)


def client_hello(name: str, random: bytes = bytes(32)) -> bytes:
    extensions = b"\0\0" + vector(2, vector(2, b"\0" + vector(2, name.encode())))
    extensions += bytes.fromhex("000a 0006 0004 001d 0017  000b 0002 0100  000d 0006 0004 0403 0804")
    ciphers = vector(2, bytes.fromhex("c02b c02f c02c c030 cca9 cca8"))
    return tls_record(
        22, b"\1" + vector(3, b"\3\3" + random + b"\0" + ciphers + b"\1\0" + vector(2, extensions))
    )


def frames() -> Iterator[bytes]:
    inside, web, outside = "10.0.0.5", "10.0.0.80", "203.0.113.7"
    yield tcp((outside, 61000), (web, 22), 0, 0, FIN | PSH | URG)

    guesses = [b"USER root\r\n", b"331 Password?\r\n", b"PASS guess\r\n", b"530 Login incorrect\r\n"] * 3
    yield from connection((outside, 40001), (web, 21), [b"", b"220 FTP ready\r\n", *guesses])

    request = b"GET /item?id=1%20UNION%20SELECT%20password HTTP/1.1\r\nHost: shop.example\r\n\r\n"
    yield from connection(
        (outside, 40002), (web, 8080), [request, b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n"]
    )

    yield udp((inside, 50000), ("10.0.0.1", 53), dns("cdn.blocked.example"))
    yield udp(("10.0.0.1", 53), (inside, 50000), dns("cdn.blocked.example", outside))
    yield from connection((inside, 50001), (outside, 443), [client_hello("cdn.blocked.example")])

    # Only the two signatures of a program, compressed and chunked.
    body = gzip.compress(
        b"MZ" + bytes(58) + struct.pack("<I", 128) + bytes(64) + b"PE\0\0" + bytes(100), mtime=0
    )
    response = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    response += b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    request = b"GET /update HTTP/1.1\r\nHost: files.example\r\n\r\n"
    yield from connection((inside, 50002), (outside, 80), [request, response])

    # The shell's answer comes in pieces of six bytes, and the first two change places.
    shell = list(
        connection((inside, 50003), (outside, 4444), [b"", b"id\n", b"uid=0(root) gid=0(root)\n"], mss=6)
    )
    shell[5], shell[6] = shell[6], shell[5]
    yield from shell

    # A ping in two fragments, cut inside the text that the rule looks for.
    ping = bytes.fromhex("0800 0000 0001 0001") + b"root:x:0:0:root:/root:/bin/bash\n" * 4
    yield ip(inside, outside, 1, ping[:16], fragment=0x2000)
    yield ip(inside, outside, 1, ping[16:], fragment=2)


def main() -> None:
    records = (record(frame, 1_700_000_000 * 10**6 + 1000 * index) for index, frame in enumerate(frames()))
    (Path(__file__).parent / "example.pcap").write_bytes(FILE_HEADER + b"".join(records))


if __name__ == "__main__":
    main()
