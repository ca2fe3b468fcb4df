"""A real MCP client for one of our sets of tools."""

import asyncio
import os

from kit.world import PROGRAM
from mcp import Client, StdioServerParameters


def using(tools, script, **options):
    """`script` gets `call`, which gives a tool's result or `{"error": text}`, and the client."""

    async def connect():
        words = [*PROGRAM[1:], "mcp", *(["--tools", tools] if tools else [])]
        server = StdioServerParameters(command=PROGRAM[0], args=words, env=dict(os.environ))
        async with Client(server, **options) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                failure = {"error": result.content[0].text}
                return failure if result.is_error else result.structured_content

            await script(call, client)

    asyncio.run(connect())
