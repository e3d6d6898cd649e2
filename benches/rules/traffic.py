"""Seeded DNS, HTTP and TLS traffic, with real text as bodies and a few planted matches for ET Open."""

import gzip
import multiprocessing
import random
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "samples"))
from make_capture import FILE_HEADER, client_hello, connection, dns, record, tls_record, udp, vector

# The share of connections that are HTTP; the rest are TLS. Each follows a DNS lookup.
MIXES = {"http": 0.85, "tls": 0.1}
CONCURRENT = 200
PLANTED_EVERY = 500
TEXT_BYTES = 8 << 20
AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:121.0) Gecko/20100101 Firefox/121.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.1 Safari/605.1.15",
)


def real_text() -> bytes:
    """Prose and code: the start of Python's standard library, which is wherever this script runs."""
    text = bytearray()
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(
        [*library.glob("*.py"), *library.glob("pydoc_data/*.py"), *library.glob("[aehx]*/*.py")]
    ):
        text += path.read_bytes()
    return bytes(text[:TEXT_BYTES])


def der(tag: int, content: bytes) -> bytes:
    return bytes([tag]) + (vector(1, content) if len(content) < 128 else b"\x82" + vector(2, content))


class Traffic:
    def __init__(self, mix: str, seed: int) -> None:
        self.random, self.http_share, self.seed = random.Random(seed), MIXES[mix], seed
        self.text, self.noise = real_text(), self.random.randbytes(4 << 20)
        self.words = sorted({word.decode() for word in re.findall(rb"\b[a-z]{4,10}\b", self.text[: 1 << 20])})
        self.compressed = [
            gzip.compress(self.slice(self.text, 3 * self.size()), 6, mtime=0) for _ in range(200)
        ]

    def size(self) -> int:
        """Sizes of web objects are roughly log-normal: a median of 8 kB, and a mean of 24."""
        return min(int(self.random.lognormvariate(9, 1.5)) + 1, 1 << 20)

    def slice(self, source: bytes, size: int) -> bytes:
        at = self.random.randrange(max(len(source) - size, 1))
        return source[at : at + size]

    def word(self) -> str:
        return str(self.random.choice(self.words))

    def http(self, host: str, planted: bool) -> Iterator[bytes]:
        agent = "BlackSun" if planted else self.random.choice(AGENTS)
        for _ in range(self.random.randint(1, 5)):
            kind = self.random.random()
            if kind < 0.5:
                ending, headers, body = "html", "Content-Type: text/html", self.slice(self.text, self.size())
            elif kind < 0.7:
                ending, body = "js", self.random.choice(self.compressed)
                headers = "Content-Type: application/javascript\r\nContent-Encoding: gzip"
            else:
                ending, headers = "jpg", "Content-Type: image/jpeg"
                body = b"\xff\xd8\xff\xe0" + self.slice(self.noise, self.size())
            if planted:
                ending, headers, body = (
                    "txt",
                    "Content-Type: text/plain",
                    b"uid=0(root) gid=0(root) groups=0(root)\n",
                )
            form = (
                "&".join(f"{self.word()}={self.word()}" for _ in range(8))
                if self.random.random() < 0.1
                else ""
            )
            posted = f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(form)}\r\n"
            yield (
                f"{'POST' if form else 'GET'} /{self.word()}/{self.word()}.{ending}?{self.word()}={self.size()} HTTP/1.1\r\n"
                f"Host: {host}\r\nUser-Agent: {agent}\r\nAccept: */*\r\nAccept-Language: en-US,en;q=0.9\r\n"
                f"Accept-Encoding: gzip, deflate\r\nReferer: http://{host}/{self.word()}\r\nConnection: keep-alive\r\n"
                f"Cookie: session={self.random.randbytes(12).hex()}\r\n{posted if form else ''}\r\n{form}"
            ).encode()
            yield (
                f"HTTP/1.1 200 OK\r\nDate: Tue, 14 Nov 2023 22:13:20 GMT\r\nServer: nginx\r\n{headers}\r\n"
                f"Content-Length: {len(body)}\r\nCache-Control: max-age=3600\r\n\r\n"
            ).encode() + body

    def certificate(self, host: str) -> bytes:
        def name(common: str) -> bytes:
            return der(0x30, der(0x31, der(0x30, der(6, b"\x55\4\3") + der(12, common.encode()))))

        algorithm = der(0x30, der(6, bytes.fromhex("2a864886f70d01010b")) + b"\5\0")
        validity = der(0x30, der(23, b"230101000000Z") + der(23, b"250101000000Z"))
        key = der(0x30, algorithm + der(3, b"\0" + self.slice(self.noise, 270)))
        signed = der(0xA0, b"\2\1\2") + der(2, b"\1" + self.slice(self.noise, 15)) + algorithm
        signed += name("Benchmark CA") + validity + name(host) + key
        return der(0x30, der(0x30, signed) + algorithm + der(3, b"\0" + self.slice(self.noise, 256)))

    def tls(self, host: str) -> Iterator[bytes]:
        finished = tls_record(20, b"\1") + tls_record(22, self.slice(self.noise, 40))
        yield client_hello(host, self.random.randbytes(32))
        hello = b"\2" + vector(
            3, b"\3\3" + self.random.randbytes(32) + bytes.fromhex("00 c02f 00 0005 ff01000100")
        )
        chain = b"\x0b" + vector(
            3, vector(3, vector(3, self.certificate(host)) + vector(3, self.certificate("CA")))
        )
        yield tls_record(22, hello) + tls_record(22, chain) + tls_record(22, b"\x0e\0\0\0")
        yield tls_record(22, b"\x10" + vector(3, vector(1, self.random.randbytes(32)))) + finished
        yield finished
        for _ in range(self.random.randint(1, 5)):
            yield tls_record(23, self.slice(self.noise, 500))
            data = self.slice(self.noise, self.size())
            yield b"".join(tls_record(23, data[at : at + 16384]) for at in range(0, len(data), 16384))

    def visit(self, number: int) -> Iterator[bytes]:
        planted = number % PLANTED_EVERY == 0
        client = (
            f"10.{self.seed % 256}.{number // 250 % 250}.{number % 250 + 1}",
            self.random.randint(49152, 65535),
        )
        server = f"198.18.{self.random.randrange(256)}.{self.random.randint(1, 254)}"
        host = (
            "checkip.dyndns.org"
            if planted
            else f"{self.word()}.{self.word()}.{self.random.choice(('com', 'org', 'net'))}"
        )
        yield udp(client, ("10.255.0.1", 53), dns(host))
        yield udp(("10.255.0.1", 53), client, dns(host, server))
        if self.random.random() < self.http_share:
            yield from connection(client, (server, 80), self.http(host, planted))
        else:
            yield from connection(client, (server, 443), self.tls(host))

    def write(self, path: Path, size: int) -> None:
        """Interleaves visits until `size` bytes are written, and then lets the open ones finish."""
        visits, started = [self.visit(number) for number in range(CONCURRENT)], CONCURRENT
        now = (1_700_000_000 + 3600 * self.seed) * 10**6
        with path.open("wb", buffering=1 << 20) as out:
            while visits:
                index = int(self.random.random() * len(visits))
                if frame := next(visits[index], None):
                    now += 20
                    size -= out.write(record(frame, now))
                elif size > 0:
                    visits[index], started = self.visit(started), started + 1
                else:
                    del visits[index]


def write_part(path: Path, mix: str, seed: int, size: int) -> Path:
    Traffic(mix, seed).write(path, size)
    return path


def generate(path: Path, mix: str, megabytes: int) -> None:
    """Parts of at most 320 MB are made side by side, each from its own seed, and joined."""
    count = -(-megabytes // 320)
    jobs = [(path.with_suffix(f".{seed}"), mix, seed, megabytes * 10**6 // count) for seed in range(count)]
    with multiprocessing.Pool() as pool, path.with_suffix(".partial").open("wb") as out:
        out.write(FILE_HEADER)
        for pending in [pool.apply_async(write_part, job) for job in jobs]:
            with pending.get().open("rb") as part:
                shutil.copyfileobj(part, out, 1 << 20)
            pending.get().unlink()
    path.with_suffix(".partial").rename(path)
