import socket

import pytest


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """An SDK that looks for a cloud or a metadata service fails the test before it does."""
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **more):
        if host != "127.0.0.1":
            pytest.fail(f"attempted contact: {host}")
        return look_up(host, *arguments, **more)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def clouds(provider, monkeypatch, tmp_path):
    """The loopback server, with credentials for it in each cloud's chain."""
    for name, value in provider.cloud_environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    return provider
