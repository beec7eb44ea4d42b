"""Values of one sort, a line each. The lists are evidence, not a limit: unknown names work too."""

from typing import NamedTuple

from yesterlog.projections.ledger.claim_keys import stem

# One of a line is usually chosen for a job.
_PRODUCTS = """
    postgres mysql mariadb sqlite oracle sqlserver mongodb dynamodb cassandra cockroachdb aurora
    redis memcached valkey dragonfly
    solr elasticsearch opensearch meilisearch typesense algolia
    pinecone qdrant weaviate milvus pgvector chroma faiss
    kafka rabbitmq sqs nats pulsar activemq kinesis pubsub
    celery rq dramatiq sidekiq resque huey
    snowflake bigquery redshift clickhouse databricks duckdb
    airflow dagster prefect luigi
    pandas polars
    pytorch tensorflow jax
    npm pnpm yarn bun
    pip poetry pipenv uv conda pdm hatch
    maven gradle bazel cmake meson
    nx turborepo lerna
    moment.js luxon dayjs
    gcc clang msvc
    webpack vite rollup esbuild parcel turbopack rspack
    flake8 pylint ruff
    black yapf autopep8 ruff
    eslint tslint biome oxlint
    prettier biome dprint
    mypy pyright pyre
    pytest unittest nose
    jest vitest mocha jasmine karma
    cypress playwright selenium puppeteer
    react vue angular svelte ember preact jquery flutter
    redux zustand mobx recoil jotai
    tailwind bootstrap sass scss
    django flask fastapi rails express fastify laravel
    sqlalchemy peewee prisma drizzle typeorm sequelize
    alembic flyway liquibase
    httpx aiohttp urllib urllib3 axios
    jenkins circleci travis githubactions gitlabci buildkite teamcity
    github gitlab bitbucket gitea
    git mercurial svn subversion perforce
    aws gcp azure heroku hetzner digitalocean fly.io vercel netlify cloudflare linode railway
    cloudfront fastly akamai cloudflare
    kubernetes ecs nomad swarm cloudrun lambda ec2 fargate eks gke heroku
    s3 gcs r2 minio disk nfs
    dockerhub ghcr ecr gcr quay artifactory nexus
    docker podman
    systemd supervisord supervisor pm2
    terraform pulumi cloudformation opentofu cdk
    ansible puppet chef
    nginx apache caddy traefik haproxy envoy squid
    gunicorn uwsgi uvicorn hypercorn
    datadog prometheus newrelic cloudwatch honeycomb
    datadog splunk loki cloudwatch papertrail
    sentry rollbar bugsnag
    mixpanel amplitude posthog plausible matomo
    pagerduty opsgenie
    dependabot renovate
    launchdarkly unleash flagsmith
    vault doppler 1password bitwarden lastpass
    bugzilla jira linear trello asana youtrack
    confluence notion googledocs wiki
    figma sketch
    slack discord mattermost irc zulip
    zoom googlemeet webex
    stripe adyen braintree paddle
    sendgrid mailgun postmark ses mailchimp
    auth0 okta keycloak cognito clerk
    sphinx mkdocs docusaurus hugo jekyll
    vim neovim emacs vscode zed intellij pycharm helix
    bash zsh fish
    ubuntu debian alpine centos fedora rhel
"""
# Nothing is two of a line at once.
_STATES = """
    public private internal
    open closed inviteonly restricted
    public inviteonly restricted
    open private internal
    broken fixed working
    failing passing
    locked unlocked frozen
    pending approved
    empty full
    shared dedicated
    static dynamic
    permanent temporary ephemeral persistent
    sensitive insensitive
    implicit explicit
    horizontal vertical
    left right
    top bottom
    selfhosted managed cloud outsourced
    anonymous authenticated
    monolith microservice
    incremental full
    streaming batch
    hard soft
    visible hidden restricted
    readonly writable
    readonly editable
    optin optout
    manual automatic
    sync async
    parallel serial
    stateful stateless
    mutable immutable
    light dark
    true false
    yes no
    ascending descending
    uppercase lowercase
    single double multi
    free paid
    flaky stable reliable
    alpha beta stable ga experimental
    draft final
    active paused suspended archived
    online offline
    remote onsite hybrid
    strict lenient lax
    eager lazy lazily eagerly
    low medium high
    debug info warn warning
    absolute relative
    concise terse brief short verbose detailed
    formal informal casual
    british american
    metric imperial
    monorepo polyrepo
    tabs spaces
    underscore hyphen dash
    snake_case camelcase pascalcase kebab
    squash rebase
    poll push websocket webhook sse
    calver semver
    scrum kanban
    lf crlf
    utc localtime
    fifo lifo lru lfu
    red green blue yellow orange purple grey gray teal pink
    integer int bigint float decimal string uuid ulid
    mit gpl agpl bsd mpl apache apache-2.0 gplv3
    bcrypt argon2 argon2id scrypt pbkdf2 md5 sha1 sha256
    hs256 rs256 es256
"""
# Several of a line often hold together, so the relation must say that there is only one.
_QUALITIES = """
    python java golang rust ruby php kotlin scala elixir typescript javascript swift perl c++ c#
    swift objective-c
    json yaml toml xml csv protobuf avro parquet msgpack ini plaintext
    markdown restructuredtext rst asciidoc html pdf
    png jpeg jpg webp avif gif svg
    rest graphql grpc soap
    http https
    gzip zstd brotli lz4 snappy
    english german french spanish portuguese italian dutch japanese chinese korean russian polish
    usd eur gbp dollar euro cent
    second millisecond microsecond nanosecond
    stdout stderr syslog
    client server edge
    hour point day
    master main trunk develop
"""


class Sort(NamedTuple):
    group: str  # "product", "state" or "quality"
    line: int


def _index() -> dict[str, frozenset[Sort]]:
    index: dict[str, frozenset[Sort]] = {}
    for group, lines in (("product", _PRODUCTS), ("state", _STATES), ("quality", _QUALITIES)):
        for number, line in enumerate(lines.splitlines()):
            for word in map(stem, line.split()):
                index[word] = index.get(word, frozenset()) | {Sort(group, number)}
    return index


_SORTS = _index()


def sorts_of(word: str) -> frozenset[Sort]:
    """Return the sorts that a stem is known to be of."""
    return _SORTS.get(word, frozenset())
