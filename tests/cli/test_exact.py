"""The header, JSON, `pick` and the library give just what was compiled and launched.

The specs are generated from fixed seeds.
"""

import json
import random
import re
import shlex
import subprocess

from embedding import LibraryCase, load_package, needs_modules
from support import needs

ktune, np = load_package()

WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
SEED = 6364136223846793005
MATCHES = ["none", "same_vendor", "same_arch", "nearest_problem", "exact"]

# Prints what the header gives for each problem on the command line, as a line of JSON.
PICKER = r"""
    #include <stdlib.h>
    #include "tuned.h"

    static void extents(const char *name, const unsigned long long *x)
    {
        printf("\"%s\": [%llu, %llu, %llu], ", name, x[0], x[1], x[2]);
    }

    static void text(const char *name, const char *at)
    {
        for (printf("\"%s\": \"", name); *at; at++)
            printf("\\u%04x", *at);
        printf("\", ");
    }

    int main(int argc, char **argv)
    {
        static made_choice choice;
        for (int at = 1; at + 2 < argc; at += 3) {
            size_t count;
            made_problem problem = {atoll(argv[at]), atof(argv[at + 1]), atoll(argv[at + 2])};
            int match = made_pick(&made_winners(&count)->device, &problem, &choice);
            printf("[%d", match);
            for (const ktune_launch *l = choice.launches;
                 l < choice.launches + choice.launch_count; l++) {
                printf(", {");
                text("kernel", l->kernel), text("entry", l->entry), text("arch", l->arch);
                text("options", l->options), text("defines", l->defines);
                extents("block", l->block), extents("grid", l->grid);
                extents("threads", l->threads), extents("cluster", l->cluster);
                printf("\"shared_memory\": %llu, \"cooperative\": %d, \"subgroup_size\": %u, "
                       "\"specialization\": {",
                       l->shared_memory, l->cooperative, l->subgroup_size);
                for (unsigned k = 0; k < l->specialization_count; k++)
                    printf("%s\"%u\": %.17g", k ? ", " : "", l->specialization[k].id,
                           l->specialization[k].real);
                printf("}}");
            }
            printf("]\n");
        }
        return 0;
    }
"""

# Writes its launch's geometry, and then the text of each macro, into `seen`.
OPENCL = """
    #define QUOTE(x) #x
    #define TEXT(x) QUOTE(x) "\\n"
    __constant char MACROS[] = {macros};
    __kernel void made(__global int *seen, __local float *room, int n, float sigma, float third)
    {{
        if (get_global_id(0) || get_global_id(1))
            return;
        for (int k = 0; k < 3; k++)
            seen[k] = get_local_size(k), seen[3 + k] = get_num_groups(k);
        for (int k = 0; k < sizeof MACROS; k++)
            seen[6 + k] = MACROS[k];
    }}
"""

VULKAN = """
    #version 450
    layout(constant_id = 3) const int ITEMS = 0;
    layout(constant_id = 5) const float SCALE = 0;
    layout(local_size_x_id = 7, local_size_y_id = 8) in;
    layout(binding = 0) buffer Seen { float seen[]; };
    void main()
    {
        if (gl_GlobalInvocationID == uvec3(0)) {
            seen[0] = ITEMS, seen[1] = SCALE, seen[2] = gl_WorkGroupSize.x;
            seen[3] = gl_WorkGroupSize.y, seen[4] = gl_NumWorkGroups.x;
        }
    }
"""

LEAVES = [
    "n",
    "n",
    "sigma",
    "seed",
    "A",
    "B",
    "half",
    "third",
    "2",
    "3",
    "7",
    "2.0",
    "0.1",
    "1e3",
    "-5",
]
FORMS = [
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "//", "%", "<", "==")),
    *(f"{name}({{}}, {{}})" for name in ("min", "max", "ceil_div", "round_up")),
    *(f"{name}({{}})" for name in ("abs", "fabs", "float", "int", "floor", "ceil", "-")),
    "({} if {} > 40 else {})",
    "(int({}) >> 3)",
    "((n << 5) ^ ~int({}))",
    "({}) ** 2",
    "({} in range(1, n, 2))",
]
SIZES = [
    (1, 2.0, 0),
    (63, 0.1, -SEED),
    (97, -3.0, SEED + 1),
    (4096, 1e-7, 2**53 + 1),
    (1000, 1e22, 7),
]


def formula(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    form = rng.choice(FORMS)
    return form.format(*(formula(rng, rng.randrange(depth)) for _ in range(form.count("{}"))))


def make_spec(rng, macros):
    kernel = {
        "source": "made.cl",
        "defines": {f"M{k}": each for k, each in enumerate(macros)} | {"WORDS": "'a b'"},
        "options": "-DFROM_OPTION=$A -cl-mad-enable",
        "block": rng.choice(["A", "min(n, 2 * A)", ["A", 2]]),
        rng.choice(["threads", "grid"]): rng.choice(["n / A", "ceil_div(n, 3)", ["half", 3]]),
    }
    return {
        "name": "made",
        "problem": {"n": 64, "sigma": "2.0", "seed": SEED},
        "parameters": {"A": [rng.choice([2, 4])], "B": [rng.choice(["2.0", "0.5", "true", "3"])]},
        "derived": {"half": "n / 2"},
        "arguments": {
            "seen": {"type": "int", "size": 1024},
            "room": {"type": "float", "local": rng.choice([8, ["min(n, 100)", "A"]])},
            "n": {"type": "int"},
            "sigma": {"type": "float"},
            "third": {"type": "float", "value": "n / 3"},
        },
        "kernels": {"made": kernel},
        "validators": [],
        "timing": {"samples": 1},
    }


def sets(problem):
    n, sigma, seed = problem
    return {"n": str(n), "sigma": f"float({sigma!r})", "seed": str(seed)}


@needs_modules("numpy")
class Exact(LibraryCase):
    def from_header(self, problems, compiler=("cc", "-std=c99", "-O2")):
        """For each problem, the match and the launches, in the form of the JSON."""
        self.ktune("export", "-o", "tuned.h")
        self.write("pick.c", PICKER)
        subprocess.run([*compiler, *WARNINGS, "pick.c", "-o", "pick"], cwd=self.dir, check=True)
        words = [repr(value) for problem in problems for value in problem]
        for line in subprocess.check_output(["./pick", *words], text=True).splitlines():
            match, *launches = json.loads(line)
            for launch in launches:
                launch["options"] = shlex.split(launch["options"])
                launch["defines"] = dict(re.findall(r"#define (\w+) (.*)\n", launch["defines"]))
                launch |= {
                    key: None for key in ("block", "grid", "threads") if launch[key] == [0] * 3
                }
            yield MATCHES[match], launches

    def from_library(self, tuner, problem):
        tuner.set(**sets(problem))
        try:
            found = tuner.lookup()
        except ktune.InputError:
            return "none", []
        return MATCHES[found.match], found.document["launches"] if found.match else []

    def assert_all_agree(self, problems, backend="opencl", **options):
        """The first problem is the tuned one. Gives the launches of each."""
        tuner = self.tuner("made.yaml", backend=backend)
        answers = list(self.from_header(problems, **options))
        (exported,) = json.loads(self.ktune("export", "--format", "json").stdout)
        self.assertEqual(answers[0], ("exact", exported["launches"]))
        for problem, answer in zip(problems, answers, strict=True):
            with self.subTest(problem):
                self.assertEqual(self.from_library(tuner, problem), answer)
        for problem, (match, launches) in list(zip(problems, answers, strict=True))[:3]:
            words = ["pick", "made.yaml", "--device", exported["device"], *self.options(problem)]
            done = self.ktune(*words, "--json", code=None)
            picked = json.loads(done.stdout or '{"match": "none", "launches": []}')
            self.assertEqual((picked["match"], picked["launches"]), (match, launches))
        return [launches for _, launches in answers]

    def options(self, problem):
        return [f"--set={name}={value}" for name, value in sets(problem).items()]

    def seen_by_kernel(self, problem):
        self.ktune("run", "made.yaml", *self.options(problem), "--save", "saved")
        return np.load("saved/seen.npy").tolist()

    def tell(self, spec):
        """Stores a winner without running it. False if the spec's own problem makes no sense."""
        self.write("made.yaml", json.dumps(spec))
        (self.dir / "ktune.db").unlink(missing_ok=True)
        try:
            with ktune.Tuner("made.yaml", backend="opencl") as tuner:
                while config := tuner.ask():
                    tuner.tell(config, 1)
        except ktune.InputError:
            return False
        return True

    def generate(self, rng, count, problems):
        """A spec whose macros all have a value at these problems."""
        self.write("made.cl", "")
        spec, macros = make_spec(rng, []), []
        bare = {key: spec[key] for key in spec.keys() - {"kernels", "validators"}}
        candidates = {f"M{k}": formula(rng, 3) for k in range(3 * count)}
        self.write("bare.yaml", json.dumps(bare | {"derived": bare["derived"] | candidates}))
        tuner = self.tuner("bare.yaml")
        for problem in problems:
            tuner.set(**sets(problem))
            candidates = {
                name: candidates[name] for name in tuner.lookup().derived if name in candidates
            }
        macros = list(candidates.values())[:count]
        self.assertEqual(len(macros), count)
        spec["kernels"]["made"]["defines"] |= {f"M{k}": each for k, each in enumerate(macros)}
        return spec

    @needs("opencl")
    def test_they_equal_what_the_kernel_saw(self):
        problems = [(64, 2.0, SEED), *SIZES[1:3]]
        for seed in range(2):
            spec = self.generate(random.Random(seed), 12, problems)
            spec["kernels"]["made"]["defines"] |= {
                "SIGMA": "(sigma)",
                "SEED": "(seed)",
                "THIRD": "(third)",
            }
            names = ["A", "B", *spec["kernels"]["made"]["defines"]]
            self.write(
                "made.cl",
                OPENCL.format(macros=" ".join(f"TEXT({name})" for name in [*names, "FROM_OPTION"])),
            )
            self.write("made.yaml", json.dumps(spec))
            self.ktune("made.yaml")
            compiler = ("c++", "-x", "c++", "-std=c++11") if seed else ("cc", "-std=c99")
            for problem, (launch,) in zip(
                problems, self.assert_all_agree(problems, compiler=compiler), strict=True
            ):
                seen = self.seen_by_kernel(problem)
                *macros, from_option = bytes(seen[6 : seen.index(0)]).decode().splitlines()
                self.assertEqual(launch["block"] + launch["grid"], seen[:6])
                self.assertEqual(launch["defines"], dict(zip(names, macros, strict=True)))
                self.assertEqual(
                    launch["options"], [f"-DFROM_OPTION={from_option}", "-cl-mad-enable"]
                )
            flags = shlex.split(self.ktune("export", "--format", "defines").stdout)
            self.assertEqual(
                {f"-DSEED={SEED}", "-DSIGMA=2.0", "-DWORDS=a b", f"-DFROM_OPTION={from_option}"}
                - set(flags),
                set(),
            )

    @needs("opencl")
    def test_they_agree_on_many_formulas_and_on_where_those_fail(self):
        problems = [(64, 2.0, SEED), *SIZES, (0, 1.5, 1), (2**31, 1.5, 1)]
        for seed, count, sound_at in (
            (10, 150, problems[:6]),
            (11, 150, problems[:6]),
            (12, 8, problems[:1]),
        ):
            with self.subTest(seed=seed):
                self.assertTrue(self.tell(self.generate(random.Random(seed), count, sound_at)))
                # One large header is enough to show what the optimiser does with it.
                compiler = "cc", "-std=c99", "-O0" if seed == 11 else "-O2"
                launches = self.assert_all_agree(problems, compiler=compiler)
                self.assertTrue(all(launches[: len(sound_at)]))
                self.assertEqual(launches[-1], [])

    @needs("opencl")
    def test_only_the_branch_that_is_taken_is_launched_and_auto_leaves_the_block_open(self):
        self.write("made.cl", "")
        spec = make_spec(random.Random(0), ["n"])
        spec["kernels"]["made"] = {"source": "made.cl", "threads": "n", "options": "'-DWORDS=a b'"}
        spec["steps"] = [
            {
                "if": "A > 100",
                "then": [{"launch": "made", "threads": 1}],
                "else": [{"launch": "made"}],
            }
        ]
        self.assertTrue(self.tell(spec))
        _, (launch,) = self.assert_all_agree([(64, 2.0, SEED), (100, 2.0, 1)])
        self.assertEqual(
            (launch["block"], launch["threads"], launch["options"]),
            (None, [100, 1, 1], ["-DWORDS=a b"]),
        )

    @needs("opencl")
    def test_an_option_that_follows_the_problem_is_not_handed_out_for_another(self):
        self.write("made.cl", "")
        spec = make_spec(random.Random(0), [])
        spec["kernels"]["made"]["options"] = "-DN=$A"
        spec["parameters"]["A"] = ["n // 16"]
        self.assertTrue(self.tell(spec))
        self.assertEqual(
            [
                bool(each)
                for each in self.assert_all_agree([(64, 2.0, SEED), (65, 2.0, 1), (128, 2.0, 1)])
            ],
            [True, True, False],
        )

    @needs("vulkan")
    def test_a_shader_gets_its_constants_its_subgroup_size_and_its_entry(self):
        self.write("made.comp", VULKAN)
        (device, *_) = self.json("devices", "--backend", "vulkan")[0]["devices"]
        spec = make_spec(random.Random(0), [])
        spec["arguments"] = {"seen": {"type": "float", "size": 5}}
        spec["kernels"]["made"] = {
            "source": "made.comp",
            "block": [device["subgroup_size"], "A"],
            "grid": "n / 8",
            "specialization": {3: "n // A", 5: "sigma / 4"},
        }
        self.write("made.yaml", json.dumps(spec))
        self.ktune("made.yaml")
        problems = [(64, 2.0, SEED), (100, 3.0, 1)]
        for problem, (launch,) in zip(
            problems, self.assert_all_agree(problems, "vulkan"), strict=True
        ):
            *constants, groups = self.seen_by_kernel(problem)
            self.assertEqual(launch["specialization"], dict(zip("3578", constants, strict=True)))
            self.assertEqual((launch["entry"], launch["grid"][0]), ("main", groups))

        spec["kernels"]["made"]["subgroup_size"] = "device.subgroup_size"
        self.write("made.yaml", json.dumps(spec))
        if self.ktune("made.yaml", code=None).returncode:
            self.skipTest("the Vulkan device cannot be told a subgroup size")
        sizes = [launch["subgroup_size"] for (launch,) in self.assert_all_agree(problems, "vulkan")]
        self.assertEqual(sizes, [device["subgroup_size"]] * 2)
