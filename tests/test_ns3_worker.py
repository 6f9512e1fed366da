"""The ns-3 worker's lifecycle: path lookup, failure isolation, and termination when mecsim exits."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import PROGRAM, query_rows

WORKER = PROGRAM.with_name("mecsim-ns3")
requires_worker = pytest.mark.skipif(not WORKER.exists(), reason="the ns-3 worker is not built: install libns3-dev")

# The run of `edge` takes hours of wall-clock time. `local` sends nothing, and finishes immediately.
LONG_SCENARIO = """
network: ns3
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 100 Mbps, latency: 1 ms}
    edge: {speed: 1 GHz}
workloads:
  - {name: w, task: {size: 1000 GB, work: 1 Gcycles}}
policies: [{name: local, label: before}, edge, {name: local, label: after}]
"""
SHORT_SCENARIO = LONG_SCENARIO.replace("1000 GB", "10 kB")


def read_process_stat(pid):
    """Returns the fields of /proc/`pid`/stat after the process name, or None if the process has exited."""
    with suppress(FileNotFoundError, ProcessLookupError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return None if fields[0] == "Z" else fields
    return None


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def find_busy_worker(parent):
    for entry in Path("/proc").glob("[0-9]*"):
        fields = read_process_stat(entry.name)
        if fields and int(fields[1]) == parent.pid and int(fields[11]) > os.sysconf("SC_CLK_TCK") / 5:
            return int(entry.name)
    assert parent.poll() is None, parent.stderr.read()
    return None


@pytest.fixture
def start_program(tmp_path):
    """Yields a function that starts LONG_SCENARIO in a new session, and returns mecsim and its busy worker's PID."""
    processes = []

    def start_study(**environment):
        (tmp_path / "s.yaml").write_text(LONG_SCENARIO)
        parent = subprocess.Popen(
            [PROGRAM, "run", "s.yaml", "-j", "1"],
            cwd=tmp_path,
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        processes.append(parent)
        return parent, wait_until(lambda: find_busy_worker(parent))

    yield start_study
    for parent in processes:
        parent.kill()
        parent.communicate()


@requires_worker
@pytest.mark.parametrize(
    ("signal_number", "expected_message"),
    [(signal.SIGABRT, "aborted"), (signal.SIGKILL, "killed by signal 9"), (signal.SIGSTOP, "stalled")],
)
def test_worker_failure_affects_only_its_run(start_program, tmp_path, signal_number, expected_message):
    parent, worker = start_program(MECSIM_NS3_PATIENCE="2")
    os.kill(worker, signal_number)
    message = parent.communicate(timeout=60)[1]
    assert parent.returncode == 1
    assert "ns-3 worker" in message
    assert expected_message in message
    assert not Path(f"/proc/{worker}").exists()
    assert query_rows(tmp_path / "results.db", "SELECT policy, jobs FROM summary ORDER BY 1") == [
        ("after", 1),
        ("before", 1),
    ]


@requires_worker
def test_long_step_does_not_trigger_stall_timeout(start_program):
    parent, _ = start_program(MECSIM_NS3_PATIENCE="1")
    with pytest.raises(subprocess.TimeoutExpired):
        parent.wait(timeout=1.5)


@requires_worker
def test_sigint_terminates_worker(start_program, tmp_path):
    parent, worker = start_program()
    os.killpg(parent.pid, signal.SIGINT)
    message = parent.communicate(timeout=60)[1]
    assert parent.returncode != 0
    assert "worker" not in message
    assert not Path(f"/proc/{worker}").exists()
    assert query_rows(tmp_path / "results.db", "SELECT policy FROM summary") == [("before",)]


@requires_worker
@pytest.mark.parametrize("stopped", [False, True])
def test_sigkill_of_parent_terminates_worker(start_program, stopped):
    parent, worker = start_program()
    if stopped:
        os.kill(worker, signal.SIGSTOP)
    parent.kill()
    wait_until(lambda: read_process_stat(worker) is None)


def test_worker_stderr_is_reported(mecsim, tmp_path):
    (tmp_path / "s.yaml").write_text(SHORT_SCENARIO)
    fake_worker = tmp_path / "fake"
    fake_worker.write_text("#!/bin/sh\necho simulated failure >&2\nexit 3\n")
    fake_worker.chmod(0o755)
    result = mecsim("run", "s.yaml", status=1, env=os.environ | {"MECSIM_NS3_WORKER": str(fake_worker)})
    assert "the ns-3 worker failed with status 3: simulated failure" in result.stderr


def test_rate_trace_is_rejected(mecsim, tmp_path):
    (tmp_path / "rates.csv").write_text("time (s),rate (Mbps)\n0,10\n1,20\n")
    (tmp_path / "s.yaml").write_text(SHORT_SCENARIO.replace("100 Mbps", "{trace: rates.csv}"))
    assert "s.yaml:5: ns-3 cannot follow a `trace` for `rate`" in mecsim("run", "s.yaml", status=2).stderr


def run_installed(prefix, *options):
    (prefix / "s.yaml").write_text(SHORT_SCENARIO)
    (prefix / "bin").mkdir(exist_ok=True)
    shutil.copy(PROGRAM, prefix / "bin")
    return subprocess.run(
        [prefix / "bin/mecsim", "run", "s.yaml", *options], cwd=prefix, capture_output=True, text=True
    )


def test_missing_worker_fails_only_ns3_runs(tmp_path):
    result = run_installed(tmp_path)
    assert result.returncode == 1
    assert "apt install libns3-dev" in result.stderr
    assert run_installed(tmp_path, "--network", "flow").returncode == 0


@requires_worker
def test_installed_worker_is_found(tmp_path):
    (tmp_path / "libexec/mecsim").mkdir(parents=True)
    shutil.copy(WORKER, tmp_path / "libexec/mecsim")
    result = run_installed(tmp_path)
    assert result.returncode == 0, result.stderr
