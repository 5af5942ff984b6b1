"""The official Python SDK as the client, in its three modes."""

import os

import pytest
from jsonschema import validate
from mcp import Client, StdioServerParameters

from support.programs import executable
from support.projects import write
from support.suites import FAIL, PASS, lib


@pytest.mark.parametrize("mode", ["auto", "legacy", "2026-07-28"])
async def test_the_sdk_drives_the_real_server(project, mode):
    root = project(lib(PASS))
    server = StdioServerParameters(
        command=executable("rust-ai-native-mcp"), args=["--path", str(root)], env=dict(os.environ)
    )
    said = []

    async def on_progress(progress, total, message):
        said.append(progress)

    async with Client(server, mode=mode) as client:
        schemas = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
        green = await client.call_tool("floor", {"wait_secs": 240}, progress_callback=on_progress)
        write(root, lib(FAIL))
        red = await client.call_tool("floor", {"wait_secs": 240})
        refused = await client.call_tool("floor", {"keep_going": "yes"})
        for result, status in ((green, "green"), (red, "red"), (refused, "refused")):
            validate(result.structured_content, schemas["floor"])
            assert result.structured_content["status"] == status and result.is_error == (status != "green")
        assert said and said == sorted(set(said))

        log = red.structured_content["log_uri"]
        listed = [str(each.uri) for each in (await client.list_resources()).resources]
        assert log in listed and "rust-ai-native://verdicts/floor" in listed
        assert "one is not two" in (await client.read_resource(log)).contents[0].text
        assert (await client.read_resource("rust-ai-native://verdicts/floor")).contents[0].text.startswith("red")
        assert len((await client.list_resource_templates()).resource_templates) == 4
        assert [each.name for each in (await client.list_prompts()).prompts] == ["adopt_project", "mend_floor"]
        assert "keep_going" in (await client.get_prompt("mend_floor")).messages[0].content.text
