"""Makes Neutron's and Octavia's tables from their models, since their migrations do not run on SQLite."""

import os
import sqlite3
from pathlib import Path

import sqlalchemy
from neutron.db.migration.models import head
from octavia.common import constants
from octavia.db import base_models, models

STATE = Path(os.environ["CLOUD_STATE"])
LOOKUP_TABLES = {
    models.ProvisioningStatus: constants.SUPPORTED_PROVISIONING_STATUSES,
    models.OperatingStatus: constants.SUPPORTED_OPERATING_STATUSES,
    models.HealthMonitorType: constants.SUPPORTED_HEALTH_MONITOR_TYPES,
    models.Algorithm: constants.SUPPORTED_LB_ALGORITHMS,
    models.Protocol: constants.SUPPORTED_PROTOCOLS,
    models.LBTopology: constants.SUPPORTED_LB_TOPOLOGIES,
    models.ClientAuthenticationMode: constants.SUPPORTED_CLIENT_AUTH_MODES,
}

head.get_metadata().create_all(sqlalchemy.create_engine(f"sqlite:///{STATE}/neutron.db"))
octavia = sqlalchemy.create_engine(f"sqlite:///{STATE}/octavia.db")
base_models.BASE.metadata.create_all(octavia)
with sqlalchemy.orm.Session(octavia) as session, session.begin():
    for model, names in LOOKUP_TABLES.items():
        session.add_all(model(name=name) for name in set(names))
# Readers must not wait for a writer.
for file in STATE.glob("*.db"):
    sqlite3.connect(file).execute("pragma journal_mode=wal")
