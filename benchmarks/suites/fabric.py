"""One-sided calls over libfabric, against the same provider called directly by the same job.

FI_PROVIDER chooses the provider, and LD_LIBRARY_PATH another build of libfabric."""

import os

from ..harness import Bench, at_most
from .pages import ON_OWN_CORE

HOSTS = 2

WORKS = {"ping_pong": "put ping-pong, beside its writes", "messages": "the same, beside its messages",
         "get": "8-byte get", "add": "fetch-and-add",
         "put_mib": "1 MiB put", "get_mib": "1 MiB get"}


def bench_overhead(bench: Bench) -> None:
    provider = os.environ.get("FI_PROVIDER", "tcp;ofi_rxm")
    us = bench.measure({"job": bench.printed([
        "yrun", "-x", "YASMIN_TRANSPORT=ofi", "-x", f"FI_PROVIDER={provider}", "-x", "YASMIN_INTERFACES=eth0",
        "-H", "node1,node2", *ON_OWN_CORE, "beside_libfabric"])}, rounds=5, warm_up=False)
    for figure, work in WORKS.items():
        if figure != "add" or "rxm" in provider:
            direct = us["direct_" + figure]["job"]
            bench.row(work, "us", {"ours": us[figure]["job"], provider: direct},
                      at_most(1.15 * direct, "1.15 x direct"))
