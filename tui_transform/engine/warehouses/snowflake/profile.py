"""A `type: snowflake` profile."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from tui_transform.engine.adapters.profiles import checked_profile

_SECRET_KEYS = ("password", "private_key", "private_key_passphrase", "token", "oauth_client_secret")
_NOT_SHOWN = (*_SECRET_KEYS, "threads")  # the command line may set another number


class Profile(Struct, frozen=True):
    account: str
    database: str
    schema: str
    threads: int = 1
    user: str | None = None
    warehouse: str | None = None
    role: str | None = None
    query_tag: str | None = None
    authenticator: str | None = None
    password: str | None = None
    private_key: str | None = None
    private_key_path: str | None = None
    private_key_passphrase: str | None = None
    token: str | None = None
    oauth_client_id: str | None = None
    oauth_client_secret: str | None = None
    workload_identity_provider: str | None = None
    workload_identity_entra_resource: str | None = None
    host: str | None = None
    port: int | None = None
    protocol: str | None = None
    proxy_host: str | None = None
    proxy_port: int | None = None
    s3_stage_vpce_dns_name: str | None = None
    insecure_mode: bool = False
    client_session_keep_alive: bool = False
    reuse_connections: bool = True
    connect_retries: int = 1
    connect_timeout: float | None = None  # the pause between attempts
    retry_on_database_errors: bool = False
    retry_all: bool = False

    @property
    def method(self) -> str:
        """The `authenticator` in lower case. As under dbt, a private key overrules it, but not a token's."""
        named = (self.authenticator or "snowflake").lower()
        has_key = self.private_key or self.private_key_path
        uses_token = self.token and named != "snowflake"
        return "snowflake_jwt" if has_key and not uses_token else named

    @property
    def url(self) -> str:
        host = self.host or f"{self.account}.snowflakecomputing.com"
        return f"{self.protocol or 'https'}://{host}{f':{self.port}' if self.port else ''}"

    def public_fields(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.__struct_fields__ if key not in _NOT_SHOWN}


def read_profile(output: Mapping[str, Any]) -> Profile:
    # YAML reads a password or an account made of digits as a number.
    given = {key: str(value) if type(value) is int else value for key, value in output.items()}
    required = ("account", "database", "schema")
    present = {key: value for key, value in given.items() if value not in (None, "") or key in required}
    profile = checked_profile(present, Profile, "Snowflake")
    return msgspec.structs.replace(profile, account=profile.account.replace("_", "-"))
