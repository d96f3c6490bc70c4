import pytest

from dreamwell.text.secrets import mask, mask_json

BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + f"{BODY}\n" * 3


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("token ", "ghp_" + BODY, "."),
        ("토큰은", "ghp_" + "a" * 36, "입니다"),
        ("", "github_pat_" + BODY + "_" + BODY, ""),
        ("(", "sk-" + BODY, ")"),
        ("", "sk-ant-api03-" + BODY + "-" + BODY, ""),
        ("id ", "AKIA" + BODY[:16].upper(), ""),
        ("", "AIza" + BODY[:35], ""),
        ("", "xoxb-" + "123456-" + BODY, ""),
        ("", "sk_live_" + BODY, ""),
        ("", "hf_" + BODY, ""),
        ("", f"eyJ{BODY}.eyJ{BODY}.{BODY}", " ok"),
        ("Authorization: Bearer ", BODY, ""),
        ("postgresql://app:", "s3cr:et", "@db/shop"),
        ("DB_PASSWORD=", "hunter2hunter2", " and"),
        ('"api_key": "', BODY, '"'),
        ("key:\n", PEM + "-----END RSA PRIVATE KEY-----", "\nthe rest"),
        ("cut off: ", PEM.rstrip(), "\nthe rest"),
    ],
)
def test_the_secret_goes_and_its_surroundings_stay(before, secret, after):
    found = set()
    masked = mask(before + secret + after, found)
    assert masked == f"{before}[masked {found.pop()}]{after}"
    assert mask(masked, found) == masked and not found


@pytest.mark.parametrize(
    "text",
    [
        "the task-force-on-risk-management-and-review met",
        "use sk-learn-compatible-estimators-everywhere",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "the password: required for all users",
        "token = read_token2(path)",
        "API_KEY=${OPENAI_KEY_2}",
        "max_token: 10000000",
        "https://example.com:8080/a@b",
        "the bearer of-unusually-bad-and-long-news",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text, set()) == text


def test_a_value_under_a_telling_name_is_masked():
    data = {"db": {"password": "hunter2hunter2", "user": "hunter2hunter2"}}
    assert mask_json(data, set())["db"] == {
        "password": "[masked credential]",
        "user": "hunter2hunter2",
    }
