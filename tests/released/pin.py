#!/usr/bin/env python3
"""pin.py PROGRAM FOLDER: has a released program fill FOLDER, which holds film.toml, its sound and suite.toml."""

import collections
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

program = pathlib.Path(sys.argv[1]).resolve()
folder = pathlib.Path(sys.argv[2])
# A build made by `cargo test` would otherwise wrap its help.
os.environ["COLUMNS"] = "10000"


def run(*arguments: str) -> str:
    # The help shows the name that the program is called by, whatever its file is named.
    return subprocess.check_output(["rushes", *arguments], executable=program, cwd=folder, text=True)


def help_text() -> str:
    text = run("--help")
    commands = re.findall(r"^  (\w+)  ", text, re.MULTILINE)
    return text + "".join(f"=== {name}\n{run(name, '--help')}" for name in commands if name != "help")


def to_json(value: Schema) -> str:
    return json.dumps(value, separators=(",", ":"))


def map_subschemas(schema: Schema, change: Callable[[Schema], Any]) -> Schema:
    changed = dict(schema)
    for keyword in ["items", "additionalProperties"]:
        if isinstance(schema.get(keyword), dict):
            changed[keyword] = change(schema[keyword])
    if "anyOf" in schema:
        changed["anyOf"] = [change(alternative) for alternative in schema["anyOf"]]
    if "properties" in schema:
        changed["properties"] = {key: change(value) for key, value in schema["properties"].items()}
    return changed


def promises(schema: Schema) -> Schema:
    """Drops the prose, and the refusal of unknown keys, since a later build may change both."""
    kept = {keyword: value for keyword, value in schema.items() if keyword not in ["title", "description"]}
    if kept.get("additionalProperties") is False:
        del kept["additionalProperties"]
    return map_subschemas(kept, promises)


def compact(schema: Schema) -> str:
    """A JSON Schema of what is promised, with each part that repeats written once, on a line of `$defs`."""
    uses: collections.Counter[str] = collections.Counter()
    references: dict[str, Schema] = {}
    definitions: list[Schema] = []

    def count(part: Schema) -> None:
        uses[to_json(part)] += 1
        if uses[to_json(part)] == 1:
            map_subschemas(part, count)

    def share(part: Schema) -> Schema:
        text = to_json(part)
        if uses[text] == 1 or len(text) < 30:
            return map_subschemas(part, share)
        if text not in references:
            definition = map_subschemas(part, share)
            references[text] = {"$ref": f"#/$defs/{len(definitions)}"}
            definitions.append(definition)
        return references[text]

    schema = promises(schema)
    count(schema)
    root = share(schema)
    lines = ",\n".join(f'"{index}":{to_json(part)}' for index, part in enumerate(definitions))
    return to_json(root)[:-1] + ',"$defs":{\n' + lines + "\n}}\n"


for frame_format in ["png", "png16", "jpg", "exr"]:
    run("render", "film.toml", "--format", frame_format, "--output", frame_format)
run("encode", "png", "--output", "film.mp4")
with tempfile.TemporaryDirectory() as report:
    run("test", "suite.toml", "--update", "--output", report)
(folder / "help.txt").write_text(help_text())
(folder / "schema.json").write_text(compact(json.loads(run("schema"))))
