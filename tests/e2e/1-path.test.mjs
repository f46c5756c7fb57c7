// The whole path on real pods, with GitHub's description and the official client.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { after, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { eventually, median } from '../lib/serve.mjs'
import { specPath } from '../peer/specs.mjs'
import { API_TOKEN, BASICS, Namespace, helm, metricsOf, mock, processesOf, resource, until } from './cluster.mjs'

const other = await mock()
const huge = Buffer.alloc(31 << 20, '"')
const github = await mock(async ({ method, url, authorization, body }, send, response) => {
  if (url === '/spec') return send(200, readFileSync(specPath('github')))
  if (authorization !== `Bearer ${API_TOKEN}`) return send(401, {})
  if (method === 'POST' && url === '/repos/acme/app/issues') return send(201, { number: 7, ...JSON.parse(body) })
  if (url === '/user') return send(302, {}, { location: `${other.origin}/landed` })
  if (url === '/zen') return send(200, await sleep(2000, 'slow'))
  if (url === '/meta') return send(200, huge, { 'content-type': 'application/octet-stream' })
  if (url !== '/events') return false
  const pump = () => response.write(huge.subarray(0, 1 << 20), (error) => error || pump())
  pump()
  return true
})
const namespace = await Namespace.create('path')
const client = new Client({ name: 'e2e', version: '1' })
const tool = async (name, input) => {
  const { content, isError } = await client.callTool({ name, arguments: input })
  return isError ? Promise.reject(new Error(content[0].text)) : content[0].text
}
const execute = (code) => tool('execute', { code })
after(() => client.close())
let pod

test('helm install, then kubectl apply, gives a ready API', async (t) => {
  assert.match(await helm(), /kubectl apply -f api.yaml/)
  await namespace.apply(BASICS)
  const started = performance.now()
  await namespace.apply(resource('github', github, { search: {}, limits: { timeoutMs: 10_000 } }))
  await eventually('the first answer', async () => {
    // A connection made before the Service has an endpoint may go unanswered, so each try is short.
    const headers = { authorization: `Bearer ${await namespace.token('github')}`, 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'search', arguments: { code: 'spec.info.title' } } })
    return (await (await fetch(await namespace.url('github'), { method: 'POST', headers, body, signal: AbortSignal.timeout(300) })).text()).includes('GitHub')
  }, 60, 100)
  t.diagnostic(`from kubectl apply to the first answer: ${Math.round(performance.now() - started)} ms`)
  await namespace.kubectl('wait', '--for=condition=Ready', 'codemodeapi/github', '--timeout=60s')
  await until('the columns', async () => assert.match(await namespace.kubectl('get', 'codemodeapis'), /READY.*OPERATIONS\s+URL\s+AGE\ngithub\s+True\s+Serving\s+1234\s+http:\/\/github.path.svc:8080\/mcp/) ?? true)
  assert.match((await namespace.get('codemodeapi/github')).status.specDigest, /^sha256:[0-9a-f]{64}$/)
  ;[pod] = await namespace.pods('github')
})

test('the official client finds an operation and calls it', async () => {
  const requestInit = { headers: { authorization: `Bearer ${await namespace.token('github')}` } }
  await client.connect(new StreamableHTTPClientTransport(new URL(await namespace.url('github')), { requestInit }))
  assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), ['search', 'execute'])
  await until("the image's model to index the spec", async () => /^codemode_search_index_ready 1/m.test(await metricsOf(pod)), 120)
  const [{ method, path }] = JSON.parse(await tool('search', { query: 'create an issue' }))
  assert.equal(`${method} ${path}`, 'POST /repos/{owner}/{repo}/issues')
  assert.equal(await tool('search', { code: `async () => spec.paths["${path}"].post.requestBody.content["application/json"].schema.required` }), '["title"]')
  const created = await execute(`async () => (await api.request({ method: "POST", path: "${path}", params: { owner: "acme", repo: "app" }, body: { title: "Hello" } })).data`)
  assert.deepEqual(JSON.parse(created), { number: 7, title: 'Hello' })
})

test('another host, another port and a redirect all stay out of reach', async () => {
  await namespace.apply(resource('witness', other))
  await namespace.reaches('witness', 'Serving')
  assert.equal(other.seen.splice(0)[0].url, '/spec', 'pods can reach the second mock')
  await namespace.kubectl('delete', 'codemodeapi/witness')
  await assert.rejects(execute(`fetch("${other.origin}/user")`), /not an allowed host/)
  await assert.rejects(execute(`fetch("${await namespace.url('github')}")`), /not an allowed host/)
  await assert.rejects(execute('api.request({ path: "/user" })'), /API error 302/)
  assert.deepEqual(other.seen, [])
})

test('the sandbox has no Secret, no token and no way to an IP socket', async () => {
  assert.deepEqual(pod.spec.containers.find(({ name }) => name === 'sandbox').volumeMounts.map(({ mountPath }) => mountPath), ['/run/codemode'])
  assert.ok(pod.spec.volumes.every(({ projected }) => !projected) && pod.spec.enableServiceLinks === false)
  const [[gate], sandbox] = [processesOf(pod, 'gate'), processesOf(pod, 'sandbox')]
  const field = ({ status }, name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)[1])
  assert.ok(sandbox.length > 1)
  for (const each of sandbox) {
    // The runtime's own filter is on the gate too, so only more than that counts.
    assert.ok(field(each, 'Threads') === 1 && field(each, 'Seccomp_filters') > field(gate, 'Seccomp_filters'))
    assert.ok(field(each, 'Uid') !== field(gate, 'Uid') && !each.read('mountinfo').includes('/etc/codemode'))
  }
  assert.match(await namespace.kubectl('exec', pod.metadata.name, '-c', 'sandbox', '--', '/codemode', 'sandbox', '--self-test'), /refused: open an IPv4 socket\nrefused: open an IPv6 socket/)
})

const BOMB = 'const all = []; while (true) all.push(new Array(1e5).fill(all.length))'

test('calls share nothing, and a hostile one fails alone', async () => {
  assert.equal(await execute('globalThis.left = 1'), '1')
  assert.equal(await execute('typeof left'), 'undefined')
  const [innocent] = await Promise.all([
    execute('(await api.request({ path: "/zen" })).data'),
    assert.rejects(execute('while (true) {}'), /timed out after 10000 ms/),
    assert.rejects(execute(BOMB), /out of memory: the limit is 128 MB/),
  ])
  assert.equal(innocent, 'slow')
  const metrics = await metricsOf(pod)
  for (const [outcome, count] of [['ok', 4], ['timeout', 1], ['memory', 1], ['error', 3]]) {
    assert.match(metrics, new RegExp(`^codemode_calls_total{outcome="${outcome}",tool="execute"} ${count}$`, 'm'))
  }
})

test('50 bombs or 50 huge responses at once make the kernel kill nothing', async (t) => {
  const buffers = 'const all = []; while (true) all.push(new Uint8Array(1 << 22).fill(1), new Array(5e5).fill(0.5))'
  for (const code of [BOMB, buffers, 'api.request({ path: "/events" })', '(await api.request({ path: "/meta" })).data.length']) {
    const outcomes = await Promise.allSettled(Array.from({ length: 50 }, () => execute(code)))
    for (const { value, reason } of outcomes) assert.match(value ?? reason.message, /memory|maxBodyMb|timeoutMs|^32505856$/)
    assert.equal(await execute('6 * 7'), '42')
  }
  ;[pod] = await namespace.pods('github')
  for (const { name, restartCount } of pod.status.containerStatuses) {
    const cgroup = (...files) => files.map((file) => processesOf(pod, name)[0].read(`root/sys/fs/cgroup/${file}`)).join('')
    t.diagnostic(`${name} peaked at ${Math.round(cgroup('memory/memory.max_usage_in_bytes', 'memory.peak') / 2 ** 20)} MB`)
    assert.match(cgroup('memory/memory.oom_control', 'memory.events'), /^oom_kill 0$/m)
    assert.equal(restartCount, 0)
  }
})

test('calls through the Service are timed', async (t) => {
  const [call, times] = [await namespace.connect('github'), []]
  for (let round = 0; round < 500; round++) {
    const start = performance.now()
    assert.equal(await call('execute', `(await api.request({ path: "/versions" })).data + ${round}`), `ok${round}`)
    times.push(performance.now() - start)
  }
  call.close()
  t.diagnostic(`one request over TLS, through the Service: p50 ${median(times).toFixed(2)} ms`)
})

test('deleting the resource removes all that it made', async () => {
  await client.close()
  const made = () => namespace.kubectl('get', 'deployments,replicasets,pods,services,configmaps,secrets', '-l', 'codemode.dev/api=github', '-o', 'name')
  assert.equal((await made()).trim().split('\n').length, 6)
  await namespace.kubectl('delete', 'codemodeapi/github')
  await until('them to go', async () => (await made()) === '')
})
