import socket

from yesterlog.api.http.listener import listen


def test_a_reply_in_two_parts_does_not_wait_for_the_client_to_acknowledge_the_first():
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
