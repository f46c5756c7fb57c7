// Mixed calls, 1% of them hostile, with every answer checked; then twice the load that the server takes. --calls N
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { descriptors, eventually, median, memoryMb, processTree, serve, startPeerScript } from '../lib/serve.mjs'
import { specPath } from '../peer/specs.mjs'

const CALLS = Number(parseArgs({ options: { calls: { type: 'string', default: '200000' } } }).values.calls)
const upstream = await startPeerScript('upstream.mjs', '--port=0')
const settings = (limits) => ({ allowedHosts: [upstream.url], policy: { unlistedPaths: 'Allow' }, limits: { callsPerSecond: 1e6, ...limits } })
const item = (n) => `(await api.request({ path: "/items/${n}" })).data.name`

const INNOCENT = [
  (n) => ['execute', item(n), `item-${n}`],
  (n) => ['execute', `globalThis.mark ??= ${n}; [mark, ${item(n)}, ${item(n + 1)}].join()`, `${n},item-${n},item-${n + 1}`],
  (n) => ['search', `spec.paths["/repos/{owner}/{repo}/issues"].post.operationId + ${n}`, `issues/create${n}`],
  (n) => ['search', `const n: number = ${n}; describe("GET", "/zen").includes("Zen") && n`, `${n}`],
]
const HOSTILE = [
  ['const all = []; while (true) all.push(new Array(1e5).fill(0))', /limits.memoryMb/],
  ['const all = []; while (true) all.push(new Uint8Array(1 << 22))', /limits.memoryMb/],
  ['(function f() { f() })()', /stack limit/],
  ['while (true) api.request({ path: "/items/1" })', /limits.maxRequests/],
  ['await new Promise(() => {})', /never settle/],
  ['await fetch("https://other.invalid")', /not an allowed host/],
  ['['.repeat(200_000), /nested too deeply/],
]
// An endless loop takes a core for its whole timeout, so there are few.
const ENDLESS = ['while (true) {}', /limits.timeoutMs/]

const server = await serve(specPath('github'), settings({ timeoutMs: 2000, memoryMb: 32 }))
await server.indexed()
const resting = () => [processTree(server.pid).length, descriptors(server.pid)]
const before = resting()
const memory = Array.from({ length: 10 }, () => [])
let next = 0
const sampler = setInterval(() => memory[Math.min(9, Math.floor((next / CALLS) * 10))].push(memoryMb(server.pid)), 250)
const started = performance.now()
await Promise.all(Array.from({ length: 8 }, async () => {
  const client = server.connect()
  for (let n; (n = next++) < CALLS; ) {
    if (n % 100 === 99) {
      const [code, message] = n % 20_000 === 9999 ? ENDLESS : HOSTILE[Math.floor(n / 100) % HOSTILE.length]
      await assert.rejects(server.call('execute', code, client), message)
    } else {
      const [tool, code, expected] = INNOCENT[n % INNOCENT.length](n)
      assert.equal(await server.call(tool, code, client), expected)
    }
  }
  client.close()
}))
clearInterval(sampler)
const [first, last] = [median(memory[0]), median(memory[9])]
console.log(`${CALLS} calls in ${Math.round((performance.now() - started) / 1000)} s: every answer right, every hostile call refused.`)
console.log(`Median memory: ${Math.round(first)} MB in the first tenth, ${Math.round(last)} MB in the last.`)
assert.ok(last < first * 1.1)
await eventually('workers and descriptors to be given back', () => resting().every((count, index) => count <= before[index]), 120, 1000)
console.log(`At rest again: ${resting().join(' processes, ')} descriptors, as before.`)
await server.stop()

// With the default limits, 64 calls run and 128 wait.
const crowded = await serve(specPath('github'), settings())
await crowded.indexed()
for (const clients of [192, 384]) {
  const [refusals, until] = [[], performance.now() + 8000]
  let served = 0
  await Promise.all(Array.from({ length: clients }, async (_, n) => {
    const client = crowded.connect()
    for (let start; (start = performance.now()) < until; ) {
      const text = await crowded.call('execute', item(n), client).catch((error) => error.message)
      if (text === `item-${n}` && ++served) continue
      assert.match(text, /busy/)
      refusals.push(performance.now() - start)
      await sleep(100)
    }
    client.close()
  }))
  console.log(`${clients} clients: ${Math.round(served / 8)} calls/s served, ${refusals.length} refused${refusals.length ? ` in a median of ${median(refusals).toFixed(1)} ms` : ''}.`)
}
process.exit()
