"""Whether there is a broker, which is asked before Redis's client is worth importing."""

import os


def broker_url(given: str | None) -> str | None:
    """An empty string asks for no broker, whatever the environment says."""
    return (os.environ.get("CORPUSMILL_BROKER") if given is None else given) or None
