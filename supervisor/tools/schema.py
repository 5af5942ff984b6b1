"""JSON Schemas of a tool, in the flat dialect that every host accepts.

Some hosts reject `$ref`, a list of types, a union at the root, or a property without a type; others drop defaults and
ranges. So references are inlined, unions are merged, `null` is absence, and descriptions repeat the defaults.
"""

from collections.abc import Collection, Iterable
from typing import Any, Literal, get_args, get_origin

import msgspec

from rust_ai_native.supervisor.tools.declare import Tool
from rust_ai_native.supervisor.tools.fields import Arguments, Parameter, parameters_of
from rust_ai_native.supervisor.tools.results import CommonFields, LogPage, Refused, Running

Schema = dict[str, Any]
_TYPES = {str: "string", bool: "boolean", int: "integer"}


def input_schema(tool: Tool) -> Schema:
    return _object(tool.parameters("mcp"))


def short_input_schema(tool: Tool, unlisted: Collection[str]) -> Schema:
    """For a listing that is sent on every turn: no `unlisted` arguments, and no limits, which we check anyway."""
    return _without_limits(_object(each for each in tool.parameters("mcp") if each.name not in unlisted))


def _without_limits(schema: Schema) -> Schema:
    short = {key: value for key, value in schema.items() if key not in ("minimum", "maximum", "additionalProperties")}
    if "items" in schema:
        short["items"] = _without_limits(schema["items"])
    if "properties" in schema:
        short["properties"] = {name: _without_limits(each) for name, each in schema["properties"].items()}
    return short


def _object(parameters: Iterable[Parameter]) -> Schema:
    parameters = list(parameters)
    required = [parameter.name for parameter in parameters if parameter.required]
    return {
        "type": "object",
        "properties": {each.name: {**_kind(each.kind, each), "description": each.described} for each in parameters},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def _kind(kind: Any, parameter: Parameter) -> Schema:
    if get_origin(kind) is list:
        return {"type": "array", "items": _kind(get_args(kind)[0], parameter)}
    if get_origin(kind) is Literal:
        return {"type": _TYPES[type(get_args(kind)[0])], "enum": list(get_args(kind))}
    if issubclass(kind, Arguments):
        return _object(parameters_of(kind))
    limits = {"minimum": parameter.field.minimum, "maximum": parameter.field.maximum} if kind is int else {}
    return {"type": _TYPES[kind], **limits}


def output_schemas(tools: Iterable[Tool]) -> dict[str, Schema]:
    """By tool: one object that admits its own result, a refusal, and a run that is not over."""
    tools = list(tools)
    kinds = list(dict.fromkeys([CommonFields, Refused, Running, LogPage, *(tool.result for tool in tools)]))
    schemas, definitions = msgspec.json.schema_components(kinds, ref_template="{name}")
    flat = {kind: _flatten(schema, definitions) for kind, schema in zip(kinds, schemas, strict=True)}

    def of(tool: Tool) -> Schema:
        shapes = [tool.result, CommonFields, Refused, Running, *([LogPage] if tool.scheduling != "quick" else [])]
        return {**_merge([flat[shape] for shape in shapes]), "required": ["status", "verdict", "root"]}

    return {tool.name: of(tool) for tool in tools}


def _flatten(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    if "$ref" in schema:
        return _flatten(definitions[schema["$ref"]], definitions)
    if "anyOf" in schema:
        return _merge([_flatten(each, definitions) for each in schema["anyOf"] if each.get("type") != "null"])
    if "enum" in schema:
        return {"type": _TYPES[type(schema["enum"][0])], "enum": schema["enum"]}
    flat = {"type": schema["type"]}
    if "items" in schema:
        flat["items"] = _flatten(schema["items"], definitions)
    if properties := schema.get("properties"):
        flat["properties"] = {name: _flatten(each, definitions) for name, each in properties.items()}
        nullable = {name for name, each in properties.items() if {"type": "null"} in each.get("anyOf", ())}
        if required := [name for name in schema.get("required", ()) if name not in nullable]:
            flat["required"] = required
    return flat


def _merge(schemas: list[Schema]) -> Schema:
    """The narrowest schema without a union that admits what each of these does."""
    first = schemas[0]
    if all(schema == first for schema in schemas):
        return first
    if any(schema["type"] != first["type"] for schema in schemas):
        raise TypeError(f"one field cannot have several JSON types: {schemas}")
    merged = {"type": first["type"]}
    if all("enum" in schema for schema in schemas):
        merged["enum"] = sorted({value for schema in schemas for value in schema["enum"]})
    if "items" in first:
        merged["items"] = _merge([schema["items"] for schema in schemas])
    fields: dict[str, list[Schema]] = {}
    for schema in schemas:
        for name, field in schema.get("properties", {}).items():
            fields.setdefault(name, []).append(field)
    if fields:
        merged["properties"] = {name: _merge(each) for name, each in fields.items()}
    return merged
