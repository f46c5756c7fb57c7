// The official clients, over HTTP and stdio, in each protocol revision that they speak.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { promisify } from 'node:util'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { BINARY, CALLER_TOKEN, KEYWORDS, manifest, scratchFile, serve, startPeerScript } from '../lib/serve.mjs'

const REVISIONS = ['2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28']
const CALLS = [['search', 'async () => spec.info.title'], ['execute', "async () => (await api.request({ path: '/items/7' })).data.name"]]
const EXPECTED = { tools: ['search', 'execute'], texts: ['Items', 'item-7'] }

const upstream = await startPeerScript('upstream.mjs', '--port=0')
const spec = scratchFile(JSON.stringify({ openapi: '3.1.0', info: { title: 'Items' }, paths: { '/items/{id}': { get: {} } } }))
const settings = { ...KEYWORDS, allowedHosts: [upstream.url] }
const replicas = [await serve(spec, settings), await serve(spec, settings)]
const stdioArguments = ['serve', '--stdio', '-f', manifest(spec, settings)]
after(() => Promise.all([upstream, ...replicas].map((each) => each.stop())))

const run = async (program, ...args) => JSON.parse((await promisify(execFile)(program, args, { timeout: 60_000 })).stdout)
const overHttp = (url) => new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${CALLER_TOKEN}` } } })

async function typescript(revision, transport) {
  const options = revision >= '2026' ? { versionNegotiation: { mode: { pin: revision } } } : { supportedProtocolVersions: [revision] }
  const client = new Client({ name: 'test', version: '1' }, options)
  await client.connect(transport)
  try {
    const [tools, texts] = [(await client.listTools()).tools.map(({ name }) => name), []]
    for (const [name, code] of CALLS) texts.push((await client.callTool({ name, arguments: { code } })).content[0].text)
    return { revision: client.getNegotiatedProtocolVersion(), tools, texts }
  } finally {
    await client.close()
  }
}

const python = (revision, ...target) => run('python', join(import.meta.dirname, 'client.py'), revision, CALLER_TOKEN, ...target)

for (const revision of REVISIONS) {
  for (const [name, converse] of Object.entries({
    'TypeScript over HTTP': () => typescript(revision, overHttp(replicas[0].url)),
    'TypeScript over stdio': () => typescript(revision, new StdioClientTransport({ command: BINARY, args: stdioArguments, stderr: 'ignore' })),
    'Python over HTTP': () => python(revision, replicas[0].url),
    'Python over stdio': () => python(revision, BINARY, ...stdioArguments),
  })) {
    test(`${name}, ${revision}`, async () => assert.deepEqual(await converse(), { revision, ...EXPECTED }))
  }

  test(`two replicas behind a round-robin proxy, ${revision}`, async (t) => {
    let turn = 0
    const proxy = createServer((incoming, outgoing) => {
      const onward = request(replicas[turn++ % 2].url, { method: incoming.method, headers: incoming.headers, agent: false })
      incoming.pipe(onward).on('response', (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)))
    })
    await once(proxy.listen(0, '127.0.0.1'), 'listening')
    t.after(() => proxy.close().closeAllConnections())
    assert.deepEqual(await typescript(revision, overHttp(`http://127.0.0.1:${proxy.address().port}/mcp`)), { revision, ...EXPECTED })
    assert.ok(turn >= 4)
  })
}

const configuration = scratchFile(JSON.stringify({ mcpServers: { local: { command: BINARY, args: stdioArguments } } }), '.json')
for (const [name, target] of Object.entries({ HTTP: [replicas[0].url, '--header', `Authorization: Bearer ${CALLER_TOKEN}`], stdio: ['--config', configuration, '--server', 'local'] })) {
  // The Inspector chooses an era, not a revision.
  for (const era of ['legacy', 'modern']) {
    test(`the Inspector over ${name}, ${era}`, async () => {
      const inspect = (...args) => run('mcp-inspector', '--cli', ...target, '--protocol-era', era, '--method', ...args)
      const tools = (await inspect('tools/list')).tools.map(({ name }) => name)
      const texts = await Promise.all(CALLS.map(async ([tool, code]) => (await inspect('tools/call', '--tool-name', tool, '--tool-arg', `code=${code}`)).content[0].text))
      assert.deepEqual({ tools, texts }, EXPECTED)
    })
  }
}
