"""Rate-limits new participants by IP address. Addresses are kept in memory only, for one minute."""

import time
from collections import Counter
from ipaddress import IPv6Address, ip_address, ip_network

from flask import Request
from werkzeug.exceptions import TooManyRequests

# High enough for a lecture hall behind one NAT address. The page retries a refused request automatically.
STARTS_A_MINUTE = 1000


class RateLimiter:
    def __init__(self) -> None:
        self._window_start, self._start_counts = time.monotonic(), Counter[str]()

    def check_request(self, request: Request) -> None:
        if time.monotonic() - self._window_start > 60:
            self._window_start, self._start_counts = time.monotonic(), Counter[str]()
        client_address = _get_client_address(request)
        self._start_counts[client_address] += 1
        if self._start_counts[client_address] > STARTS_A_MINUTE:
            message = f"At most {STARTS_A_MINUTE:,} people a minute may start from one address."
            raise TooManyRequests(message, retry_after=60)


def _get_client_address(request: Request) -> str:
    """Trusts X-Forwarded-For only from a peer with a private address, and only its last entry."""
    try:
        address = ip_address(request.remote_addr or "")
        if address.is_private:
            address = ip_address(request.access_route[-1])
    except ValueError:
        return str(request.remote_addr)
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))  # one client has a /64
    return str(address)
