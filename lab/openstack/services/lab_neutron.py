"""A stand-in for Neutron's back end: binds every port, and makes each subnet a Docker network. See also agent.py."""

from typing import Any

from neutron_lib.callbacks import events, registry, resources
from neutron_lib.plugins import directory
from neutron_lib.plugins.ml2 import api

from host import LABEL, bridge_of, run


class Mechanism(api.MechanismDriver):
    connectivity = "l2"

    def initialize(self) -> None:
        for event in events.AFTER_CREATE, events.AFTER_UPDATE:
            registry.subscribe(self.report_floating_ip, resources.FLOATING_IP, event)

    def bind_port(self, context: Any) -> None:
        context.set_binding(context.segments_to_bind[0]["id"], "bridge", {"port_filter": True}, status="ACTIVE")

    def create_subnet_postcommit(self, context: Any) -> None:
        subnet = context.current
        bridge = bridge_of(subnet["id"])
        addresses = f"--subnet={subnet['cidr']}", f"--gateway={subnet['gateway_ip']}"
        options = (f"--opt=com.docker.network.bridge.{item}" for item in (f"name={bridge}", "enable_ip_masquerade=0"))
        run("docker", "network", "create", f"--label={LABEL}", *addresses, *options, subnet["id"])
        # The firewall needs connection tracking for bridged packets too.
        run("ip", "link", "set", bridge, "type", "bridge", "nf_call_iptables", "1")

    def delete_subnet_postcommit(self, context: Any) -> None:
        run("docker", "network", "rm", "--force", context.current["id"])

    def report_floating_ip(self, _resource: str, _event: str, _trigger: object, payload: Any) -> None:
        status = "ACTIVE" if payload.latest_state["fixed_ip_address"] else "DOWN"
        directory.get_plugin("L3_ROUTER_NAT").update_floatingip_status(payload.context, payload.resource_id, status)
