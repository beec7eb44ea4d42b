from tests.api.daemon.conftest import on_demand, shop

__all__ = ["on_demand", "shop"]
