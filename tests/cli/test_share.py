"""The JSON Schema and the completions in share/ agree with the program."""

import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from support import KTUNE, ROOT, Case

SCHEMA = json.loads((ROOT / "share/ktune-spec.schema.json").read_text())
COMPLETIONS = ROOT / "share/completions"
MAPS = {
    each["title"]: each for each in (SCHEMA, *SCHEMA["definitions"].values()) if "title" in each
}

# A spec with each kind of map that has fixed keys, under the name that errors give it.
EXAMPLES = {
    "a range": {"from": 1, "to": 2},
    "a parameter": {"values": [1]},
    "a type": {"struct": {"a": "int"}},
    "a fill": {"values": [1]},
    "a tensor map": {"of": "x", "shape": 1, "box": 1},
    "a sampler": {},
    "a scalar in place": {"type": "int", "value": 1},
    "a copy": {"from": "x", "to": "y"},
    "a C reference": {"source": "a.c", "function": "f"},
    "an objective": {"minimize": "time_ms"},
    "a searcher": {"command": "search"},
    "'timing'": {},
}


def example(title=None, **added):
    """That spec, with keys added to the map of one title."""

    def part(own, **keys):
        return EXAMPLES.get(own, {}) | keys | (added if own == title else {})

    return part(
        "a spec",
        problem={"n": part("a range")},
        parameters={"P": part("a parameter")},
        arguments={
            "x": part("an argument", type=part("a type"), size=1, fill=part("a fill")),
            "y": {"type": "int", "size": 1},
            "m": {"tensor_map": part("a tensor map")},
            "s": {"sampler": part("a sampler")},
        },
        kernels={
            "k": part("a kernel", source="k.cu", grid=1, arguments=[part("a scalar in place")])
        },
        steps=[part("a step", copy=part("a copy"))],
        validators=[part("a validator", argument="y", c=part("a C reference"))],
        objective=part("an objective"),
        search=part("'search'", searcher=part("a searcher")),
        dispatch=part("'dispatch'"),
        work=part("'work'"),
        timing=part("'timing'"),
    )


def read_yaml(path):
    """Unlike ktune, YAML splits `{size: min(a, b)}` and stops at `{fill: x[i]}`: hide both."""
    text, count = path.read_text(), 1
    while count:
        text, count = re.subn(r"\([^()\n]*\)|(?<=\w)\[[^][\n]*\]", "_", text)
    return json.loads(json.dumps(importlib.import_module("yaml").safe_load(text)))


def listed(text):
    return set(re.split(", | or ", text))


def searchers(case):
    message = case.ktune("work.yaml", "--searcher", "zzzzzzzz", code=2).stderr
    return listed(re.search(r"\(there are (.*?)\)", message)[1]) - {"command"}


class SchemaAndParser(Case):
    def complaint(self, title, **added):
        name = self.write("probe.json", json.dumps(example(title, **added)))
        return self.ktune("space", name, code=2).stderr.splitlines()[0]

    def test_every_key_table_has_a_map_in_the_schema(self):
        sources = "".join(path.read_text() for path in (ROOT / "src/spec").glob("*.c"))
        self.assertEqual(
            set(re.findall(r'struct key_table \w+ =\s*{\s*"(.*?)"', sources)), set(MAPS)
        )

    def test_both_have_the_same_keys(self):
        for title, schema in MAPS.items():
            with self.subTest(title):
                start, _, keys = self.complaint(title, zzzzzzzz=1).partition(", which takes: ")
                self.assertTrue(start.endswith(title), start)
                self.assertEqual(listed(keys), set(schema["properties"]))

    def test_both_have_the_same_choices(self):
        for title, schema in MAPS.items():
            for key, rule in schema["properties"].items():
                if "enum" in rule:
                    with self.subTest(key):
                        complaint = self.complaint(title, **{key: "zzzzzzzz"})
                        choices = re.search("expected (.*), found", complaint)[1]
                        self.assertEqual(listed(choices), set(rule["enum"]))

    def test_both_have_the_same_searchers(self):
        names = MAPS["'search'"]["properties"]["searcher"]["anyOf"][0]["enum"]
        self.assertEqual(set(names), searchers(self))

    def test_every_key_is_described(self):
        for schema in MAPS.values():
            for key, rule in schema["properties"].items():
                self.assertTrue(rule.get("description"), key)


@unittest.skipUnless(
    importlib.util.find_spec("jsonschema") and importlib.util.find_spec("yaml"),
    "needs the Python modules jsonschema and yaml",
)
class SchemaInAValidator(unittest.TestCase):
    def setUp(self):
        validator = importlib.import_module("jsonschema").Draft7Validator
        validator.check_schema(SCHEMA)
        self.validator = validator(SCHEMA)

    def test_accepts_the_shipped_specs(self):
        paths = [*ROOT.glob("specs/**/*.yaml"), *ROOT.glob("tests/cli/cases/*.yaml")]
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.validator.validate(read_yaml(path))

    def test_rejects_an_unknown_key_in_every_map(self):
        self.validator.validate(example())
        for title in MAPS:
            self.assertFalse(self.validator.is_valid(example(title, sise=1)), title)

    def test_rejects_keys_that_do_not_go_together(self):
        for title, key in (("a kernel", "code"), ("a step", "launch"), ("a step", "grid")):
            self.assertFalse(self.validator.is_valid(example(title, **{key: "k"})), key)


class Completion:
    """What holds in each shell. `complete(*lines)` gives the set of offers at each line's end."""

    def setUp(self):
        super().setUp()
        self.env["PATH"] = f"{Path(KTUNE).parent}{os.pathsep}{self.env['PATH']}"
        self.files = self.dir / "files"
        for name in ("t.yaml", "t.json", "t.cu", "t.csv", "t.db", "t.txt", "tree/a b.yml"):
            self.write(f"files/{name}", "")

    def help(self, *command):
        return self.ktune(*command, "--help").stdout

    def commands(self):
        return re.findall(r"^  ([a-z]+) ", self.help(), re.M)

    def assert_offers(self, wanted):
        self.assertEqual(dict(zip(wanted, self.complete(*wanted), strict=True)), wanted)

    def test_starts_with_commands_and_specs(self):
        first = {*self.commands(), "t.yaml", "t.json", "tree"}
        self.assertIn("tune", first)
        self.assert_offers({"": first, "--db run ": first, "-j 2 ": first, "spa": {"space"}})

    def test_each_command_has_its_own_options(self):
        def options(command):
            return set(re.findall(r"^  (?:-., )?(--\S+)", self.help(command), re.M))

        wanted = {f"{command} --": options(command) for command in self.commands()}
        self.assert_offers(
            wanted | {"t.yaml --": options("tune"), "--set n=4 run --sav": {"--save"}}
        )

    def test_values_are_those_that_the_program_takes(self):
        def values(option):
            return listed(re.search(rf"{option} NAME +([^(\n]*\w)", self.help())[1])

        refusal = self.ktune("run", "t.yaml", "--trial", "none", code=2).stderr
        self.assert_offers(
            {
                "run --backend ": values("--backend"),
                "export --format ": values("--format"),
                "run --trial ": {"all", *refusal.split("one of ")[1].strip().split(", ")},
                "t.yaml --searcher ": searchers(self),
                "export --format=": values("--format"),
                "--backend=o": {"opencl"},
                "--seed ": set(),
                "--set n=": set(),
            }
        )

    def test_files_go_by_their_ending(self):
        self.assert_offers(
            {
                "space t": {"t.yaml", "t.json", "tree"},
                "t.yaml t": {"t.yaml", "t.json", "tree"},
                "init t": {"t.cu", "tree"},
                "import t": {"t.json", "t.csv", "tree"},
                "best --db t": {"t.db", "tree"},
                "run --save t": {"tree"},
                "report -o t.t": {"t.txt"},
                "space tree/": {"a b.yml"},
                "devices t": set(),
            }
        )

    def run_shell(self, *command, script):
        done = subprocess.run(
            command,
            input=script,
            cwd=self.files,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        answers = done.stdout.split("<end>")[:-1]
        return [set(re.findall(r"<offer (?:tree/)?(.+?)>", answer)) for answer in answers]


@unittest.skipUnless(shutil.which("bash"), "needs bash")
class Bash(Completion, Case):
    def complete(self, *lines):
        script = f"source {shlex.quote(str(COMPLETIONS / 'ktune.bash'))}\nset -u\n"
        for line in lines:
            words = ["ktune", *re.findall("=|[^ =]+|(?<![^ ])$", line)]
            word = words[-1].strip("=")
            script += f"""
                COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
                _ktune ktune {shlex.quote(word)} {shlex.quote(words[-2])}
                for each in "${{COMPREPLY[@]}}"; do echo "<offer $each>"; done
                echo '<end>'
            """
        return self.run_shell("bash", "--norc", script=script)


@unittest.skipUnless(shutil.which("zsh"), "needs zsh")
class Zsh(Completion, Case):
    # Completion works only in the line editor, so a second zsh is typed into through a terminal.
    STARTUP = r"""
        fpath=($COMPLETIONS $fpath)
        autoload -U compinit && compinit -u -D
        compadd() {
            local -a found
            if (( ! ${@[(I)-[ADO]*]} )); then
                builtin compadd -O found "$@"
                (( $#found )) && printf '<offer %s>\n' "${(@Q)found}" >> $OFFERS
            fi
            builtin compadd "$@"
        }
        finish() { print '<end>' >> $OFFERS; BUFFER= }
        zle -N finish
        bindkey -e
        bindkey '^T' finish
        bindkey '^I' complete-word
        unsetopt auto_list
    """
    TYPIST = r"""
        zmodload zsh/zpty
        zpty shell zsh -d -i
        zpty -r shell seen $'*\e\\[\\?2004h*'
        for line; do zpty -w -n shell "ktune $line"$'\t\C-t'; done
        zpty -w shell exit
        zpty -r shell > /dev/null
        cat $OFFERS
    """

    def complete(self, *lines):
        self.write(".zshrc", self.STARTUP)
        self.env |= {
            "ZDOTDIR": str(self.dir),
            "COMPLETIONS": str(COMPLETIONS),
            "OFFERS": str(self.scratch / "offers"),
            "TERM": "xterm",
        }
        return self.run_shell("zsh", "-f", "-s", "--", *lines, script=self.TYPIST)
