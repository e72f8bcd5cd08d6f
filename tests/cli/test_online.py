"""Online launches, on PyOpenCL's queues and, where CUDA is tested, on CuPy's and PyTorch's."""

import importlib
import importlib.util
import json
import os
import time
import types

from embedding import EXAMPLES, LibraryCase, load_package, needs_modules
from portable import PortableCase, on
from support import BACKENDS

ktune, np = load_package()

MODULES = {"opencl": "pyopencl", "cuda": "cupy"}
everywhere = on(*[backend for backend in BACKENDS if backend in MODULES] or ["opencl"])

# Its time grows with `turns`. Each call adds `step`, so `y` counts the calls that were right.
ADD = """
    int i = THREAD(x);
    uint state = i;
    for (int t = 0; t < turns; t++)
        state = state * state + 12345u;
    if (fault == 2)
        y[i + 64] = 1;
    if (fault == 3)
        *(GLOBAL volatile int *)(8 + 4 * (ulong)i) = 1;
    y[i] += step + (fault == 1) + (fault == 4 && y[i] > 60000 ? 1 : 0) + (int)(state & zero);
    """

COUNTER = """
    name: counter
    problem: {n: 64}
    parameters:
      WORK: {values: [16, 8, 1], define: false}
      FAULT: {values: [0], define: false}
    arguments:
      y: {type: int, size: n, fill: 7}
      step: {type: int, value: 1}
      turns: {type: int, value: WORK * 4000}
      fault: {type: int, value: FAULT}
      zero: {type: uint, value: 0}
    kernels:
      add: {source: add.any, block: 32, threads: n}
    validators: [{argument: y, expression: "y[i] + step"}]
    search: {searcher: exhaustive}
    timing: {samples: 3}
    """

STEPS = """
    name: steps
    problem: {n: 64}
    parameters: {BLOCK: {values: [16, 32], define: false}}
    arguments:
      u: {type: int, size: n, fill: i}
      next: {type: int, size: n}
      spare: {type: int, size: n}
      ones: {type: int, size: n + BLOCK, fill: 1}
      left: {type: int, value: 3}
    kernels:
      sum: {source: sum.any, block: BLOCK, threads: n, arguments: [next, u, ones]}
    timing: {samples: 2}
    """

# Compilers give way to the application, so one that never pauses starves them on a busy CPU.
PAUSE = 0.005
WITH_PAUSES = f"""
import runpy, sys, time, ktune
launch = ktune.Online.launch
ktune.Online.launch = lambda self: (time.sleep({4 * PAUSE}), launch(self))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@needs_modules("numpy")
class Online(LibraryCase, PortableCase):
    def open(self, text=COUNTER, **options):
        if not importlib.util.find_spec(MODULES[self.backend]):
            self.skipTest(f"needs the Python module {MODULES[self.backend]}")
        self.module = importlib.import_module(MODULES[self.backend])
        if not hasattr(self, "queue"):
            self.queue = self.make_queue()
            space = "__global" * (self.backend == "opencl")
            signature = "int *y, int step, int turns, int fault, uint zero"
            self.kernel("add", signature, ADD, before=f"#define GLOBAL {space}")
            body = "int i = THREAD(x); next[i] = u[i] + ones[i]; ones[i] = 2;"
            self.kernel("sum", "int *next, int *u, int *ones", body)
        options = {"overhead": "100%"} | options
        with ktune.Tuner(self.spec(text)[0], **options) as tuner:
            online = tuner.online(self.queue)
        self.addCleanup(online.close)
        return online

    def make_queue(self):
        if self.backend == "cuda":
            # Stream.use() would not do: CuPy forgets it whenever it enters a stream itself.
            stream = self.module.cuda.Stream(non_blocking=True).__enter__()
            self.addCleanup(stream.__exit__, None, None, None)
            return stream
        return self.module.CommandQueue(self.module.create_some_context(interactive=False))

    def array(self, values, dtype="int32"):
        values = np.asarray(values, dtype)
        if self.backend == "cuda":
            return self.module.asarray(values)
        return importlib.import_module("pyopencl.array").to_device(self.queue, values)

    def count(self, online, until):
        """Launches until the condition holds, and checks every call. Gives their number."""
        y, calls = self.array([0] * 64), 0
        online.bind(y=y)
        deadline = time.monotonic() + 120
        while not calls or not until():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            online.launch(step=2)
            calls += 1
            self.assertEqual(set(y.get()), {2 * calls})
            time.sleep(PAUSE)
        return calls

    def converge(self, online):
        return self.count(online, lambda: online.tuned)

    @everywhere
    def test_every_call_is_right_and_it_ends_on_the_best(self):
        online = self.open(set={"FAULT": [0, 1, 2, 3]}, jobs=1)
        self.assertEqual(online.best, {"WORK": 16, "FAULT": 0})
        self.converge(online)
        self.assertEqual(self.statuses(), ["ok", "wrong_result", "out_of_bounds", "crashed"] * 3)
        self.assertEqual(online.best, {"WORK": 1, "FAULT": 0})
        (best,) = self.json("best")
        self.assertEqual((best["config"], best["time_ms"]), (online.best, online.best.time_ms))
        self.assertEqual(self.workers(), {})
        calls = iter(range(20, -1, -1))
        self.assertEqual(self.count(online, lambda: not next(calls)), 21)

    @everywhere
    def test_complex_numbers_and_null_pointers_are_bound_and_images_refused(self):
        body = "int i = THREAD(x); z[i].x += bias ? bias[i] : shift.x; z[i].y += shift.y;"
        self.kernel("move", "float2 *z, float *bias, float2 shift", body)
        spec = """
            arguments:
              z: {type: complex64, size: 4, fill: 1j}
              bias: {type: float, size: 0, fill: random}
              shift: {type: complex64, value: 1}
            kernels: {move: {source: move.any, block: 4, threads: 4}}
            validators: [{argument: z, expression: "z[i] + shift"}]
            """
        online, z = self.open(spec), self.array([1j, 2, 3, 4], "complex64")
        online.launch(z=z, shift=2 - 3j)
        online.launch(bias=None)
        self.assertEqual(list(z.get()), [4 - 5j, 6 - 6j, 7 - 6j, 8 - 6j])
        with self.assertRaisesRegex(ktune.InputError, "holds complex128, .* says complex64"):
            online.bind(z=self.array([0] * 4, "complex128"))
        with self.assertRaisesRegex(ktune.InputError, "cannot take images .* 'bias'"):
            self.open(spec.replace("size: 0", "image: 4"))

    @everywhere
    def test_one_that_fails_a_trial_is_never_run_by_the_application(self):
        spec = COUNTER.replace("fill: 7", "fill: random")
        self.converge(self.open(spec, set={"FAULT": [0, 4], "WORK": 1}))
        self.assertEqual(self.statuses(), ["ok", "wrong_result"])
        self.assertIn("in the trial 'large-integers'", self.searched()[1][2])

    @everywhere
    def test_a_faulty_baseline_never_touches_the_data(self):
        self.converge(self.open(set={"FAULT": [1, 0], "WORK": 1}))
        self.assertEqual(self.statuses(), ["wrong_result", "ok"])

    @everywhere
    def test_opening_fails_if_nothing_passes(self):
        with self.assertRaisesRegex(ktune.NonePassed, "no configuration has passed"):
            self.open(set={"FAULT": 1})
        with self.assertRaisesRegex(ktune.NonePassed, "baseline fails: wrong_result"):
            self.open(set={"FAULT": [1, 0], "n": 128}, overhead=0)
        self.assertEqual(self.workers(), {})

    @everywhere
    def test_the_next_start_goes_on_and_the_one_after_begins_tuned(self):
        with self.open() as online:
            self.count(online, lambda: self.searched_so_far() >= 2)
        measured = self.searched()
        self.assertEqual(self.workers(), {})
        with self.open() as online:
            self.assertEqual(online.best, self.winner())
            self.converge(online)
        self.assertEqual(self.searched()[: len(measured)], measured)
        self.assertEqual(len(self.searched()), 3)
        before = (self.dir / "ktune.db").read_bytes()
        with self.open() as online:
            self.assertTrue(online.tuned)
            self.assertEqual((self.converge(online), online.best["WORK"]), (1, 1))
        self.assertEqual((self.dir / "ktune.db").read_bytes(), before)
        self.converge(self.open(fresh=True))
        self.assertEqual(len(self.searched()), 6)

    @everywhere
    def test_it_starts_from_the_variant_that_a_dispatch_picks(self):
        self.open(overhead=0).close()
        spec = COUNTER.replace("{n: 64}", "{n: [32, 128]}\n    constraints: [n % 32 == 0]")
        self.ktune(*self.spec(spec), "--variants", 1, "--set", "WORK=16,8")
        for n in 64, 128:
            self.assertEqual(self.open(spec, set={"n": n}, overhead=0).best["WORK"], 8)
        online = self.open(spec, set={"n": 64})
        self.converge(online)
        self.assertEqual(online.best["WORK"], 1)
        self.assertEqual(self.json("pick", "counter", "--set", "n=64")["config"]["WORK"], 8)

    @everywhere
    def test_offline_tuning_counts_until_the_kernel_changes(self):
        self.open(overhead=0).close()
        self.assertFalse((self.dir / "ktune.db").exists())
        spec = COUNTER + "objective: {minimize: WORK}\n"  # so that the order owes nothing to noise
        self.ktune(*self.spec(spec))
        online = self.open(spec)
        self.assertEqual((online.tuned, online.best["WORK"]), (True, 1))
        narrowed = self.open(spec, set={"WORK": [16, 8]}, overhead=0)
        self.assertEqual(narrowed.best["WORK"], 8)
        source = "add.cu" if self.backend == "cuda" else "add.cl"
        self.edit(source, "(fault == 1)", "(turns == 4000)")
        self.converge(self.open(spec))
        self.assertEqual(
            [(config["WORK"], status) for config, status, _ in self.searched()[3:]],
            [(1, "wrong_result"), (16, "ok"), (8, "ok")],
        )

    @everywhere
    def test_another_problems_winner_is_tried_first(self):
        spec = COUNTER + "constraints: [n % 32 == 0]\n"
        self.open(spec, overhead=0).close()
        self.ktune(*self.spec(spec), "--set", "n=128")
        self.assertEqual(self.open(spec, overhead=0).best["WORK"], 1)
        self.assertEqual(self.open(spec).best["WORK"], 1)

    @everywhere
    def test_a_stored_leader_that_fails_validation_runs_no_more(self):
        def expect(number):
            np.save("answer.npy", np.full(64, number, "int32"))

        copier = self.write("copy.sh", 'cp answer.npy "$1/y.npy"')
        text = COUNTER.replace('expression: "y[i] + step"', f"command: sh {copier}")
        expect(8)
        with self.open(text) as online:
            self.count(online, self.searched_so_far)
        expect(9)
        with self.assertRaises(ktune.NonePassed):
            self.open(text)
        # Stands for a failure that nothing foretells: the old pass is filed under the new output.
        ((key, reference),) = self.sql(
            "SELECT hex(key), hex(reference) FROM kt_revision WHERE id = 2"
        )
        self.sql("DELETE FROM kt_revision WHERE id = 2")
        self.sql(f"UPDATE kt_revision SET key = x'{key}', reference = x'{reference}'")
        online = self.open(text)
        with self.assertRaises(ktune.NonePassed):
            self.count(online, lambda: False)
        with self.assertRaises(ktune.NonePassed):
            online.launch()

    @everywhere
    def test_a_budget_that_is_spent_holds_the_search_back(self):
        online = self.open(overhead="0.0000001%")
        calls = iter(range(200, -1, -1))
        self.count(online, lambda: not next(calls))
        self.assertEqual((online.tuned, self.searched()), (False, []))
        self.assertGreater(online.best.document["overhead_seconds"], 0)

    def run_steps(self, steps, added):
        validator = f'validators: [{{argument: u, expression: "u[i] + {added}"}}]'
        online = self.open(f"{STEPS}steps: {steps}\n    {validator}\n")
        arrays = self.array(range(64)), self.array([0] * 64)
        online.bind(u=arrays[0], next=arrays[1])
        calls = tuned_calls = 0
        while tuned_calls < 4:
            tuned_calls += online.tuned
            online.launch()
            calls += 1
            self.assertEqual(list(online["u"].get()), [k + added * calls for k in range(64)])
            self.assertEqual({id(online["u"]), id(online["next"])}, set(map(id, arrays)))
            time.sleep(PAUSE)
        self.assertEqual(self.statuses(), ["ok", "ok"])

    @everywhere
    def test_swaps_move_the_names_and_private_buffers_start_afresh(self):
        self.run_steps("[{for: k, in: range(3), do: [{launch: sum}, {swap: [u, next]}]}]", 5)

    @everywhere
    def test_steps_may_use_scratch_queues_and_fills(self):
        self.run_steps(
            "[{fill: {spare: i}}, {launch: sum, queue: 1, arguments: [spare, u, ones]},"
            " {wait: all}, {launch: sum, queue: 2, arguments: [u, spare, ones]}]",
            3,
        )

    @everywhere
    def test_steps_may_read_back(self):
        self.run_steps(
            '[{launch: sum}, {read: {left: "next[0] - u[0]"}},'
            " {if: left == 1, then: [{swap: [u, next]}]}]",
            1,
        )

    @everywhere
    def test_bindings_are_checked_and_a_refusal_changes_nothing(self):
        online = self.open(overhead=0)
        with self.assertRaisesRegex(ktune.InputError, "the buffer 'y' is not bound"):
            online.launch()
        for arguments, cause in [
            ({"z": 1}, "no buffer or scalar 'z'; it has y, step"),
            ({"y": np.zeros(64, "int32")}, "a ndarray is not .* on the device"),
            ({"y": self.array([0] * 63)}, "it has 252 bytes, and the spec needs 256"),
            ({"y": self.array([0] * 128)}, "it has 512 bytes, and the spec uses only 256"),
            ({"y": self.array([0] * 64, "float32")}, "it holds float32, and the spec says int32"),
            ({"y": self.array([0] * 128)[::2]}, "not contiguous"),
            ({"turns": 5}, "cannot change 'turns'"),
            ({"step": 1.5}, "1.5 does not fit in int32"),
            ({"step": 2**31}, "does not fit in int32"),
            ({"step": "one"}, "not a number"),
            ({"step": b"\1"}, "has 4 bytes, not 1"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ktune.InputError, cause):
                online.bind(**arguments)
        y = self.array([0] * 64)
        online.launch(y=y)
        self.assertEqual(set(y.get()), {1})

    @everywhere
    def test_swapped_buffers_are_bound_together_and_apart(self):
        steps = "steps: [{launch: sum}, {swap: [u, next]}]\n    validators: []\n"
        online = self.open(STEPS + steps, overhead=0)
        u = self.array([0] * 64)
        for arguments, cause in [
            ({"ones": u}, "depends on a parameter"),
            ({"left": 1, "u": u}, "'next' is not bound, but is swapped with 'u'"),
            ({"next": u}, "cannot share its memory"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ktune.InputError, cause):
                online.launch(**arguments)
        online.launch(next=self.array([0] * 64))
        with self.assertRaisesRegex(ktune.InputError, "not bound at the first launch"):
            online.bind(spare=u)

    @everywhere
    def test_a_scalar_that_shapes_the_launch_is_fixed(self):
        for old, new in [
            ("threads: n}", "threads: n * step}"),
            ("threads: n}", "threads: n, defines: {STEP: step}}"),
            ("value: 0}", "value: step - 1}"),
            ("search:", "constraints: [WORK % step == 0]\n    search:"),
            ("search:", "steps: [{set: {step: 1}}, {launch: add}]\n    search:"),
            ("step: {type: int, value: 1}", "step: {type: int}"),
        ]:
            text = COUNTER.replace(old, new)
            text = text.replace("{n: 64}", "{n: 64, step: 1}") if "{type: int}" in new else text
            with (
                self.subTest(new),
                self.assertRaisesRegex(ktune.InputError, "cannot change 'step'"),
            ):
                self.open(text, overhead=0).bind(step=2)

    @everywhere
    def test_specs_that_cannot_run_online_are_refused(self):
        for old, new, cause in [
            ("size: n,", "size: n * WORK,", r"yaml:7:\d+: 'y' depends on the parameter WORK"),
            ("search:", "observe: energy\n    search:", "`observe` is for tuning offline only"),
            ("{n: 64}", "{n: [64, 128]}", "it has 2 problems"),
        ]:
            with self.subTest(new), self.assertRaisesRegex(ktune.InputError, cause):
                self.open(COUNTER.replace(old, new))
        self.assertEqual((self.workers(), self.searched_so_far()), ({}, 0))

    @on("opencl")
    def test_launches_follow_the_queue_that_a_function_gives(self):
        self.open(overhead=0)
        queues = [self.queue, self.module.CommandQueue(self.queue.context)]
        y = self.array([0] * 64)
        self.queue = lambda: queues[0]
        online = self.open(overhead=0)
        online.launch(y=y)
        queues[0].finish()
        blocked = queues.pop(0)
        gate = self.module.UserEvent(blocked.context)
        self.addCleanup(gate.set_status, self.module.command_execution_status.COMPLETE)
        self.module.enqueue_barrier(blocked, [gate])
        online.launch()
        self.assertEqual(set(y.get(queues[0])), {2})
        with self.assertRaisesRegex(ktune.InputError, "not a queue of the same context"):
            online.use(self.make_queue())

    @on("cuda")
    def test_a_graph_that_is_captured_during_the_search_outlives_it(self):
        online = self.open()
        y = self.array([0] * 64)
        online.launch(y=y)
        self.queue.begin_capture()
        online.launch()
        online.launch()
        graph = self.queue.end_capture()
        self.assertEqual(set(y.get()), {1})
        self.converge(online)
        self.assertEqual(online.best["WORK"], 1)
        graph.launch(self.queue)
        self.assertEqual(set(y.get()), {3})

    @on("cuda")
    @needs_modules("torch")
    def test_launches_follow_pytorchs_streams_and_graphs(self):
        torch = importlib.import_module("torch")
        self.open(overhead=0)
        y = torch.zeros(64, dtype=torch.int32, device="cuda")
        self.queue = torch.cuda.current_stream
        online = self.open()
        online.bind(y=y)
        streams, calls = [torch.cuda.default_stream(), torch.cuda.Stream()], 0
        while not calls or not online.tuned:
            with torch.cuda.stream(streams[calls % 2]):
                y.fill_(calls)
                online.launch()
                calls += 1
                self.assertEqual(y.tolist(), [calls] * 64)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            online.launch()
            y.mul_(2)
        y.zero_()
        graph.replay()
        graph.replay()
        self.assertEqual(y.tolist(), [6] * 64)

    @on("cuda")
    def test_cuda_memory_that_will_not_do_is_refused(self):
        online = self.open(overhead=0)
        host = np.zeros(64, "int32")
        impostor = types.SimpleNamespace(__cuda_array_interface__=host.__array_interface__)
        for y, cause in [
            (self.array([0] * 65)[1:], "not a multiple of 32"),
            (impostor, "not memory that this CUDA device can reach"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ktune.InputError, cause):
                online.bind(y=y)
        self.assertEqual(self.count(online, lambda: True), 1)

    @on("opencl")
    def test_a_queue_or_a_buffer_that_will_not_do_is_refused(self):
        online = self.open(overhead=0)
        context = self.queue.context
        self.queue = self.make_queue()
        with self.assertRaisesRegex(ktune.InputError, "not a buffer of the queue's context"):
            online.bind(y=self.array([0] * 64))
        unordered = self.module.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.queue = self.module.CommandQueue(context, properties=unordered)
        with self.assertRaisesRegex(ktune.InputError, "in order"):
            self.open()
        self.queue = "a queue"
        with self.assertRaisesRegex(ktune.InputError, "a str is not a CUDA stream"):
            self.open()

    @everywhere
    def test_calls_go_on_when_the_search_fails(self):
        searcher = self.write("searcher.sh", "while [ ! -e fail ]; do sleep 0.05; done; exit 7")
        command = json.dumps({"command": ["sh", searcher]})
        online = self.open(COUNTER.replace("exhaustive", command))
        self.write("fail", "")
        with self.assertRaisesRegex(ktune.Error, "status 7"):
            self.converge(online)
        self.assertEqual(self.count(online, lambda: True), 1)

    @on("opencl")
    def test_a_forked_child_leaves_the_search_alone(self):
        online = self.open()
        if not (child := os.fork()):
            online.close()
            os._exit(0)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.converge(online)
        self.assertEqual(self.statuses(), ["ok"] * 3)

    @everywhere
    def test_the_stencil_example(self):
        spec = self.shipped_spec("stencil/in_plane")
        if self.backend == "opencl":  # A CPU compiles a thread's smallest tile far sooner.
            self.edit(spec, "ITEMS_X: [1, 2]", "ITEMS_X: [1]")
            self.edit(spec, "ITEMS_Y: [4, 2, 1, 8]", "ITEMS_Y: [1]")
            self.edit(spec, "VECTOR: [4, 2, 1]", "VECTOR: [1]")
        fixed = {"THREADS_X": 32, "THREADS_Y": 4, "ZIGZAG": "false", "HALO": "SEPARATE, FULL"}
        self.narrow(spec, fixed | {"nx": 16, "nz": 16})
        for module in ["pyopencl"] if self.backend == "opencl" else ["cupy", "torch"]:
            with self.subTest(module):
                if not importlib.util.find_spec(module):
                    self.skipTest(f"needs the Python module {module}")
                words = [EXAMPLES / "online_stencil.py", spec, module, "16", "--evaluations", "2"]
                self.assertIn("all right", self.python("-c", WITH_PAUSES, *words))
                self.assertEqual(self.statuses(), ["ok", "ok"])
