"""A stream plugin written from docs/protocols.md alone, which misbehaves as mock.c does."""

import os
import struct
import sys
import time

HEADER = struct.Struct("<IIHH")
OK, REJECTED, UNSUPPORTED, HELLO = 0, 1, 3, 0x81


def field(number, payload):
    return bytes([number << 3 | 2, len(payload)]) + payload


def send(kind, payload, request=0):
    os.write(1, HEADER.pack(len(payload), request, kind, 0) + payload)


def requests():
    while header := sys.stdin.buffer.read(HEADER.size):
        size, request, _, _ = HEADER.unpack(header)
        yield request, sys.stdin.buffer.read(size)


def eat(in_daemon):
    if in_daemon and os.fork() > 0:
        time.sleep(1000)
    if in_daemon and os.fork() > 0:
        os._exit(0)
    meal = b"x" * (96 << 20)
    time.sleep(len(meal))


def misbehave(deed, request):
    if (deed.startswith(b"child") and os.fork() == 0) or deed.endswith(b"hang"):
        time.sleep(1000)
    if deed == b"dawdle":
        time.sleep(0.0005)
    if deed.startswith(b"eat"):
        eat(deed == b"eat-in-daemon")
    if deed.endswith(b"crash"):
        print("last words", file=sys.stderr, flush=True)
        os.abort()
    if deed == b"exit":
        sys.exit(0)
    while deed == b"flood":
        os.write(1, b"flood" * 1000)
    if deed == b"wrong-id":
        send(OK, b"\x08\x01", request + 1)


def main():
    version = 99 if "--from-the-future" in sys.argv else 1
    service = field(1, b"ebpf") + field(3, b"base64")
    send(HELLO, bytes([0x08, version]) + field(2, b"plain 1.0") + field(3, service))
    frames = requests()
    next(frames)
    poison = 0
    for request, context in frames:
        # The tests keep every length and result below 128, so that each is one byte.
        program, deed = context[2 : 2 + context[1]], context[4 + context[1] :]
        misbehave(deed, request)
        if deed == b"reject" or "--refuse" in sys.argv:
            send(REJECTED, b"the mock says no", request)
        elif deed == b"unsupported":
            send(UNSUPPORTED, b"not today", request)
        else:
            effects = {b"empty": b"", b"undecodable": b"\xff"}
            send(OK, effects.get(deed, bytes([0x08, program[4] + poison])), request)
        poison |= deed == b"poison"


main()
