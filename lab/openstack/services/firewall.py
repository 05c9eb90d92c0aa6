"""Turns Neutron's ports, ingress rules and floating IPs into nftables rules, for IPv4."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from ipaddress import ip_address, ip_network

from host import BRIDGE_PREFIX

# The lab's pod network, in which the node at x.y.z.N owns 100.72.N.0/24.
PODS = "100.72.0.0/16"
IP_IN_IP, TCP, UDP = 4, 6, 17
# A bridge's chains know the port but not the connection, so the IP chains mark each packet for them.
KNOWN_CONNECTION, THROUGH_FLOATING_IP = 1, 2


@dataclass(frozen=True)
class Port:
    mac: str
    address: str
    # Its fixed addresses and its allowed address pairs.
    owned: Sequence[str]
    groups: Sequence[str]
    is_secured: bool


@dataclass(frozen=True)
class Rule:
    group: str
    protocol: int | None
    first_port: int | None
    last_port: int | None
    remote_group: str | None
    remote_prefix: str | None


def set_of(items: Iterable[str]) -> str:
    return "{ " + ", ".join(sorted(set(items))) + " }"


def chain(name: str, lines: Iterable[str], hook: str = "") -> str:
    return "\n".join([f"chain {name} {{", f"type {hook};" if hook else "", *lines, "}"])


def table(family: str, chains: Iterable[str]) -> str:
    """Replaces the table in one transaction."""
    name = f"table {family} openstack"
    return "\n".join([name, f"delete {name}", f"{name} {{", *chains, "}", ""])


def sources_of(rule: Rule, ports: Sequence[Port]) -> list[str]:
    if rule.remote_group is None:
        return [rule.remote_prefix or "0.0.0.0/0"]
    return [address for port in ports if rule.remote_group in port.groups for address in port.owned]


def is_among(address: str, prefixes: Iterable[str]) -> bool:
    return any(ip_address(address) in ip_network(prefix, strict=False) for prefix in prefixes)


def traffic_of(rule: Rule) -> str:
    if rule.protocol is None:
        return ""
    has_ports = rule.protocol in (TCP, UDP) and rule.first_port is not None
    ports = f" th dport >= {rule.first_port} th dport <= {rule.last_port}" if has_ports else ""
    return f"ip protocol {rule.protocol}{ports}"


def ingress(port: Port, ports: Sequence[Port], rules: Iterable[Rule], outside: str) -> Iterator[str]:
    admitted = [(rule, sources_of(rule, ports)) for rule in rules if rule.group in port.groups]
    # Calico would wrap these packets in IP-in-IP between the two nodes, so they pass where that would.
    tunnels = [source for rule, sources in admitted if rule.protocol in (None, IP_IN_IP) for source in sources]
    peers = [peer.mac for peer in ports if is_among(peer.address, tunnels)]
    for side in "saddr", "daddr":
        if peers:
            yield f"ip {side} {PODS} ether saddr {set_of(peers)} accept"
        yield f"ip {side} {PODS} counter drop"
    yield f"ip daddr != {set_of(port.owned)} counter drop"
    yield f"meta mark {KNOWN_CONNECTION} accept"
    for rule, sources in admitted:
        if sources:
            yield f"meta mark != {THROUGH_FLOATING_IP} ip saddr {set_of(sources)} {traffic_of(rule)} accept"
        if is_among(outside, sources):
            yield f"meta mark {THROUGH_FLOATING_IP} {traffic_of(rule)} accept"
    yield "counter drop"


def anti_spoofing(port: Port) -> Iterator[str]:
    own_pods = f"100.72.{port.address.split('.')[-1]}.0/24"
    yield f"ether saddr {port.mac} ip saddr != {set_of([*port.owned, own_pods])} counter drop"
    yield f"ether saddr {port.mac} arp saddr ip != {set_of([*port.owned, '0.0.0.0'])} counter drop"


def port_filters(ports: Sequence[Port], rules: Sequence[Rule], outside: str) -> str:
    secured = {f"to_{port.mac.replace(':', '')}": port for port in ports if port.is_secured}
    sent = (line for port in secured.values() for line in anti_spoofing(port))
    received = (f"ether daddr {port.mac} ether type ip jump {name}" for name, port in secured.items())
    return table(
        "bridge",
        [
            *(chain(name, ingress(port, ports, rules, outside)) for name, port in secured.items()),
            chain("sent", sent, "filter hook prerouting priority -300"),
            chain("received", received, "filter hook postrouting priority 0"),
        ],
    )


def routing(floating_ips: Mapping[str, str], outside: str) -> str:
    """All that arrives through a floating IP seems to come from `outside`, the external network's gateway."""
    to_cloud = f'oifname "{BRIDGE_PREFIX}*"'
    translations = [f"ip daddr {floating} dnat to {fixed}" for floating, fixed in floating_ips.items()]
    marks = [
        f"{to_cloud} ct status dnat meta mark set {THROUGH_FLOATING_IP}",
        f"{to_cloud} ct state established,related meta mark set {KNOWN_CONNECTION}",
    ]
    source = [f"{to_cloud} ct status dnat snat to {outside}"]
    return table(
        "ip",
        [
            *(chain(f"nat_{at}", translations, f"nat hook {at} priority -110") for at in ("prerouting", "output")),
            chain("marks", marks, "filter hook postrouting priority 0"),
            chain("bridged_marks", marks, "filter hook forward priority 0"),
            chain("source", source, "nat hook postrouting priority 90"),
        ],
    )
