"""Short stand-ins for values, to tell whether they have changed."""

from hashlib import sha256


def digest(value: object) -> str:
    text = value if isinstance(value, str) else repr(value)
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
