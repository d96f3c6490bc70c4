"""Everything that programs are written against. Run this file to add what is new to the record."""

import dataclasses
import inspect
import json
import runpy
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import dreamwell
from dreamwell.fields import Fields
from dreamwell.filters import Filters
from dreamwell.mcp.server import _described
from dreamwell.mcp.tools import TOOLS
from dreamwell.recall.signals import WEIGHTS
from dreamwell.settings import Settings
from dreamwell.web.app import build_app
from dreamwell.web.hosts import Hosts

RECORD = Path(__file__).with_name("surface.json")
REFERENCE = Path(__file__).parents[2] / "scripts" / "reference.py"


def library():
    for name in dreamwell.__all__:
        kind = getattr(dreamwell, name)
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        own = {n for n in dir(kind) if not any(hasattr(base, n) for base in (Exception, list))}
        yield name, {each.name for each in fields} | {n for n in own if not n.startswith("_")}
    for name, call in inspect.getmembers(dreamwell.Dreamwell, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            yield f"Dreamwell.{name}()", set(arguments(call))


def arguments(call):
    """Those that may be given by position are pinned with it."""
    for position, each in enumerate(list(inspect.signature(call).parameters.values())[1:]):
        if each.kind is each.VAR_KEYWORD:
            yield from (Filters if "Filters" in str(each.annotation) else Fields).__annotations__
        else:
            yield each.name if each.kind is each.KEYWORD_ONLY else f"{position}:{each.name}"


DOCUMENTED_MODULES = {
    "integrations.anthropic": "DreamwellMemoryTool",
    "integrations.langgraph": "DreamwellStore",
    "recall.evidence": "Evidence",
    "store.corpus": "Array",
}


def import_paths():
    for module, names in DOCUMENTED_MODULES.items():
        found = dir(import_module(f"dreamwell.{module}"))
        yield f"import dreamwell.{module}", set(names.split()).intersection(found)


def keys():
    """Of the results that are plain dicts, and the names that `hit.why` may hold."""
    with TemporaryDirectory() as folder, dreamwell.Dreamwell(":memory:", model="none") as well:
        memory = well.remember("We deploy on Fridays", key="deploy")
        queries = Path(folder, "queries.jsonl")
        queries.write_text('{"text": "deploy", "relevant": ["deploy"]}')
        report = well.upkeep()
        results = {
            **{name: getattr(well, name)() for name in ("stats", "reindex", "compact", "distill")},
            "upkeep": report,
            "upkeep.dreamt": report["dreamt"],
            "models": well.models()[0],
            "eval": well.eval(queries),
            "Hit.to_json": well.recall("deploy")[0].to_json(),
            "Version.to_json": well.history(memory.id)[0].to_json(),
            "Diagnosis.to_json": well.doctor().to_json(),
            # A signal with no share in a hit has no key, so one that is retired breaks nothing.
            "hit.why": {*WEIGHTS, "opening"},
        }
    return ((f"keys of {name}", set(result)) for name, result in results.items())


def commands():
    for path, command in runpy.run_path(str(REFERENCE))["commands"]():
        flags = {flag for each in command.params for flag in each.opts + each.secondary_opts}
        yield " ".join(["dreamwell", *path]), flags - {"--db", "--model", "--config", "--debug"}


def tools():
    for name, tool in TOOLS.items():
        yield f"tool {name}", set(_described(name, tool).input_schema["properties"])


def routes():
    with dreamwell.Dreamwell(":memory:", model="none", config={}) as well:
        api = build_app(well, Hosts("127.0.0.1", ())).openapi()
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            names = {each["name"] for each in route.get("parameters", ())}
            for body in route.get("requestBody", {}).get("content", {}).values():
                model = body["schema"].get("$ref", "").rpartition("/")[2]
                names |= set(api["components"]["schemas"].get(model, {}).get("properties", ()))
            yield f"{method.upper()} {path}", names


def settings(table=Settings, name="memory"):
    fields = dataclasses.fields(table)
    yield f"[{name}]", {each.name for each in fields}
    for each in fields:
        if "doc" not in each.metadata:
            yield from settings(each.default_factory, f"{name}.{each.name}")


def surface():
    return {
        name: names
        for part in (library, import_paths, keys, commands, tools, routes, settings)
        for name, names in part()
    }


def recorded():
    return {name: set(names.split()) for name, names in json.loads(RECORD.read_bytes()).items()}


if __name__ == "__main__":
    old, new = recorded(), surface()
    both = {n: " ".join(sorted(old.get(n, set()) | new.get(n, set()))) for n in sorted(old | new)}
    RECORD.write_text(json.dumps(both, indent=0) + "\n", encoding="utf-8", newline="\n")
