"""The lists of a registry, and reading its resources and prompts, in MCP's shapes."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.mcp.connection import ProtocolError
from rust_ai_native.supervisor.mcp.hosts import Host
from rust_ai_native.supervisor.mcp.lines import INTERNAL_ERROR, INVALID_PARAMS
from rust_ai_native.supervisor.mcp.revisions import Revision
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import Registry, Resources, Tool
from rust_ai_native.supervisor.tools.schema import Schema, input_schema, output_schemas, short_input_schema

Json = dict[str, Any]
_RESOURCE_NOT_FOUND = -32002
_PAGE = 500


class Catalogue:
    def __init__(
        self, registry: Registry, call_for: Callable[[Resources], Call | None], unlisted: Collection[str] | None
    ) -> None:
        """`call_for` gives the call that a family of resources is read in, or `None` if it has no project."""
        self._registry = registry
        self._call_for = call_for
        self._unlisted = unlisted

    async def tools(self, params: Json, revision: Revision, host: Host) -> Json:
        _refuse_cursor(params)
        return {"tools": [self._describe(tool, revision, host) for tool in self._registry]}

    async def templates(self, params: Json, revision: Revision) -> Json:
        _refuse_cursor(params)
        templates = [
            {"uriTemplate": each.template, "name": each.name, "description": each.description}
            for each in self._registry.resources.values()
        ]
        return {"resourceTemplates": templates}

    async def resources(self, params: Json, revision: Revision) -> Json:
        listed = []
        for family in self._registry.resources.values():
            if call := self._call_for(family):
                entries = await call.in_thread(_entries, family, call)
                listed += [{"uri": uri, "name": name, "mimeType": family.mime_type} for uri, name in entries]
        starts = {str(start): start for start in range(_PAGE, len(listed), _PAGE)}
        if (start := starts.get(cursor) if isinstance(cursor := params.get("cursor"), str) else None) is None:
            _refuse_cursor(params)
            start = 0
        end = start + _PAGE
        return {"resources": listed[start:end], **({"nextCursor": str(end)} if listed[end:] else {})}

    async def read(self, params: Json, revision: Revision) -> Json:
        uri = text_param(params, "uri")
        for family in self._registry.resources.values():
            if uri.startswith(family.template.partition("{")[0]) and (call := self._call_for(family)):
                try:
                    text = await call.in_thread(family.read, call, uri)
                except Refusal as refusal:
                    raise ProtocolError(INTERNAL_ERROR, str(refusal)) from None
                if text is not None:
                    return {"contents": [{"uri": uri, "mimeType": family.mime_type, "text": text}]}
        code = INVALID_PARAMS if revision.stateless else _RESOURCE_NOT_FOUND
        raise ProtocolError(code, f"resource not found: {uri}", {"uri": uri})

    async def prompts(self, params: Json, revision: Revision) -> Json:
        _refuse_cursor(params)
        return {"prompts": [{"name": p.name, "description": p.description} for p in self._registry.prompts.values()]}

    async def prompt(self, params: Json, revision: Revision) -> Json:
        name = text_param(params, "name")
        if not (prompt := self._registry.prompts.get(name)):
            raise ProtocolError(INVALID_PARAMS, f"unknown prompt: {name}")
        message = {"role": "user", "content": {"type": "text", "text": prompt.text}}
        return {"description": prompt.description, "messages": [message]}

    @cached_property
    def _output_schemas(self) -> dict[str, Schema]:
        return output_schemas(self._registry)

    def _describe(self, tool: Tool, revision: Revision, host: Host) -> Json:
        if self._unlisted is None:
            description, schema = tool.description, input_schema(tool)
        else:
            description, schema = tool.short_description, short_input_schema(tool, self._unlisted)
        described: Json = {"name": tool.name, "description": description, "inputSchema": schema}
        if revision.annotations:
            described["annotations"] = {
                "readOnlyHint": tool.effects.read_only,
                "destructiveHint": tool.effects.destructive,
                "idempotentHint": tool.effects.idempotent,
                "openWorldHint": tool.effects.open_world,
            }
        if revision.structure and not host.repeats_listing:
            described["outputSchema"] = self._output_schemas[tool.name]
        return described


def text_param(params: Json, name: str) -> str:
    value = params.get(name)
    if not isinstance(value, str) or value.encode(errors="replace").decode() != value or "\0" in value:
        raise ProtocolError(INVALID_PARAMS, f"invalid params: `{name}` must be one string")
    return value


def _refuse_cursor(params: Json) -> None:
    if params.get("cursor") is not None:
        raise ProtocolError(INVALID_PARAMS, "invalid params: `cursor` must come from an earlier page")


def _entries(family: Resources, call: Call) -> list[tuple[str, str]]:
    try:
        return list(family.entries(call))
    except Refusal:
        return []  # One broken policy must not hide the other families. Reading a resource names the fault.
