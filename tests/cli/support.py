"""What the black-box tests share: a scratch folder, the program, and its database.

KTUNE names the program. KTUNE_TEST_BACKENDS lists the back ends that tests with a kernel in each
language run on; the first is used where one is enough.
"""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KTUNE = os.path.abspath(os.environ.get("KTUNE", ROOT / "build/src/cli/ktune"))
BACKENDS = os.environ.get("KTUNE_TEST_BACKENDS", "opencl,vulkan").split(",")
BACKEND = BACKENDS[0]
ON_A_GPU = "cuda" in BACKENDS

# Compiling is most of a test's time, so tests share their compile caches unless they test them.
CACHES = Path(KTUNE).parent / "test-caches"

# To note a deep stack for each allocation slows a driver's compiler by a tenth. ASan finds the same
# faults without. For more of the stack, add ASAN_OPTIONS=malloc_context_size=30, as tests/run does
# when it is given arguments.
os.environ["ASAN_OPTIONS"] = "malloc_context_size=2:" + os.environ.get("ASAN_OPTIONS", "")

# The first word of a command that compiles.
COMPILES = re.compile(r"^(tune|run|check)$|\.(yaml|json)$")


def needs(backend):
    is_there = backend in (*BACKENDS, "scripted")
    return unittest.skipUnless(is_there, f"KTUNE_TEST_BACKENDS leaves out {backend}")


class Case(unittest.TestCase):
    """Runs in a copy of cases/, in a folder with an awkward name."""

    # PoCL takes seconds over the first compile of each process, and little over the later ones.
    has_one_compiler = not ON_A_GPU

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="ktune-test-"))
        self.addCleanup(shutil.rmtree, self.scratch)
        self.dir = self.scratch / "kernel's café"
        shutil.copytree(Path(__file__).with_name("cases"), self.dir)
        self.env = os.environ | {
            "KTUNE_LOCK_DIR": str(self.scratch),
            "KTUNE_CACHE_DIR": str(CACHES / "ktune"),
            "POCL_CACHE_DIR": str(CACHES / "pocl"),
            # Otherwise PoCL compiles each kernel again at its first launch, for that block size.
            "POCL_WORK_GROUP_SPECIALIZATION": "0",
        }
        if os.environ.get("KTUNE_TEST_VULKAN_LAYER", "1") != "0":
            self.env["KTUNE_VULKAN_VALIDATE"] = str(self.scratch / "vulkan.log")
            self.addCleanup(self.assert_vulkan_is_clean)

    def assert_vulkan_is_clean(self):
        log = self.scratch / "vulkan.log"
        self.assertEqual(log.read_text() if log.exists() else "", "")

    def ktune(self, *words, code=0, timeout=240, **options):
        """Runs to the end. `code=None` accepts any exit code."""
        options = {"cwd": self.dir, "env": self.env} | options
        if self.has_one_compiler and words and COMPILES.search(str(words[0])):
            words = (words[0], "--jobs", 1, *words[1:])
        done = subprocess.run(
            [KTUNE, *map(str, words)],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            **options,
        )
        self.assertNotRegex(done.stderr + done.stdout, "runtime error:|LeakSanitizer")
        if code is not None:
            self.assertEqual(done.returncode, code, done.stderr[-2000:] + done.stdout[-2000:])
        return done

    def json(self, *words, **options):
        return json.loads(self.ktune(*words, "--json", **options).stdout)

    def start(self, *words, **options):
        process = subprocess.Popen(
            [KTUNE, *map(str, words)],
            cwd=self.dir,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.01)

    def write(self, name, text):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return name

    def edit(self, name, old, new):
        text = (self.dir / name).read_text(encoding="utf-8")
        self.assertIn(old, text)
        (self.dir / name).write_text(text.replace(old, new), encoding="utf-8")

    def shipped_spec(self, name):
        """Copies specs/NAME.yaml, for a test of its results that has no use for exact times."""
        text = (ROOT / f"specs/{name}.yaml").read_text()
        text = re.sub(r"(\.\./)+kernels/", "shipped/", text)
        # nvcc takes seconds over a yardstick; test_yardsticks.py has those of the shipped specs.
        text = re.sub(r"(?m)^(yardsticks|  cub|  cublas):.*\n", "", text)
        # Tests keep a CPU busy, so each would measure its limits again.
        if "cuda" not in BACKENDS:
            text = re.sub(r"(?m)^work:.*\n(  .*\n)*", "", text)
        if not (self.dir / "shipped").exists():
            (self.dir / "shipped").symlink_to(ROOT / "kernels")
        return self.write("shipped.yaml", text + "timing: {samples: 3}\n")

    def narrow(self, spec, values):
        """Writes the values that a test will --set into a shipped spec, to spare a CPU compiles.

        Where sizes are macros, each trial at another size is one. So is a baseline that --set
        excludes, which has the largest tiles.
        """
        if ON_A_GPU:
            return
        text = (self.dir / spec).read_text()
        for name, value in values.items():
            if name.isupper():
                text = re.sub(rf'(?m)^(  {name}: )"?\[.*', rf"\1[{value}]", text)
            elif isinstance(value, int):
                text = text.replace("\nconstraints:\n", f"\nconstraints:\n  - {name} == {value}\n")
        self.write(spec, text)

    def sql(self, query, db="ktune.db"):
        with contextlib.closing(sqlite3.connect(self.dir / db, timeout=20)) as connection:
            connection.isolation_level = None
            return connection.execute(query).fetchall()

    def searched(self, db="ktune.db"):
        """The configuration, status and message of each search row, in order."""
        query = (
            "SELECT config, status, message FROM measurements WHERE phase = 'search' ORDER BY id"
        )
        return [(json.loads(config), *rest) for config, *rest in self.sql(query, db)]

    def searched_so_far(self, db="ktune.db"):
        with contextlib.suppress(sqlite3.Error):
            if (self.dir / db).exists():
                return len(self.searched(db))
        return 0

    def statuses(self, db="ktune.db"):
        return [status for _, status, _ in self.searched(db)]

    def winner(self, db="ktune.db"):
        ((config,),) = self.sql("SELECT config FROM best", db)
        return json.loads(config)

    def need_pocl_devices(self, count):
        """Has PoCL show the CPU as so many devices, and gives their UUIDs."""
        self.env["POCL_DEVICES"] = " ".join(["pthread"] * count)
        (opencl,) = self.json("devices", "--backend", "opencl")
        uuids = [each["uuid"] for each in opencl["devices"] if each["name"][:3] in ("pth", "cpu")]
        if len(set(uuids)) != count or len(opencl["devices"]) != count:
            self.skipTest("the OpenCL devices are not just those of PoCL")
        return uuids

    def workers(self):
        """The process state of each worker that this test's runs have started, by process id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                name, fields = (folder / "stat").read_text().split("(", 1)[1].rsplit(")", 1)
                if (
                    name == "ktune-worker"
                    and bytes(self.scratch) in (folder / "environ").read_bytes()
                ):
                    found[int(folder.name)] = fields.split()[0]
        return found


class ScriptedCase(Case):
    """Runs knob.yaml and faults.yaml on the scripted back end: see src/device/scripted/script.h."""

    has_one_compiler = False

    def setUp(self):
        super().setUp()
        self.signals = self.scratch / "signals"
        self.signals.mkdir()
        self.env["KTUNE_SCRIPTED_FOLDER"] = str(self.signals)
        # A shared cache would keep a script's compiler from doing what it is told.
        self.env["KTUNE_CACHE_DIR"] = str(self.scratch / "compiled")
        for name in "knob", "faults":
            self.edit(f"{name}.yaml", f"{{opencl: {name}.cl, cuda: {name}.cu}}", f"{name}.script")

    def add_to_script(self, *statements, name="knob.script"):
        self.write(name, "\n".join([(self.dir / name).read_text(), *statements, ""]))

    def touch(self, name):
        """Makes a file that scripts see."""
        (self.signals / name).touch()

    def hold_midway(self):
        """After a few configurations, each worker's launches of knob.yaml wait for release()."""
        self.add_to_script("if launches >= 40: await 'released'")
        self.edit("knob.yaml", "validators:", "timing: {timeout: 2m}\nvalidators:")

    def hold_one_compile(self):
        """Gives knob.yaml 64 programs. The worst touches "compiling", and waits for release()."""
        self.edit("knob.yaml", "{values: [4, 1, 2], define: false}", "range(1, 65)")
        self.edit("knob.yaml", "validators:", "timing: {compile_timeout: 1m}\nvalidators:")
        self.add_to_script(
            "compiler if KNOB == 64: touch 'compiling'", "compiler if KNOB == 64: await 'released'"
        )

    def release(self):
        self.touch("released")

    def involve_two_devices(self):
        """No device gets past the baseline, KNOB=1, until devices 0 and 1 both have another job."""
        for statement in "touch 'busy-' + str(device)", "await 'busy-0'", "await 'busy-1'":
            self.add_to_script(f"if turns > 5000: {statement}")

    def need_scripted_devices(self, names):
        """Gives their UUIDs."""
        self.env["KTUNE_SCRIPTED_DEVICES"] = names
        (listed,) = self.json("devices", "--backend", "scripted")
        return [each["uuid"] for each in listed["devices"]]
