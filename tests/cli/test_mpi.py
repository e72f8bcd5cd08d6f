"""Ranks under a real mpirun, on this machine's loopback interface."""

import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import unittest
from pathlib import Path

from support import KTUNE, Case, ScriptedCase, needs

RELAY = Path(KTUNE).with_name("ktune-mpi")
WORKER = Path(KTUNE).with_name("ktune-worker")
KNOBS = ("--mpi", "knob.yaml", "--set", "KNOB=range(1, 25)")
LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}

# It fails if it could mistake itself for a rank, or if its data did not arrive whole.
REFERENCE = """
    import os, shutil, sys
    assert not [name for name in os.environ if name.startswith(("OMPI_", "PMIX_"))]
    assert open(sys.argv[1], "rb").read() == bytes(range(256)) * 9000
    shutil.copy("want.npy", sys.argv[-1] + "/y.npy")
    """


class WithoutMpi(Case):
    def test_only_the_relay_needs_mpi(self):
        for program in KTUNE, WORKER:
            self.assertNotIn(b"libmpi", Path(program).read_bytes())

    def test_a_missing_relay_is_named(self):
        self.env["KTUNE_WORKER"] = str(self.dir / "ktune-worker")
        self.assertIn("-Dmpi=enabled", self.ktune(*KNOBS, code=3).stderr)


@unittest.skipUnless(RELAY.exists(), "ktune was built without MPI")
@unittest.skipUnless(shutil.which("orterun"), "there is no mpirun of Open MPI 4")
class Launched(Case):
    def setUp(self):
        super().setUp()
        self.temporary = self.scratch / "tmp"
        self.temporary.mkdir()
        self.env |= LOOPBACK | {
            "TERM": "xterm",
            "POCL_DEVICES": "pthread pthread",
            "KTUNE_SCRIPTED_DEVICES": "gpu gpu",
            "TMPDIR": str(self.temporary),
        }

    def launch(self, words, *ranks):
        """Each rank is a list of words that go before the program's name."""
        line = ["mpirun"]
        for rank in ranks:
            line += ["-n", 1, *rank, KTUNE, *words, ":"]
        job = subprocess.Popen(
            map(str, line[:-1]),
            cwd=self.dir,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.addCleanup(job.wait)
        self.addCleanup(job.terminate)
        return job

    def mpirun(self, words, *ranks, code=0):
        job = self.launch(words, *ranks)
        out, err = job.communicate(timeout=240)
        self.assertNotRegex(err, "runtime error:|LeakSanitizer")
        self.assertEqual(job.returncode, code, err[-2000:])
        return out, err

    def devices_used(self):
        return self.sql("SELECT count(DISTINCT device_uuid) FROM measurements")[0][0]


@needs("opencl")
class RealRanks(Launched):
    def test_a_rank_needs_none_of_the_files(self):
        self.ktune("run", "knob.yaml", "--backend", "opencl", "--save", "saved")
        self.write("deep/tool", f"#!{sys.executable}\n" + REFERENCE.replace("\n    ", "\n"))
        (self.dir / "deep/tool").chmod(0o755)
        (self.dir / "saved/y.npy").rename(self.dir / "deep/want.npy")
        (self.dir / "large.bin").write_bytes(bytes(range(256)) * 9000)
        (self.dir / "y.bin").write_bytes(struct.pack("64I", *[7] * 64))
        self.edit("knob.yaml", "knob.cl", "../knob.cl")
        self.write("parts/named.h", "")
        computed = '#define NAME "parts/named.h"\n#include NAME\n'
        self.write("knob.cl", computed + (self.dir / "knob.cl").read_text())
        self.edit("knob.yaml", "size: 64", "size: 64, fill: {file: ../y.bin}")
        self.edit("knob.yaml", "expression: i", "command: ./tool ../large.bin want.npy")
        (self.dir / "knob.yaml").rename(self.dir / "deep/knob.yaml")
        (self.scratch / "empty").mkdir()
        blind = ["env", "POCL_DEVICES=none", f"OCL_ICD_VENDORS={self.scratch / 'empty'}"]
        words = "--mpi", "deep/knob.yaml", "--backend", "opencl"
        _, err = self.mpirun(words, blind, ["-wdir", self.scratch / "empty"])
        self.assertIn("rank 0 on", err)
        self.assertEqual(self.statuses(), ["ok"] * 3)
        self.assertEqual([*self.temporary.glob("ktune-*"), *self.scratch.glob("empty/*")], [])


class SlowCompile(ScriptedCase, Launched):
    def test_it_is_dropped_on_whichever_rank_it_is(self):
        self.hold_one_compile()
        self.mpirun(("--mpi", "knob.yaml", "--evaluations", 20, "--jobs", 4), [], [])
        self.assertTrue((self.signals / "compiling").exists())
        self.assertEqual(self.statuses(), ["ok"] * 20)


class Ranks(ScriptedCase, Launched):
    def test_more_ranks_than_devices_share_a_search_that_crashes_take_no_rank_from(self):
        faults = "--mpi", "faults.yaml", "--set", "FAULT=[0, 1, 8, 9, 12]"
        self.mpirun([*faults, "--json", "-o", "out.json"], [], [], [])
        self.assertEqual(
            sorted((config["FAULT"], status) for config, status, _ in self.searched()),
            [(0, "ok"), (1, "compile_failed"), (8, "wrong_result"), (9, "crashed"), (12, "ok")],
        )
        (summary,) = json.loads((self.dir / "out.json").read_text())
        self.assertEqual(summary["run"]["measured"], 5)
        self.assertEqual(self.workers(), {})

    def test_unlike_devices_each_get_a_search(self):
        self.edit("knob.yaml", "parameters:", "problem: {n: device.compute_units}\nparameters:")
        ranks = [["env", f"KTUNE_SCRIPTED_DEVICES=gpu{units} gpu{units}"] for units in (1, 2)]
        self.mpirun(KNOBS[:2], *ranks)
        query = "SELECT n, count(*) FROM knob_results WHERE status = 'ok' GROUP BY n ORDER BY n"
        self.assertEqual(self.sql(query), [(1, 3), (2, 3)])

    def test_a_rank_whose_device_does_not_open_is_left_out(self):
        broken = self.dir / self.write(
            "broken/ktune-worker",
            f"""
            #!/bin/sh
            mkdir broken/first 2>/dev/null || mkdir broken/second 2>/dev/null || exit 1
            exec "{WORKER}" "$@"
            """,
        )
        broken.chmod(0o755)
        broken.with_name("ktune-mpi").symlink_to(RELAY)
        _, err = self.mpirun(KNOBS, [], ["env", f"KTUNE_WORKER={broken}"])
        self.assertRegex(err, "of rank 1 on .* is left out")
        self.assertEqual(self.statuses(), ["ok"] * 24)

    def test_a_rank_that_has_ended_is_not_waited_for_in_the_next_spec(self):
        fatal = self.dir / self.write(
            "fatal/ktune-worker",
            f"""
            #!/bin/sh
            mkdir fatal/first 2>/dev/null || mkdir fatal/second 2>/dev/null || kill -KILL $PPID
            exec "{WORKER}" "$@"
            """,
        )
        fatal.chmod(0o755)
        fatal.with_name("ktune-mpi").symlink_to(RELAY)
        self.write(
            "next.yaml", (self.dir / "knob.yaml").read_text().replace(": knob\n", ": next\n")
        )
        # The pipe keeps the shell alive as long as the relay, so that mpirun lets the job go on.
        rank = ["env", f"KTUNE_WORKER={fatal}", "sh", "-c", '"$@" 2>&1 | cat', "sh"]
        _, err = self.mpirun(("--mpi", "knob.yaml", "next.yaml"), [], rank)
        self.assertRegex(err, "rank 1 on .* measures nothing: it has ended")
        self.assertEqual(self.statuses(), ["ok"] * 6)

    def test_a_killed_job_resumes(self):
        words = *KNOBS[:-1], "KNOB=range(1, 61)"
        self.hold_midway()
        self.involve_two_devices()
        job = self.launch(words, [], [])
        self.wait_until(lambda: self.searched_so_far() >= 3)
        for rank in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
            os.kill(int(rank), signal.SIGKILL)
        job.communicate(timeout=60)
        self.wait_until(lambda: not self.workers(), seconds=10)
        before = self.searched()
        self.release()
        for path in self.signals.glob("busy-*"):
            path.unlink()
        self.mpirun(words, [], [])
        self.assertEqual(self.searched()[: len(before)], before)
        self.assertEqual(sorted(row[0]["KNOB"] for row in self.searched()), [*range(1, 61)])
        self.assertEqual(self.devices_used(), 2)

    def test_a_target_calls_back_the_jobs_that_wait(self):
        self.edit("knob.yaml", "validators:", "search: {target: 1e9}\nvalidators:")
        out, _ = self.mpirun(KNOBS, [], [])
        self.assertIn("target", out)
        self.assertNotIn("\033", out)
        self.assertLess(len(self.searched()), 24)

    def test_an_error_is_told_once_and_ends_every_rank_with_its_code(self):
        self.edit("knob.yaml", "parameters:", "paramters:")
        rank = ["sh", "-c", '"$@"; echo "code $?"', "sh"]
        out, err = self.mpirun(KNOBS, rank, rank)
        self.assertEqual(out, "code 2\n" * 2)
        self.assertEqual(err.count("did you mean"), 1)
