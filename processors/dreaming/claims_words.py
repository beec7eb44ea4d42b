"""What the comparison of notes knows about English words. Every set holds stems."""

from yesterlog.projections.claim_keys import stem


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


# Verbs that say where something is: it is in one such place at a time.
PLACING = stems("live store keep hold host locate reside sit save put go belong persist define")
# Verbs that only link a subject to its value, so that one can stand for another.
LINKING = PLACING | stems(
    """be use run happen occur set get have do serve power handle provide back base listen manage
    stay remain become make default schedule configure pin equal find come choose pick adopt decide
    settle standardize standardise prefer want stick turn expose"""
)
# Verbs that announce a new value.
CHANGING = stems(
    """move migrate switch change increase decrease raise lower reduce bump upgrade downgrade update
    rename relocate extend shorten cut double halve reschedule postpone swap convert rewrite
    rewrote rewritten revert transfer hand reassign grow grew grown shrink shrank shrunk scale
    tighten relax shift slip ported replace supersede"""
)
REMOVING = stems(
    """drop remove retire ditch abandon decommission discontinue sunset scrap cancel quit stop
    deprecate uninstall unpin lift"""
)
ABANDONING = REMOVING | stems("use avoid go run")
# Verbs that say little more than "goes": "errors are sent to X", "errors go to Y".
CARRYING = stems("send write ship publish post push report track route upload deploy file deliver")
# Verbs whose object has one value at a time.
SINGLE_VALUED = stems("target default name call title license point assign own lead prefer price")
# Verbs whose subject is the value: the object has one of them at a time.
EXCLUSIVE_ROLES = stems("own lead head chair oncall")
ROLES = EXCLUSIVE_ROLES | stems("maintain manage handle run serve host power terminate provide do")
# With these a second value stands beside the first.
MANY_VALUED = stems(
    """need accept support maintain include contain depend import export offer allow ignore skip
    exclude avoid cover check validate test emit expose provide have show display list know speak
    like love hate dislike enjoy understand read work integrate talk connect block reject handle
    add fix review watch monitor track detect catch raise throw fail crash break leak available
    compatible affect attend mention enable install open close trigger translate remember
    subscribe consume produce collect record strip redact mask return help contribute"""
)
# Of those, the ones that do have a single quantity: "needs Node 18", "has 3 nodes".
COUNTING = stems(
    """need have allow accept contain include show display list return test check cover record open
    close offer provide handle collect trigger review expose fail block reject install"""
)
VERBS = (
    LINKING
    | CHANGING
    | REMOVING
    | SINGLE_VALUED
    | ROLES
    | MANY_VALUED
    | stems(
        """send write build deploy lint format commit push pull merge rebase squash release ship
        publish expire retain retry poll log cache take start end last cost wait rotate sign
        encrypt compress hash generate render load fetch sync upload download route forward report
        notify alert page ask tell contact indent wrap limit timeout backup delete create follow
        mock compile bundle authenticate login meet communicate process parse serialize encode tag
        prefix post file submit approve restart refresh measure pay charge bill print edit share
        train deliver treat sort order spawn rely play die apply give bind mount reach lock pass
        fire cause try say look plan estimate document assume disable prune clean scan"""
    )
) - {"oncall", "available", "compatible", "title", "backup", "login"}
IRREGULAR_PAST = frozenset(
    ["ran", "wrote", "built", "sent", "kept", "went", "got", "took", "made", "led", "chose", "found", "broke", "saw", "had", "did", "was", "were", "grew", "rewrote", "shrank", "cut", "spent", "lost", "met", "paid", "began", "threw", "gave", "came", "left", "said", "told", "hit", "won", "fell", "caught"]
)
PARTICIPLES = frozenset(
    ["run", "written", "built", "sent", "kept", "held", "made", "led", "done", "found", "set", "put", "cut", "chosen", "taken", "given", "shown", "gone", "born", "known", "rewritten", "grown", "shrunk", "read", "paid", "drawn", "driven", "hidden", "bound"]
)
# Past forms that record a standing decision rather than something that is over.
DECIDING = stems("choose pick adopt decide settle standardize standardise agree pin set")

# Nouns that name a property with one value: "the default branch is main".
ATTRIBUTES = stems(
    """default primary main current preferred favorite favourite official name title version level
    format branch region zone timezone port host hostname url endpoint address domain path directory
    location prefix suffix size limit timeout interval threshold quota budget target mode theme
    color font language locale currency license encoding algorithm strategy policy style convention
    owner lead manager maintainer contact admin oncall captain master provider vendor engine backend
    framework library runner tool linter formatter bundler compiler database broker queue registry
    image bucket channel room editor shell model codename deadline date time day schedule price
    status state priority key id tracker platform system store cache server gateway proxy orm ci cdn
    scheme method protocol driver runtime os type tier plan email approver reviewer unit command
    processor entrypoint point separator delimiter cadence window base ceo cto head"""
)
# Those whose value may be a plain word, which elsewhere would only describe the subject.
DESCRIBED_BY_WORDS = stems(
    """name codename branch level mode theme color status state priority default policy strategy
    tier plan owner lead format style type shell editor prefix suffix unit separator delimiter"""
)
# Words that a rewording adds or drops without speaking of something else.
FILLERS = stems(
    """project team codebase code repo everything everyone all current currently number count value
    total tool provider vendor system platform library framework setting version only new whole
    entire exactly about around approximately roughly instead going place long old utc day time
    need want make sure file directory"""
)
# Words that a new quantity may come with: "uploads may be 5 MB", "the upload limit is 10 MB".
MEASURING = stems(
    """limit max size length period duration interval window level rate threshold port allow accept
    per start date deadline frequency cadence schedule price width plan"""
)
# Words that confine a statement to part of the world. Two of them are two subjects.
SCOPES = stems(
    """production staging development local ci qa sandbox preview canary nightlies windows linux
    macos mac ios android chrome firefox safari mobile desktop eu europe asia apac legacy weekend
    weekday holiday enterprise premium hotfix hotfixes"""
)
# "For speed" gives a reason, where "for tests" gives a scope.
MOTIVES = stems(
    """speed performance cost safety security simplicity consistency reliability compliance reason
    good stability clarity readability faster better cheaper"""
)
# A word, and the word whose denial it is.
OPPOSITES = {
    stem(word): stem(positive)
    for positive, words in {
        "enable": "disable off inactive",
        "need": "optional unnecessary",
        "allow": "forbid forbidden ban prohibit disallow",
        "support": "unsupported",
        "encrypt": "unencrypted",
        "include": "exclude",
        "accept": "reject refuse",
        "available": "unavailable",
        "sign": "unsigned",
        "safe": "unsafe",
    }.items()
    for word in words.split()
}

# Each line lists things of which one is usually chosen for a job.
_ALTERNATIVES = """
    postgres mysql mariadb sqlite oracle sqlserver mongodb dynamodb cassandra cockroachdb aurora
    redis memcached valkey dragonfly
    solr elasticsearch opensearch meilisearch typesense algolia
    kafka rabbitmq sqs nats pulsar activemq kinesis pubsub
    celery rq dramatiq sidekiq resque huey
    snowflake bigquery redshift clickhouse databricks duckdb
    airflow dagster prefect luigi
    npm pnpm yarn bun
    pip poetry pipenv uv conda pdm hatch
    maven gradle bazel cmake meson makefile
    webpack vite rollup esbuild parcel turbopack rspack
    flake8 pylint ruff
    black yapf autopep8 ruff
    eslint tslint biome oxlint
    prettier biome dprint
    mypy pyright pyre
    pytest unittest nose
    jest vitest mocha jasmine karma
    cypress playwright selenium puppeteer
    react vue angular svelte ember preact jquery
    redux zustand mobx recoil jotai
    tailwind bootstrap sass scss
    django flask fastapi rails express fastify laravel
    sqlalchemy peewee prisma drizzle typeorm sequelize
    jenkins circleci travis githubactions gitlabci buildkite teamcity
    github gitlab bitbucket gitea
    aws gcp azure heroku hetzner digitalocean fly.io vercel netlify cloudflare linode railway
    kubernetes ecs nomad swarm cloudrun lambda ec2 fargate eks gke
    s3 gcs r2 minio disk nfs
    docker podman
    terraform pulumi cloudformation opentofu cdk
    ansible puppet chef
    nginx apache caddy traefik haproxy envoy
    gunicorn uwsgi uvicorn hypercorn
    datadog prometheus newrelic splunk loki cloudwatch honeycomb
    sentry rollbar bugsnag
    pagerduty opsgenie
    jira linear trello asana youtrack
    confluence notion googledocs wiki
    slack discord mattermost irc zulip
    zoom googlemeet webex
    stripe adyen braintree paddle
    sendgrid mailgun postmark ses mailchimp
    auth0 okta keycloak cognito clerk
    sphinx mkdocs docusaurus hugo jekyll
    vim neovim emacs vscode zed intellij pycharm helix
    bash zsh fish
    ubuntu debian alpine centos fedora rhel
    python java golang rust ruby php kotlin scala elixir typescript javascript swift perl c++ c#
    json yaml toml xml csv protobuf avro parquet msgpack ini
    rest graphql grpc soap
    bcrypt argon2 argon2id scrypt pbkdf2 md5 sha1 sha256
    gzip zstd brotli lz4 snappy
    mit gpl agpl bsd mpl apache apache-2.0 gplv3
    tabs spaces
    snake_case camelcase pascalcase kebab
    squash rebase
    poll push websocket webhook sse
    public private internal
    open closed inviteonly
    readonly writable
    manual automatic
    sync async
    parallel serial
    light dark
    true false
    ascending descending
    uppercase lowercase
    single double
    free paid
    flaky stable
    alpha beta stable ga experimental
    debug info warn warning
    master main trunk develop
    absolute relative
    concise terse brief short verbose detailed
    british american
    metric imperial
    monorepo polyrepo
"""
_FAMILIES: dict[str, frozenset[int]] = {}
for _number, _line in enumerate(_ALTERNATIVES.splitlines()):
    for _word in stems(_line):
        _FAMILIES[_word] = _FAMILIES.get(_word, frozenset()) | {_number}


def families(word: str) -> frozenset[int]:
    """Number the groups of alternatives that a stem belongs to."""
    return _FAMILIES.get(word, frozenset())
