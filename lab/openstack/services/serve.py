"""serve.py NAME PORT: runs all of one OpenStack project in one process, so that its RPC (fake://) needs no RabbitMQ.

Imports are late because each project must choose its threads, and be configured, before the rest is loaded.
"""

import importlib
import sys
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


def begin_at_first_write(
    _connection: object, cursor: Any, statement: str, parameters: object, *_rest: object
) -> tuple[str, object]:
    """A transaction that reads and then writes fails at once with "database is locked". This way it waits its turn."""
    if statement != "BEGIN":
        return statement, parameters
    cursor.connection.isolation_level = "IMMEDIATE"
    return "SELECT 1", parameters


def load(module: str) -> WSGIApplication:
    import sqlalchemy

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", begin_at_first_write, retval=True)
    application: WSGIApplication = importlib.import_module(module).application

    def behind_proxy(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        request["wsgi.url_scheme"] = request.get("HTTP_X_FORWARDED_PROTO", "http")
        return application(request, respond)

    return behind_proxy


def neutron() -> WSGIApplication:
    from oslo_service import backend

    backend.init_backend(backend.BackendType.THREADING)
    return load("neutron.wsgi.api")


def nova() -> WSGIApplication:
    application = load("nova.wsgi.osapi_compute")
    from nova import context, objects, service

    sys.modules["nova.virt.lab"] = importlib.import_module("lab_nova")
    for part in "conductor", "scheduler", "compute":
        extra = {"topic_alt": "compute-alt"} if part == "compute" else {}
        service.Service.create(binary=f"nova-{part}", topic=part, **extra).start()
    objects.host_mapping.discover_hosts(context.get_admin_context())
    return application


def octavia() -> WSGIApplication:
    from octavia.common import config

    config.cfg.CONF.set_override("pool_timeout", None, "database")  # SQLite takes none.
    from octavia.api.drivers.amphora_driver.v2 import driver

    import lab_octavia

    driver.AmphoraProviderDriver = lab_octavia.Provider  # The cloud controller asks for this provider by name.
    application = load("octavia.wsgi.api")
    lab_octavia.start()
    return application


def serve_cinder(address: tuple[str, int]) -> None:
    import eventlet.wsgi

    eventlet.monkey_patch()
    application = load("cinder.wsgi.api")
    from cinder import service

    service.Service.create(binary="cinder-scheduler").start()
    service.Service.create(binary="cinder-volume", host="lab@lab", service_name="lab").start()
    eventlet.wsgi.server(eventlet.listen(address), application)


def main() -> None:
    # The projects read the rest of the command line themselves.
    name, address = sys.argv.pop(1), ("127.0.0.1", int(sys.argv.pop(1)))
    if name == "cinder":
        serve_cinder(address)
        return
    special = {"neutron": neutron, "nova": nova, "octavia": octavia}
    application = special[name]() if name in special else load(f"{name}.wsgi.api")
    from cheroot import wsgi

    wsgi.Server(address, application, numthreads=8, request_queue_size=128).safe_start()


if __name__ == "__main__":
    main()
