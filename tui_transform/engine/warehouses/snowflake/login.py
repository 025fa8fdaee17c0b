"""Opening connections, with as little asked of the user as can be."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from tui_transform.engine.adapters.activity import Activity, current_activity, pause
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import Cancelled, ErrorKind, TransformError
from tui_transform.engine.warehouses.snowflake import driver
from tui_transform.engine.warehouses.snowflake.credentials import credentials
from tui_transform.engine.warehouses.snowflake.errors import login_error, was_turned_away
from tui_transform.engine.warehouses.snowflake.profile import Profile

_IN_BROWSER = "Logging in to Snowflake. If a browser window opens, finish the login there."
_PROMPTS = {
    "externalbrowser": _IN_BROWSER,
    "oauth_authorization_code": _IN_BROWSER,
    "username_password_mfa": "Logging in to Snowflake. If your authenticator app asks, approve the login.",
}
_POLL_SECONDS = 0.05


class Logins:
    """The first login goes alone. It leaves a token for the others; or, if it fails, it spares
    the user the run of failures that would lock their account."""

    def __init__(self, profile: Profile, root: Path) -> None:
        self._profile = profile
        self._root = root
        self._turn = threading.Lock()
        self._succeeded = False
        self._opened_browser = False
        self._failure: tuple[Cancellation, TransformError] | None = None  # and the command that it befell

    def open(self) -> Any:
        activity = current_activity.get() or Activity()
        with self._turn:
            if self._failure and self._failure[0] is activity.cancellation:
                raise _again(self._failure[1])
            prompt = _PROMPTS.get(self._profile.method)
            if prompt and not self._succeeded:
                activity.tell(prompt)
            if prompt or not self._succeeded:
                return self._log_in(activity)
        return self._log_in(activity)

    def _log_in(self, activity: Activity) -> Any:
        try:
            connection = self._with_retries(activity)
        except TransformError as error:
            self._succeeded = self._succeeded and isinstance(error, Cancelled)
            self._failure = None if isinstance(error, Cancelled) else (activity.cancellation, _again(error))
            raise
        self._succeeded = True
        return connection

    def _with_retries(self, activity: Activity) -> Any:
        profile = self._profile
        retries = 0
        while True:
            try:
                return _cancellably(lambda: self._connect(activity), activity.cancellation)
            except driver.Error as error:
                insists = profile.retry_all or profile.retry_on_database_errors
                if retries >= profile.connect_retries or (was_turned_away(error) and not insists):
                    raise login_error(error, profile) from None
            except (OSError, EOFError) as error:  # version 4 asks on the terminal if no browser opens
                hint = "On a machine without a browser, use a key pair or a programmatic access token."
                message = f"The login to Snowflake could not be finished: {error!r}."
                raise TransformError(message, ErrorKind.DATABASE, hint=hint) from None
            retries += 1
            pause(retries**2 if profile.connect_timeout is None else profile.connect_timeout)

    def _connect(self, activity: Activity) -> Any:
        secrets = credentials(self._profile, self._root)
        return driver.connect(self._profile, secrets, lambda url: self._open_browser(url, activity))

    def _open_browser(self, url: str, activity: Activity) -> None:
        import webbrowser

        if self._opened_browser and self._succeeded:
            activity.tell("Snowflake asks again for each connection unless the account sets ALLOW_ID_TOKEN.")
        self._opened_browser = True
        activity.tell(f"Log in to Snowflake at {url}")
        webbrowser.open(url)


def _again(error: TransformError) -> TransformError:
    """Each node gives its error a place of its own."""
    fresh = copy(error)
    fresh.trail = []
    return fresh


def _cancellably(connect: Callable[[], Any], cancellation: Cancellation) -> Any:
    """The connector cannot be stopped while it waits for a browser, so it waits on a thread of its own."""
    outcome: Future[Any] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:  # raised again on the calling thread
            outcome.set_exception(error)

    cancellation.check()
    threading.Thread(target=attempt, name="Snowflake login", daemon=True).start()
    while not wait([outcome], _POLL_SECONDS).done:
        if cancellation.requested:
            outcome.add_done_callback(_discard)
            raise Cancelled
    return outcome.result()


def _discard(outcome: Future[Any]) -> None:
    if not outcome.exception():
        with suppress(driver.Error):
            outcome.result().close()
