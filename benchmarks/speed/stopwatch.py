"""Measuring, with one line of output for each measurement."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def show(what: str, seconds: float, remark: str = "") -> None:
    print(f"{what:56}{1000 * seconds:11,.0f} ms  {remark}".rstrip(), flush=True)


def time_call(what: str, work: Callable[[], object], times: int = 1) -> float:
    """The median."""
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    show(what, statistics.median(seconds), f"the slowest of {times}: {1000 * max(seconds):,.0f} ms" * (times > 3))
    return statistics.median(seconds)


def time_command(what: str, program: str, *arguments: object, times: int = 1) -> float:
    """The median run, start-up included. A child's peak memory is never below this process's, so keep this small."""
    line, runs = [Path(sys.executable).with_name(program), *map(str, arguments)], []
    for _ in range(times):
        began = time.perf_counter()
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
            messages = child.stderr.read()
            _, status, used = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{what} failed:\n{messages}")
        runs.append((time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss >> 10))
    seconds, processor, peak = statistics.median_low(runs)
    show(what, seconds, f"{peak:5,} MB  {processor:6.1f} s of CPU")
    return seconds


def show_memory(what: str) -> None:
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() >> 20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{what:56}{resident:11,} MB  {peak:5,} MB at the peak", flush=True)
