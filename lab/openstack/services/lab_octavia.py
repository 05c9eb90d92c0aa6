"""A stand-in for amphorae: each load balancer is one HAProxy, with its address on the subnet's bridge."""

import json
import os
import signal
import subprocess
import threading
import time
import traceback
from collections.abc import Iterator
from typing import Any

from octavia.api.drivers.driver_agent.driver_updater import DriverUpdater
from octavia.db import api, models
from octavia_lib.api.drivers import provider_base

from host import STATE, bridge_of, run

HAPROXY: list[str] = json.loads(os.environ["HAPROXY"])
KINDS = {
    "members": models.Member,
    "healthmonitors": models.HealthMonitor,
    "pools": models.Pool,
    "listeners": models.Listener,
    "loadbalancers": models.LoadBalancer,
}
running: dict[str, list[subprocess.Popen[bytes]]] = {}


def stays(item: Any) -> bool:
    return item is not None and item.provisioning_status != "PENDING_DELETE"


def pool_lines(pool: Any) -> Iterator[str]:
    """A monitor's numbers mean what they do on an amphora. Whatever its type, the check is a TCP connection."""
    check = ""
    if stays(monitor := pool.health_monitor):
        yield f"timeout check {monitor.timeout}s"
        check = f"check inter {monitor.delay}s fall {monitor.fall_threshold} rise {monitor.rise_threshold}"
    for member in filter(stays, pool.members):
        yield f"server {member.id} {member.ip_address}:{member.protocol_port} {check}"


def listener_lines(listener: Any, address: str) -> Iterator[str]:
    yield f"listen {listener.id}"
    yield f"bind {address}:{listener.protocol_port}"
    yield f"source {address}"
    yield "balance roundrobin"
    yield "retries 3"
    yield "option redispatch"
    yield f"timeout connect {listener.timeout_member_connect}"
    yield f"timeout client {listener.timeout_client_data}"
    yield f"timeout server {listener.timeout_member_data}"
    if stays(listener.default_pool):
        yield from pool_lines(listener.default_pool)


def apply(balancer: Any) -> None:
    address = balancer.vip.ip_address
    on_bridge = f"{address}/32", "dev", bridge_of(balancer.vip.subnet_id)
    run("ip", "address", "replace", *on_bridge)
    old = running[balancer.id] = [process for process in running.get(balancer.id, []) if process.poll() is None]
    listeners = list(filter(stays, balancer.listeners)) if stays(balancer) else []
    if listeners:
        file = STATE / "octavia" / f"{balancer.id}.cfg"
        file.write_text("".join(f"{line}\n" for listener in listeners for line in listener_lines(listener, address)))
        # Like an amphora's reload, a change keeps the open connections.
        old.append(subprocess.Popen([*HAPROXY, "-f", file, "-sf", *(str(process.pid) for process in old)]))
        return
    for process in running.pop(balancer.id):
        process.send_signal(signal.SIGKILL)
        process.wait()
    if not stays(balancer):
        run("ip", "address", "del", *on_bridge)


def parts_of(balancer: Any) -> Iterator[Any]:
    yield from (balancer, *balancer.listeners, *balancer.pools)
    for pool in balancer.pools:
        yield from (pool.health_monitor, *pool.members)


def status_of(part: Any, balancer: Any) -> dict[str, str]:
    status = "ACTIVE" if stays(balancer) and stays(part) else "DELETED"
    return {"id": part.id, "operating_status": "ONLINE", "provisioning_status": status}


def settle() -> None:
    with api.get_session() as session:
        is_pending = models.LoadBalancer.provisioning_status.like("PENDING_%")
        pending = session.query(models.LoadBalancer).filter(is_pending).all()
        for balancer in pending:
            apply(balancer)
        status = {
            kind: [status_of(part, each) for each in pending for part in parts_of(each) if isinstance(part, model)]
            for kind, model in KINDS.items()
        }
    if pending:
        DriverUpdater().update_loadbalancer_status(status)


def settle_forever() -> None:
    while True:
        time.sleep(0.5)
        try:
            settle()
        except Exception:
            traceback.print_exc()


def start() -> None:
    threading.Thread(target=settle_forever, daemon=True).start()


class Provider(provider_base.ProviderDriver):
    """Accepts every change. `settle` then finds it in Octavia's database."""

    def accept(self, *_args: object, **_rest: object) -> None:
        pass

    loadbalancer_create = loadbalancer_update = loadbalancer_delete = accept
    listener_create = listener_update = listener_delete = accept
    pool_create = pool_update = pool_delete = accept
    member_create = member_update = member_delete = member_batch_update = accept
    health_monitor_create = health_monitor_update = health_monitor_delete = accept
