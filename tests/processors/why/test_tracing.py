from tests.otlp import Collector
from yesterlog.events.telemetry.tracing import continuing

TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def test_the_span_of_why_links_to_the_edit_and_holds_no_text(shop, program):
    with continuing(f"00-{TRACE}-{CALLER}-01"):
        shop.write_cart()
    with Collector() as collector:
        assert program("why", "src/cart.py:2", cwd=shop.folder, env=collector.env()).stdout
    (span,) = (span for span in collector.spans if span.name == "why")
    assert [link.trace_id.hex() for link in span.links] == [TRACE]
    assert b"cart.py" not in collector.received
