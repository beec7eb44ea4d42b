import pytest

from yesterlog.events.admission.redaction import redact, redact_field
from yesterlog.events.admission.redaction.vendors import PREFIXES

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
    ("< Set-Cookie: sessionid={}; HttpOnly; Path=/", NOISE.lower()),
    ('#define WIFI_PASS "{}"', "swordfish"),
    ("cargo login {}", NOISE),
    ("key {} here", "ATATT" + NOISE + "=67B0875D"),
    ("ALTER USER app WITH PASSWORD '{}';", "swordfish"),
]

# Where even a plain word is a password.
PLACES = r"""
mysql -u app \⏎  -p§ shop
mysql -e "select 1;" -p'§'
/usr/bin/mysqldump --password=§ shop
["mysql", "-u", "app", "-p§"]
["tool", "--password", "§"]
mongosh -u app -p § shop
cqlsh -u app -p § db.example
sqlcmd -S db -U sa -P §
sqlplus app/§@db.example/shop
redis-cli --pass § ping
redis-cli AUTH §
redis-cli -h cache auth default §
REDISCLI_AUTH=§ redis-cli ping
PGPASSWORD=§ psql
curl \⏎  -u bob:§ https://x.example
curl -sSu 'bob:§' https://x.example
echo § | docker login -u bob --password-stdin
printf '%s' "§" | sudo -S true
echo "bob:§" | chpasswd
az login -u bob -p §
ldapsearch -x -D cn=bob -w § -b dc=example
smbclient //nas/share -U bob%§
htpasswd -bc .htpasswd bob §
rabbitmqctl add_user bob §
keytool -list -storepass §
openssl pkcs12 -export -passout pass:§
unzip -P § a.zip
gh secret set DEPLOY --body "§"
aws configure set aws_secret_access_key §
kubectl create secret generic db --from-literal=password=§
$p = ConvertTo-SecureString "§" -AsPlainText -Force
psql 'host=db.example user=app password=§'
jdbc:postgresql://db.example/shop?user=app&password=§&ssl=true
Server=db.example;User Id=app;Password=§;
Server=db.example;Uid=app;Pwd=§;Encrypt=yes
DRIVER={ODBC};UID=sa;PWD=§
mc alias set s3 https://s3.example bob §
aws ssm put-parameter --name /db --value § --type SecureString
app:§@tcp(db.example:3306)/shop
smtp://bob@example.com:§@mail.example:587
machine api.example login bob password §
machine api.example⏎  login bob⏎  password §
db.example:5432:shop:bob:§
echo 'db.example:5432:shop:app:§' >> .pgpass
requirepass §
[client]⏎password = §⏎user = bob
db:⏎  password: §⏎  port: 5432
spring.datasource.password=§
ENV DB_PASSWORD §
DB_PASSWORD_PROD=§
${DB_PASSWORD:-§}
<password>§</password>
<add key="SmtpPassword" value="§" />
- name: DB_PASSWORD⏎  value: §
psql -c "ALTER USER app PASSWORD '§'"
create user bob identified by '§';
requests.get(url, auth=('bob', '§'))
smtp.login(user, "§")
DriverManager.getConnection(url, "bob", "§")
define('DB_PASSWORD', '§');
os.getenv("DB_PASSWORD", "§")
process.env.DB_PASSWORD || '§'
""".strip().splitlines()

SECRETS += [
    (place.replace("{", "{{").replace("}", "}}").replace("§", "{}").replace("⏎", "\n"), secret)
    for place in PLACES
    for secret in ("plum" + "tree", "Xk9#" + "vT2q!Lm")
]
SECRETS += [("see {}.", prefix + NOISE) for row in PREFIXES.values() for prefix in row.split()]
SECRETS += [
    ("https://a.example/b?sv=2024&sig={}&se=1", NOISE + "%3D"),
    ("https://a.example/b?X-Amz-Signature={}", "0a1b2c3d" * 8),
    ('{{"auths": {{"r.example": {{"auth": "{}"}}}}}}', NOISE + "=="),
    ("//r.example/:_authToken={}", NOISE),
    ("client-key-data: {}", NOISE),
    ("curl -H 'X-Api-Key: {}' x", NOISE),
    ("Cookie: theme=dark; sid={}", NOISE),
    ("DB_PASSWORD={} make", "a&b;" + WORD),
    ('ds.setPassword("{}");', WORD),
    ("log in as bob with password {} please", "Winter" + "2031!"),
]

ORDINARY = [
    "PWD=/Users/dev JWT_SECRET=your-256-bit-secret docker service create --secret db_config",
    'private_key: Option<Vec<u8>>, privateKey: ed25519Seed, {"from":"API_KEY","version":1}',
    "API_KEY=changeme PASSWORD=%DB_PASSWORD% SECRET_KEY=env.SECRET_KEY EOS_TOKEN=50256",
    '{"password": "string", "token": "YOUR_TOKEN", "secret": "my-app-secret"}',
    '{"password": "Must be at least 8 characters", "forgotPassword": "Oublié ?"}',
    "Authorization: Bearer ACCESS_TOKEN",
    "postgres://user:password@localhost/db",
    "docker run mysql -p3306:3306 && docker run --name mongo -p 27017:27017 mongo",
    "mysql -u root -p shop; find /var/lib/mysql -print",
    "mysql shop < a.sql && mkdir -p out",
    'echo "$TOKEN" | docker login --password-stdin; cat f | sudo -S true',
    "GITHUB_TOKEN=ghp_" + "x" * 36,
    "npm_config_registry_for_all_users hf_hub_download_with_retries",
    "password: !vault |\npassword: {{ db_password }}\npassword: op://dev/db/password",
    "  password: string\n  password: hashedPassword,\n  password = form.password",
    'print("password: " + shown + "!")',
    'fields = ["password", "username"]; type={hidden ? "password" : "visible"}',
    f"cache_key={NOISE} nextPageToken={NOISE} PUBLIC_KEY={NOISE}",
    "the password is argon2id, and the token is 128-bit",
    "fetch(url, {credentials: 'same-origin'})",
    "src/app.py:1204:error:unused:name here",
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


def test_a_field_is_judged_by_its_key():
    assert redact_field("dbPassword", "plum" + "tree") == "[REDACTED:secret]"
    assert redact_field("Authorization", f"Bearer {NOISE}") == "[REDACTED:secret]"
    for name, value in [("password", "string"), ("sort_key", NOISE), ("password", "")]:
        assert redact_field(name, value) == value


@pytest.mark.parametrize(
    "piece",
    ["password=", 'password="', "mysql ", "echo a ", "a:", "token 1", "sk-", "-----BEGIN ", "1"],
)
def test_a_secret_is_found_after_a_long_run_of_near_misses(piece):
    """Quadratic work would take minutes here."""
    assert WORD not in redact("password=" + piece * 10_000 + f"\nDB_PASSWORD={WORD}")
