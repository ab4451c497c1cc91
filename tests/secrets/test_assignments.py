import pytest

from gitkb.secrets import find

from .samples import UUID, fill

VALUE = fill("<alnum:32>")


def severities(text, path):
    return [secret.severity for secret in find(text, path)]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (".env", "DB_PASSWORD=@"),
        (".env.production", 'export API_KEY="@"'),
        (".env", "AUTH_URL=https://acme.io/login?token=@&next=home"),
        (".env", "NEXT_AUTH_SECRET=@"),
        (".env", "PAGE_ACCESS_TOKEN=@"),
        (".npmrc", "//npm.acme.io/:_authToken=@"),
        ("app.yaml", "  secret: @  # rotate"),
        ("app.yaml", "  secret: >-\n    @"),
        ("app.yaml", "  - SECRET_KEY_BASE=@"),
        ("app.yaml", "  - name: API_TOKEN\n    value: @"),
        ("app.json", '{"id":1,"clientSecret":"@","b":2}'),
        ("app.json", '{"body": "{\\"token\\": \\"@\\"}"}'),
        ("app.toml", "token = '@'"),
        ("app.ini", "password = @"),
        ("app.properties", "spring.datasource.password=@"),
        ("app.properties", "payments.api.key=@"),
        ("web.config", '<add key="ApiKey" value="@" />'),
        ("settings.xml", "<password>@</password>"),
        ("Dockerfile", "ENV API_TOKEN @"),
        ("deploy.sh", "deploy --token @ --now"),
        ("deploy.sh", 'TOKEN="${TOKEN:-@}"'),
        ("deploy.sh", 'curl -H "Authorization: Bearer @"'),
        ("app.py", 'api_key = "@"'),
        ("app.py", 'SECRET_KEY: str = b"@"'),
        ("app.py", 'TOKEN = (\n    "@"\n)'),
        ("app.py", 'os.environ["API_KEY"] = "@"'),
        ("app.py", 'os.getenv("API_KEY", "@")'),
        ("app.py", 'headers = {"Authorization": "Bearer @"}'),
        ("app.py", 'dsn = "Server=db;Password=@;Timeout=5"'),
        ("app.ts", "const apiKey = `@`;"),
        ("app.js", "const secret = process.env.SECRET || '@';"),
        ("app.go", 'token := "@"'),
        ("app.go", 'var jwtKey = []byte("@")'),
        ("App.java", 'client.setPassword("@");'),
        ("app.rs", 'const TOKEN: &str = "@";'),
        ("app.php", "'password' => '@',"),
        ("app.c", '#define API_KEY "@"'),
        (None, "The staging password is @."),
        (None, "set api_key=@, then restart"),
    ],
)
def test_a_long_random_value_blocks(path, line):
    text = line.replace("@", VALUE) + "\r\n"
    [secret] = find(text, path)
    assert (secret.rule, secret.severity) == ("high-entropy-assignment", "high")
    assert text[secret.start : secret.end] == VALUE


@pytest.mark.parametrize("alphabet", ["alnum", "base64", "url", "hex", "upper", "symbol"])
@pytest.mark.parametrize("length", [32, 40, 64, 300])
def test_any_alphabet_blocks(alphabet, length):
    for seed in range(25):
        value = fill(f"<{alphabet}:{length}>", seed)
        assert severities(f'password = "{value}"', "app.py") == ["high"]
        assert severities(f"PASSWORD={value}", ".env") == ["high"]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("app.py", 'password = "<alnum:16>"'),
        ("app.py", 'MAPS_KEY = "<alnum:32>"'),
        ("app.py", 'TEST_TOKEN = "<alnum:32>"'),
        ("app.py", '    >>> token = "<alnum:32>"'),
        ("tests/test_app.py", 'password = "<alnum:32>"'),
        ("src/app.spec.ts", 'password = "<alnum:32>"'),
        ("src/LoginTest.java", 'password = "<alnum:32>"'),
        (".env.example", "PASSWORD=<alnum:32>"),
        ("README.md", "PASSWORD=<alnum:32>"),
    ],
)
def test_less_certain_cases_are_medium(path, line):
    assert severities(fill(line), path) == ["medium"]


@pytest.mark.parametrize(
    "value",
    [
        "your-api-key-goes-here-<digit:12>",
        "x" * 40,
        "abc123" * 8,
        "a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6",
        "<alnum:30>EXAMPLE",
        "<alnum:30>...",
        "${VAULT_DB_PASSWORD_FOR_PRODUCTION_V2}",
        "{{ vault_db_password_for_production }}",
        "${{secrets.NPM_PUBLISH_TOKEN_2024_Q3}}",
        "<paste-the-token-from-the-dashboard>",
        "django.contrib.auth.hashers.PBKDF2PasswordHasher",
        "AWSSecretsManagerRotationLambdaV2Function",
        "/run/secrets/k8s/db-password-v2.txt",
        "https://login.acme.io/<alnum:32>/oauth2",
        "[-!#$%&*+.^_|~0-9a-zA-Z]+[0-9]{1,3}",
        UUID,
        "$2b$12$<alnum:53>",
        "sha256:<hex:64>",
        "sha512-<base64:86>==",
        "data:image/png;base64,<base64:200>",
        "ENC[AES256_GCM,data:<base64:40>]",
        "pk_live_<alnum:32>",
        "0x<hex:40>",
    ],
)
def test_values_that_are_not_secrets_are_quiet(value):
    assert find(f'token = "{fill(value)}"', "app.py") == []
    assert find(f"token: {fill(value)}", "app.yaml") == []


@pytest.mark.parametrize(
    "name",
    [
        "author",
        "cache_key",
        "checksum",
        "csrfToken",
        "key",
        "next_page_token",
        "password_hash",
        "PUBLIC_KEY",
        "secret_id",
        "tokenizer",
        "Cloud::Secret",
        "src/auth/token.py",
        "node_modules/js-tokens",
    ],
)
def test_names_that_are_not_secret_like_are_quiet(name):
    assert find(f'"{name}": "{VALUE}"', "app.json") == []


@pytest.mark.parametrize("path", ["package-lock.json", "poetry.lock", "go.sum", "a/b.min.js"])
def test_generated_files_are_quiet(path):
    assert find(f'token = "{VALUE}"', path) == []


def test_each_field_of_a_long_query_is_found():
    assert severities(f"key=a&token={VALUE}&" * 500 + "end=1", ".env") == ["high"] * 500


def test_a_bundle_is_known_by_its_lines():
    code = "function(a){return(b(a))};" * 200
    assert find(f'{code}token:"{VALUE}",{code}', "dist/index.js") == []
