"""How uvicorn is set up, for the daemon and for a worker."""

import uvicorn
from starlette.types import ASGIApp


def server_config(app: ASGIApp) -> uvicorn.Config:
    """No access log, since addresses may hold recorded text."""
    return uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
    )
