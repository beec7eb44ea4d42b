import pytest

from yesterlog.events.admission.redaction import redact

NOISE = "Zq81xW7pLm3Kd94RtYb62NcVh50JsGf7Ae"
WORD = "hunter" + "2"

SECRETS = [
    ("key {} here", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY"),
    ("{}", "ghp_" + NOISE),
    ("{}", "github_pat_" + NOISE),
    ("{}", "glpat-" + NOISE),
    ("{}", "sk-ant-" + "api03-" + NOISE),
    ("{}", "sk-" + NOISE),
    ("{}", "sk_live_" + NOISE),
    ("{}", "xoxb-" + "1234567890-" + NOISE),
    ("{}", "AIza" + NOISE),
    ("{}", "hf_" + NOISE),
    ("{}", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0In0." + NOISE),
    ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----", NOISE),
    ("-----BEGIN OPENSSH PRIVATE" + " KEY-----\n{}\n", NOISE),
    ("postgres://app:{}@db:5432/shop", "p@ss:w0rd"),
    ("redis://:{}@cache", "swordfish"),
    ("https://{}@example.com/a.git", NOISE),
    ("curl -H 'Authorization: Bearer {}' x", NOISE),
    ("curl -u admin:{} x", "swordfish"),
    ("mysql -u root -p{} shop", "swordfish"),
    ("sshpass -p '{}' ssh x", "swordfish"),
    ("login --password {}", WORD),
    ("login --password {} --verbose", "swordfish"),
    ("login --password '{}'", "swordfish"),
    ("login --api-key={}", "swordfish"),
    ("export DB_PASSWORD={}", "swordfish"),
    ("export DB_PASSWORD='{}'", "correct horse"),
    ("export SERVICE_TOKEN='{}'", "abcdefghijklmnop"),
    ("STRIPE_KEY={}", NOISE),
    ("DB_PASS={}", "12345678"),
    ("password: {}", WORD),
    ("  POSTGRES_PASSWORD: {}", "swordfish"),
    ("psql 'host=db user=app password={}'", "Sword" + "fishPie"),
    ('{{"client_secret": "{}"}}', NOISE),
    ('{{\\"password\\": \\"{}\\"}}', WORD),
    ("api_key = '{}'", "0123456789abcdef0123456789abcdef"),
    ('api_key: str = "{}"', NOISE),
    ("GET /hook?access_token={}&x=1", NOISE),
    ("the password is {}.", "Tr0ub4dor" + "&3"),
    ("the password for staging is {}", "Tr0ub4dor" + "&3"),
    ("ALTER USER app WITH PASSWORD '{}';", "swordfish"),
]

ORDINARY = [
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae",
    "id 364ee377-c120-4a30-80b4-b1d9b4946d89",
    '"integrity": "sha512-' + NOISE * 2 + '=="',
    "password = request.form['password']",
    "def login(user, password=None, token: str = ''):",
    "connect(password=password, api_key=settings.API_KEY, token=self.token)",
    "User(password=new_password1, secret=secret2)",
    "token = lexer.next_token()",
    "token = 'IDENTIFIER'",
    "max_tokens = 100000000",
    "password: Optional[str]",
    "Token: oauth2.Token{}",
    "if token == 'identifier':",
    "SECRET_KEY = os.environ['SECRET_KEY']",
    "export API_KEY=$API_KEY GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }}",
    "API_KEY=<your key>",
    "CACHE_KEY=user_profile SORT_KEY=created_at",
    "PASSWORD_FILE=/run/secrets/db PWD=/home/dev/shop",
    "postgres://app:${DB_PASSWORD}@db/shop",
    "http://localhost:8080/users/@me git@example.com:a/b.git ssh://git@example.com:22/a",
    "the password is incorrect, and the token is expired",
    "pass the --token flag, or --password and --user",
    "task-runner-configuration-management-system scikit-learn sk-learn",
    "mkdir -p build && mysql -h db --port 3306",
    "--- PASS: TestSync/with_a_token (0.01s)",
    "invalid password: authentication failed",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_is_blanked_once(template, secret):
    redacted = redact("é " + template.format(secret))
    assert "[REDACTED:" in redacted
    assert secret[:7] not in redacted and secret[-4:] not in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize("text", ORDINARY)
def test_hashes_ids_and_code_come_through_unchanged(text):
    assert redact(text) == text


def test_what_surrounds_a_secret_is_kept():
    assert redact(f"postgres://app:{WORD}@db/shop") == "postgres://app:[REDACTED:password]@db/shop"
