"""Tells talk about software from small talk."""

import re

_CODE = re.compile(
    r"""`[^`]+` | \b[A-Za-z]\w*_\w+ | \b[a-z]{2,}[A-Z][a-z]+ | (?<!\S)--?[a-z][\w-]* | \w\(\)
    | \b[A-Z][A-Z0-9_]+=\S | (?<!\S)[.~]*/[\w.] | \w/\w[\w.-]*/ | \w/(?!\S) | (?<!\S)\.[a-z]{2,}
    | \w\.(?:py|[jt]sx?|go|rs|rb|java|md|json|ya?ml|toml|lock|sh|sql|cfg|ini|txt|css|html)\b
    | \bv\d+\b | \b\d+\.\d+\.\d""",
    re.VERBOSE,
)
# Words with an everyday sense, such as run, build, package and library, are left out.
_TERMS = """
    alembic annotation ansible api assert assertion async auth aws axios azure backend bash biome
    boolean branch bun bundler cache camelcase cargo changelog ci cli cmake cobra code codebase
    codegen comments commit compiler config cron css daemon database dataclass db debug
    dependencies dependency deploy deployment deprecated dev diff django docker dockerfile docs
    docstring emoji endpoint enum env eslint exception fastapi fixture flask force-push formatter
    frontend function gcp git github gitlab golang gradle graphql grpc helm hotfix html http httpx
    imports indentation java javascript jest json jwt k8s kafka kotlin kubernetes lint linter
    linting localhost lockfile logger logging makefile markdown maven merge middleware migration
    mock module mongodb monorepo mypy mysql namespace nginx node npm numpy oauth orm pandas parser
    pathlib pip playwright pnpm postgres postgresql pr prettier prod pydantic pytest python queue
    rabbitmq readme rebase redis refactor regex repo repository ruff runtime rust schema script
    sdk semicolon semver server sql sqlalchemy sqlite ssh staging stderr stdout subprocess tabs
    tailwind terraform tests timeout timestamp tls toml tox tsc typescript unittest url utc uuid
    uv variable venv virtualenv vite vitest vue webhook webpack xml yaml yarn
"""
_TERM_SET = frozenset(_TERMS.split())
_PHRASES = re.compile(
    r"""\b(?:(?:to|on|into|from|off)\ (?:main|master)\b(?!\ [a-z]{5})
    |(?:in|to|on|against)\ production|pull\ request|type\ (?:hint|check)|force\ push|pushing\W*$
    |(?:unit|integration|e2e)\ test|test\ (?:suite|file|runner)|(?:single|double)\ quotes
    |feature\ flag|error\ (?:handling|message)|(?:api|secret)\ key|port\ \d|line\ length|the\ logs
    |(?:generated|source|config)\ file|(?:named|default)\ export|package\ (?:name|manager)
    |(?:answer|reply|respond)\ (?:to\ me\ )?in\b|your\ (?:answers|replies)|bump\ the\ version
    |(?:short|concise|brief|terse)\ (?:answers|replies|responses)|(?:this|our)\ project)""",
    re.VERBOSE,
)
_WORD = re.compile(r"[a-z][a-z0-9-]*")


def is_about_software(text: str) -> bool:
    lowered = text.lower()
    words = _WORD.findall(lowered)
    return (
        any(word in _TERM_SET or word.removesuffix("s") in _TERM_SET for word in words)
        or bool(_CODE.search(text))
        or bool(_PHRASES.search(lowered))
    )
