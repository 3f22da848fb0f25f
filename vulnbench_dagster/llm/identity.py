"""One identity for a model, however the address of its server is written."""

from urllib.parse import urlsplit

# A container reaches its host's loopback servers under the last two.
_THIS_MACHINE = ("localhost", "::1", "0.0.0.0", "host.docker.internal", "host.containers.internal")
_USUAL_PORTS = {"http": 80, "https": 443}
_OWN_SERVERS = {"api:openai:": "https://api.openai.com/v1", "api:anthropic:": "https://api.anthropic.com"}


def plain_identity(identity: str) -> str:
    """Another host, port or path is another server, which may give the same name to other weights."""
    spec, at, server = identity.rpartition(" at ")
    try:
        url = urlsplit(server)
        host, port = (url.hostname or "").rstrip("."), url.port
    except ValueError:
        return identity
    if not (at and host):
        return identity
    host = "127.0.0.1" if host in _THIS_MACHINE else f"[{host}]" if ":" in host else host
    user = "".join(url.netloc.rpartition("@")[:2])
    place = f"{user}{host}" if port in (None, _USUAL_PORTS.get(url.scheme)) else f"{user}{host}:{port}"
    server = url._replace(netloc=place).geturl()
    is_own = any(spec.startswith(prefix) and server == own for prefix, own in _OWN_SERVERS.items())
    return spec if is_own else f"{spec} at {server}"
