"""What the stand-ins share: the lab's network namespace, and the cloud's folder."""

import os
import subprocess
from pathlib import Path

STATE = Path(os.environ["CLOUD_STATE"])
LABEL = "openstack"
BRIDGE_PREFIX = "os"


def bridge_of(subnet_id: str) -> str:
    return BRIDGE_PREFIX + subnet_id[:8]


def run(*command: str, stdin: str = "") -> str:
    return subprocess.run(command, check=True, input=stdin, stdout=subprocess.PIPE, text=True).stdout
