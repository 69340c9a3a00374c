"""A Ray of three machines, as network namespaces with no route out, of which one dies in a run.

Run it as root in a network and a mount namespace of its own. Its arguments are those of `arena`,
which must train into the folder `run`.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

HEAD = """
import pathlib, ray, time
started = ray.init(
    "local", _node_ip_address="10.9.0.1", num_cpus=0, num_gpus=0, resources={"TPU": 0},
    include_dashboard=False, object_store_memory=10**8,
)
pathlib.Path("address").write_text(started.address_info["gcs_address"])
while ray.cluster_resources().get("CPU") != 2:
    time.sleep(0.2)
pathlib.Path("ready").touch()
time.sleep(1000)
"""
# Each machine has its own folders. The file in its home keeps Ray from asking where it runs.
OWN_FOLDERS = (
    "mount -t tmpfs none /mnt && mount -t tmpfs none /dev/shm && "
    "echo {} > /mnt/ray_bootstrap_config.yaml && ip link set lo up"
)
os.environ |= {"HOME": "/mnt", "RAY_TMPDIR": "/mnt", "RAY_USAGE_STATS_ENABLED": "0"}
os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": os.urandom(16).hex()}


def shell(script):
    subprocess.run(script, shell=True, check=True)


def wait_for(path, process):
    while not (Path(path).exists() and Path(path).stat().st_size + (path == "ready")):
        assert process.poll() is None, f"It ended before it wrote {path}."
        time.sleep(0.05)


def worker(number, address):
    """Its processes all end with the one that is returned. It cannot see the run's folder."""
    ray = Path(sys.executable).with_name("ray")
    script = (
        f"read cable && {OWN_FOLDERS} && mount -t tmpfs none {Path.cwd()} && cd /mnt && "
        f"ip address add 10.9.0.{number}/24 dev own{number} && ip link set own{number} up && "
        f"exec {ray} start --block --address {address} --node-ip-address 10.9.0.{number} "
        "--num-cpus 1 --num-gpus 0 --resources '{\"TPU\": 0}' --object-store-memory 100000000"
    )
    apart = "unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"
    process = subprocess.Popen([*apart, "sh", "-c", script], stdin=subprocess.PIPE, text=True)
    while Path(f"/proc/{process.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
        time.sleep(0.01)
    shell(
        f"ip link add port{number} type veth peer name own{number} netns {process.pid} && "
        f"ip link set port{number} master switch up"
    )
    process.stdin.write("\n")
    process.stdin.close()
    return process


if __name__ == "__main__":
    shell(f"{OWN_FOLDERS} && ip link add switch type bridge && ip link set switch up")
    shell("ip address add 10.9.0.1/24 dev switch")
    with ExitStack() as stack:
        head = subprocess.Popen([sys.executable, "-c", HEAD])
        stack.callback(head.terminate)
        wait_for("address", head)
        address = Path("address").read_text()
        workers = [worker(number, address) for number in (2, 3)]
        for each in workers:
            stack.callback(each.kill)
        wait_for("ready", workers[0])
        words = *sys.argv[1:], "--executor", "ray", "--address", address
        run = subprocess.Popen([sys.executable, "-m", "arena", *words])
        wait_for("run/checkpoint.safetensors", run)
        workers[1].kill()
        sys.exit(run.wait())
