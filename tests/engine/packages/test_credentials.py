import base64

import pytest

from tui_transform.engine.packages.urls import shareable


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://me:hunter2@example.com/a.git", "https://example.com/a.git"),
        ("https://token@example.com/a@b.git", "https://example.com/a@b.git"),
        ("https://me@work:p@ss@example.com/a.git", "https://example.com/a.git"),
        ("ssh://me:hunter2@example.com/a.git", "ssh://example.com/a.git"),
        ("https://example.com/a.tgz?private_token=hunter2&ref=v1", "https://example.com/a.tgz?ref=v1"),
        ("https://example.com/a.tgz?ref=v1&X-Amz-Signature=abc", "https://example.com/a.tgz?ref=v1"),
        ("https://me:hunter2@{{ env_var('HOST') }}/a.git", "https://{{ env_var('HOST') }}/a.git"),
        ("https://{{ env_var('ME') }}:hunter2@example.com/a", "https://example.com/a"),
        ("https://{{ var('a') }}:hunter2@{{ var('b') }}/a", "https://{{ var('b') }}/a"),
        ("https://me:{{ env_var('TOKEN') }}@example.com/a.git", None),
        ("https://{{ env_var('TOKEN') }}:x-oauth-basic@example.com/a.git", None),
        ("https://example.com/a.tgz?token={{ env_var('TOKEN') }}", None),
        ("ssh://git@example.com/a.git", None),
        ("git@example.com:team/a.git", None),
    ],
)
def test_only_literal_credentials_are_cut(address, expected):
    assert shareable(address) == (expected or address)


@pytest.mark.parametrize("password", ["hunter2", "{{ env_var('PASSWORD') }}"])
def test_a_login_is_sent_but_never_locked_or_printed(shop, hub, monkeypatch, password):
    monkeypatch.setenv("PASSWORD", "hunter2")
    url = hub.tarball("tools", "t").replace("://", f"://me:{password}@") + f"?token={password}"
    shop.wants({"tarball": url, "name": "tools"})
    shop.deps()
    shop.deps()
    sent = ("/tools-t.tar.gz?token=hunter2", f"Basic {base64.b64encode(b'me:hunter2').decode()}")
    assert hub.requests == [sent, sent]
    assert "hunter2" not in shop.read("package-lock.yml") + "".join(shop.messages)


@pytest.mark.parametrize("kind", ["git", "tarball"])
@pytest.mark.parametrize(
    "address",
    [
        "http://me:hunter2@HOST/a",
        "http://HOST/a?token=hunter2",
        "http://HOST/{{ env_var('PASSWORD') }}/a",
        "http://HOST/a b?token=hunter2",
    ],
)
def test_a_failure_prints_no_credentials(shop, hub, monkeypatch, kind, address):
    monkeypatch.setenv("PASSWORD", "hunter2")
    shop.wants({kind: address.replace("HOST", hub.host), "name": "tools"})
    failure = shop.failure()
    assert hub.host in failure and "hunter2" not in failure


def test_a_login_does_not_follow_a_redirect(shop, hub):
    hub.moved["/old.tar.gz"] = hub.tarball("tools", "t")
    shop.wants({"tarball": f"http://me:hunter2@{hub.host}/old.tar.gz", "name": "tools"})
    shop.deps()
    assert [bool(login) for _, login in hub.requests] == [True, False]
