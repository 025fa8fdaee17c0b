"""What adapters share in reading a profile."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError

Profile = TypeVar("Profile")


def profile_error(message: str, hint: str | None = None) -> TransformError:
    return TransformError(message, ErrorKind.RUNTIME, location=Location("profiles.yml"), hint=hint)


def checked_profile(given: Mapping[str, Any], shape: type[Profile], warehouse: str) -> Profile:
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        raise profile_error(f"The {warehouse} profile is not valid: {error}.") from None
