"""This process's network interfaces, on Linux."""

import fcntl
import socket
import struct

_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 1
_REQUEST = "16sH22x"


def bring_up_loopback():
    _ask(_SET_FLAGS, "lo", _ask(_GET_FLAGS, "lo") | _UP)


def interfaces_that_are_up():
    return [name for _, name in socket.if_nameindex() if _ask(_GET_FLAGS, name) & _UP]


def _ask(question, name, flags=0):
    with socket.socket() as probe:
        answer = fcntl.ioctl(probe, question, struct.pack(_REQUEST, name.encode(), flags))
    return struct.unpack(_REQUEST, answer)[1]
