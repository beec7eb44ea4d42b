"""The OpenAPI description, generated from the table of routes."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from yesterlog.api.http.routes import ROUTES, Route

_REFUSALS = {
    "400": "The input cannot be accepted. Nothing of it was stored.",
    "401": "The token is missing or wrong.",
    "403": "The Host or the Origin is a stranger's.",
    "404": "Nothing goes by that id.",
    "413": "The request is too large.",
    "503": "The queue is full, or the home cannot be used. `Retry-After` says when to try again.",
}


class ErrorReply(msgspec.Struct):
    error: str


@cache
def describe_api() -> dict[str, Any]:
    routes = ROUTES.values()
    shapes = [ErrorReply, *(route.arguments for route in routes), *map(_result, routes)]
    references, schemas = msgspec.json.schema_components(
        shapes, ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip(shapes, references, strict=True))
    return {
        "openapi": "3.1.0",
        "info": {"title": "Yesterlog", "version": version("yesterlog")},
        "security": [{"token": []}],
        "paths": {
            route.path: {route.method.lower(): _operation(route, schema_of, schemas)}
            for route in routes
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


@cache
def _result(route: Route) -> Any:
    if route.key is None:
        return route.returns
    return msgspec.defstruct(f"{route.name.title()}Result", [(route.key, route.returns)])


def _operation(route: Route, schema_of: dict[Any, Any], schemas: dict[str, Any]) -> dict[str, Any]:
    responses = {"200": {"description": "Done.", **_content(schema_of[_result(route)])}}
    for status, meaning in _REFUSALS.items():
        responses[status] = {"description": meaning, **_content(schema_of[ErrorReply])}
    operation = {"operationId": route.name, "summary": route.summary, "responses": responses}
    arguments = schema_of[route.arguments]
    if route.method == "POST":
        return operation | {"requestBody": {"required": True, **_content(arguments)}}
    schema = schemas[arguments["$ref"].rpartition("/")[2]]
    parameters = [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": _given(one)}
        for name, one in schema["properties"].items()
    ]
    return operation | {"parameters": parameters}


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _given(schema: dict[str, Any]) -> Any:
    """A query string cannot say null; the parameter is left out instead."""
    return next(one for one in schema.get("anyOf", [schema]) if one.get("type") != "null")
