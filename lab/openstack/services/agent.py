"""A stand-in for Neutron's agents: keeps the namespace's firewall in step with Neutron's database."""

import os
import sqlite3
import time
from collections import defaultdict

from neutron_lib.constants import IP_PROTOCOL_MAP

from firewall import Port, Rule, port_filters, routing
from host import BRIDGE_PREFIX, STATE, run

OUTSIDE = os.environ["EXTERNAL_GATEWAY"]


def by_port(database: sqlite3.Connection, column: str, table: str) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for port, value in database.execute(f"select port_id, {column} from {table} where {column} not like '%:%'"):
        found[port].append(value)
    return found


def read_ports(database: sqlite3.Connection) -> list[Port]:
    fixed = by_port(database, "ip_address", "ipallocations")
    pairs = by_port(database, "ip_address", "allowedaddresspairs")
    groups = by_port(database, "security_group_id", "securitygroupportbindings")
    rows = database.execute(
        "select id, mac_address, port_security_enabled from ports join portsecuritybindings on port_id = id"
    )
    return [
        Port(mac, fixed[port][0], fixed[port] + pairs[port], groups[port], bool(is_secured))
        for port, mac, is_secured in rows
        if fixed[port]
    ]


def read_rules(database: sqlite3.Connection) -> list[Rule]:
    rows = database.execute(
        "select security_group_id, protocol, port_range_min, port_range_max, remote_group_id, remote_ip_prefix"
        " from securitygrouprules where direction = 'ingress' and ethertype = 'IPv4'"
        " and remote_address_group_id is null"
    )
    return [
        Rule(group, int(IP_PROTOCOL_MAP.get(protocol, protocol or 0)) or None, *rest) for group, protocol, *rest in rows
    ]


def read_ruleset(database: sqlite3.Connection) -> str:
    attached = "select floating_ip_address, fixed_ip_address from floatingips where fixed_ip_address is not null"
    with database:
        database.execute("begin")
        filters = port_filters(read_ports(database), read_rules(database), OUTSIDE)
        return filters + routing(dict(database.execute(attached)), OUTSIDE)


def main() -> None:
    # Docker keeps its networks apart. Here the security groups decide.
    for direction in "-i", "-o":
        if f"{direction} {BRIDGE_PREFIX}+" not in run("iptables", "-S", "DOCKER-USER"):
            run("iptables", "-I", "DOCKER-USER", direction, f"{BRIDGE_PREFIX}+", "-j", "ACCEPT")
    database = sqlite3.connect(STATE / "neutron.db", timeout=60)
    seen, applied = None, ""
    while True:
        version = database.execute("pragma data_version").fetchone()
        if version != seen and (ruleset := read_ruleset(database)) != applied:
            run("nft", "--file", "-", stdin=ruleset)
            applied = ruleset
        seen = version
        time.sleep(0.2)


if __name__ == "__main__":
    main()
