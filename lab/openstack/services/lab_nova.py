"""A stand-in for a hypervisor: a server is a container with its first port's addresses and Nova's own config drive."""

import os
import shutil
import socket
from pathlib import Path
from typing import Any

from nova.api.metadata.base import InstanceMetadata
from nova.network import neutron
from nova.virt import fake

from host import LABEL, STATE, run

# Docker has already given eth0 its port's address.
NO_NETWORK_CONFIG = "network: {config: disabled}\n"


def folder_of(instance: Any) -> Path:
    return Path(STATE, "servers", instance.uuid)


def write_files(instance: Any, network_info: object) -> list[str]:
    """Returns the options that mount them."""
    folder = folder_of(instance)
    for name, data in InstanceMetadata(instance, network_info=network_info).metadata_for_config_drive():
        file = folder / "drive" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data if isinstance(data, bytes) else data.encode())
    (folder / "network.cfg").write_text(NO_NETWORK_CONFIG)
    return [
        f"--volume={folder}/drive:{os.environ['CONFIG_DRIVE']}:ro",
        f"--volume={folder}/network.cfg:/etc/cloud/cloud.cfg.d/99-network.cfg:ro",
    ]


def boot(instance: Any, port: Any, mounts: list[str]) -> None:
    address = port["fixed_ips"][0]
    run(
        *("docker", "run", "--detach", "--tty", "--privileged", "--cgroupns=private"),
        *(f"--name={instance.uuid}", f"--label={LABEL}={instance.display_name}"),
        *(f"--network={address['subnet_id']}", f"--ip={address['ip_address']}", f"--mac-address={port['mac_address']}"),
        *("--tmpfs=/run", "--tmpfs=/tmp", "--volume=/var", *mounts),
        os.environ["MACHINE_IMAGE"],
    )
    # A server's packet to its own floating IP leaves the bridge by the link on which it came.
    index = int(run("docker", "exec", instance.uuid, "cat", "/sys/class/net/eth0/iflink"))
    run("ip", "link", "set", socket.if_indextoname(index), "type", "bridge_slave", "hairpin", "on")


class Driver(fake.FakeDriverWithoutFakeNodes):
    def spawn(self, context: object, instance: Any, *args: object, network_info: Any, **rest: object) -> None:
        port = neutron.get_client(context, admin=True).show_port(network_info[0]["id"])["port"]
        boot(instance, port, write_files(instance, network_info))
        super().spawn(context, instance, *args, network_info=network_info, **rest)

    def destroy(self, context: object, instance: Any, *args: object, **rest: object) -> None:
        run("docker", "rm", "--force", "--volumes", instance.uuid)
        shutil.rmtree(folder_of(instance), ignore_errors=True)
        super().destroy(context, instance, *args, **rest)
