"""Lists the tools and calls both with the official Python SDK. Usage: client.py REVISION TOKEN (URL | COMMAND...)"""

import asyncio
import json
import sys

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client


async def main(revision, token, target, *arguments):
    if arguments:
        server = mcp.StdioServerParameters(command=target, args=list(arguments))
    else:
        http = httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"})
        server = streamable_http_client(target, http_client=http)
    # The SDK has no setting for the revision that its handshake offers.
    mcp.client.session.LATEST_HANDSHAKE_VERSION = revision
    async with mcp.Client(server, mode="auto" if revision >= "2026" else "legacy") as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        calls = [("search", "async () => spec.info.title"), ("execute", "async () => (await api.request({ path: '/items/7' })).data.name")]
        texts = [(await client.call_tool(name, {"code": code})).content[0].text for name, code in calls]
        print(json.dumps({"revision": client.protocol_version, "tools": tools, "texts": texts}))


asyncio.run(main(*sys.argv[1:]))
