"""Opening the table to the home network: this machine's address there, and the link for guests."""

import functools
import io
import re
import socket
import sys
from contextlib import suppress
from ipaddress import IPv4Address, ip_network

import psutil
import segno

from marbles_envs import InputError
from marbles_envs.util.errors import show

WARNING = "This is plain HTTP. Share it only on a network that you trust, as whoever listens there can see the cards."
_HOME_NETWORKS = [ip_network(block) for block in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]  # likeliest first
_TUNNEL = re.compile(r"u?tun|tap|ppp|wg|zt|tailscale|.*vpn", re.IGNORECASE)  # leads to somebody else's network
# Of containers and virtual machines. These seldom lead to a phone, but a bridge may carry the machine's only address.
_VIRTUAL = re.compile(r"docker|podman|cni|lx[cd]|br-|bridge\d|veth|virbr|vmnet|vmware|vbox|virtualbox", re.IGNORECASE)


def _interfaces() -> dict[IPv4Address, str]:
    """The address of each interface that is up, with its name."""
    up = {name for name, facts in psutil.net_if_stats().items() if facts.isup}
    found = [(name, one) for name, addresses in psutil.net_if_addrs().items() if name in up for one in addresses]
    return {IPv4Address(one.address): name for name, one in found if one.family == socket.AF_INET}


def home_addresses() -> list[str]:
    """This machine's private addresses, the likeliest to be the home network's first. Nobody is contacted."""
    ranked = [
        (bool(_VIRTUAL.match(name)), rank, address)
        for address, name in _interfaces().items()
        for rank, network in enumerate(_HOME_NETWORKS)
        if address in network and not _TUNNEL.match(name)
    ]
    return [str(address) for *_, address in sorted(ranked)]


def address_to_share(given: str) -> str:
    """`given` must be one of this machine's. With none given, never one that the whole internet could reach."""
    own = _interfaces()
    known = ", ".join(f"{address} ({name})" for address, name in own.items()) or "none"
    if not given:
        for address in home_addresses():
            return address
        raise InputError(f"--share: no home network was found. Join one, or name one of these addresses: {known}")
    with suppress(ValueError):
        if (named := IPv4Address(given.strip())) in own or named.is_loopback:
            return str(named)
    raise InputError(f"--share: {show(given)} is no IPv4 address of this machine, which has: {known}")


@functools.lru_cache(maxsize=1)
def qr_rows(link: str) -> list[str]:
    """The link's QR code, with "1" for dark."""
    return ["".join(map(str, row)) for row in segno.make_qr(link).matrix]


def invitation(link: str, address: str) -> str:
    """What the terminal shows for guests. The code is drawn light on dark, whatever the terminal's own colours."""
    drawn = io.StringIO()
    segno.make_qr(link).terminal(drawn, compact=True)
    ink = "\x1b[97;40m{}\x1b[0m" if sys.stdout.isatty() else "{}"
    lines = [f"Guests join at {link}", *map(ink.format, drawn.getvalue().splitlines()), WARNING]
    if others := [other for other in home_addresses() if other != address]:
        lines.append(f"If phones cannot open it, try --share {' or --share '.join(others)}")
    return "\n".join(lines)
