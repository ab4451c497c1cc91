"""An HTTP client, or an error that names what in the environment stands in its way."""

from typing import Any

import httpx

from gitkb.errors import Failed


def http_client(**options: Any) -> httpx.Client:
    # The causes are not quoted, since a proxy's address may hold a password.
    try:
        return httpx.Client(**options)
    except (ImportError, ValueError, httpx.InvalidURL):
        raise Failed(
            "cannot use the proxy that the environment names",
            "give HTTPS_PROXY an http:// address and unset ALL_PROXY; SOCKS is not supported",
        ) from None
    except OSError:
        raise Failed(
            "cannot read the certificates that the environment names",
            "check SSL_CERT_FILE and SSL_CERT_DIR",
        ) from None
