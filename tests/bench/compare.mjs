// Runs codemode and the peer one after the other under the same driver, and prints the ratios.
// Options: --seconds N for each run, --only TEXT for the rows whose name has it, --no-peer.
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { parseArgs, promisify } from 'node:util'
import { CALLER_TOKEN, ROOT, UNLIMITED, median, serve, startPeerScript } from '../lib/serve.mjs'
import { Client } from '../peer/client.mjs'
import { specPath } from '../peer/specs.mjs'

const { values: options } = parseArgs({
  options: { seconds: { type: 'string', default: '5' }, only: { type: 'string', default: '' }, 'no-peer': { type: 'boolean' } },
})
const upstream = await startPeerScript('upstream.mjs', '--port=0')
const settings = { allowedHosts: [upstream.url], policy: { unlistedPaths: 'Allow' }, limits: UNLIMITED }

async function load(server, workload, spec, concurrency, ...more) {
  const args = [`--url=${server.url}`, `--pid=${server.pid}`, `--workload=${workload}`, `--spec=${spec}`, `--concurrency=${concurrency}`]
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [join(ROOT, 'tests/peer/load.mjs'), ...args, `--seconds=${options.seconds}`, ...more])
    return JSON.parse(stdout)
  } finally {
    await server.stop()
  }
}

async function ours(workload, spec, concurrency) {
  const server = await serve(specPath(spec), settings)
  await server.indexed()
  return load(server, workload, spec, concurrency, '--dialect=api', `--header=authorization: Bearer ${CALLER_TOKEN}`)
}

const startPeer = (spec) => startPeerScript('serve.mjs', `--spec=${spec}`, `--upstream=${upstream.url}`, '--port=0')
const theirs = async (workload, spec, concurrency) => load(await startPeer(spec), workload, spec, concurrency)

async function firstAnswer(isPeer) {
  const times = []
  for (let round = 0; round < 3; round++) {
    const server = isPeer ? await startPeer('github') : await serve(specPath('github'), settings)
    const [client, ready] = [server.client ?? new Client(server.url), performance.now()]
    await client.rpc('tools/call', { name: 'search', arguments: { code: `async () => (${isPeer ? 'await codemode.spec()' : 'spec'}).info.title` } })
    // The peer's launcher bundles its worker first, which is not counted.
    times.push(performance.now() - (server.started ?? ready - server.ready_ms))
    client.close()
    await server.stop()
  }
  return { start_ms: median(times) }
}

const runs = new Map()
function measure(isPeer, workload, spec, concurrency) {
  // On execute the peer gets its best case, the smallest spec.
  const chosen = isPeer && workload.startsWith('execute') ? 'petstore' : spec
  const key = [isPeer, workload, chosen, concurrency].join()
  if (!runs.has(key)) runs.set(key, workload === 'start' ? firstAnswer(isPeer) : (isPeer ? theirs : ours)(workload, chosen, concurrency))
  return runs.get(key)
}

const UNITS = { p50_ms: 'p50 ms', calls_per_s: 'calls/s', cpu_ms_per_call: 'CPU ms a call', peak_pss_mb: 'peak MB', start_ms: 'ms to first answer' }
const round = (number) => Number(number.toPrecision(3))
console.log('| Workload | Spec | Measure | Peer | codemode | Better by | Target |\n|---|---|---|--:|--:|--:|--:|')
for (const [workload, spec, concurrency, field, target] of [
  ['search-lookup', 'github', 1, 'p50_ms', 250],
  ['search-scan', 'github', 1, 'p50_ms', 120],
  ['search-deep', 'github', 1, 'p50_ms', 18],
  ['search-scan', 'petstore', 1, 'p50_ms', 3],
  ['execute-one', 'github', 1, 'p50_ms', 3],
  ['execute-one', 'github', 8, 'calls_per_s', 3],
  ['execute-one', 'github', 1, 'cpu_ms_per_call', 2],
  ['execute-fanout', 'github', 1, 'p50_ms', 2],
  ['execute-pages', 'github', 1, 'p50_ms', 3],
  ['execute-slow', 'github', 200, 'calls_per_s', 4],
  ['search-scan', 'github', 8, 'peak_pss_mb', 6],
  ['start', 'github', 1, 'start_ms', 2],
  // The peer runs out of memory on these.
  ['search-lookup', 'stripe', 1, 'p50_ms'],
  ['search-lookup', 'graph', 1, 'p50_ms'],
  ['search-scan', 'stripe', 1, 'p50_ms'],
  ['search-scan', 'graph', 1, 'p50_ms'],
]) {
  const name = `| \`${workload}\` | ${spec} | ${UNITS[field]}${concurrency > 1 ? `, ${concurrency} at once` : ''} |`
  if (!new RegExp(options.only).test(name)) continue
  const own = (await measure(false, workload, spec, concurrency))[field]
  const peer = target && !options['no-peer'] ? (await measure(true, workload, spec, concurrency))[field] : undefined
  const ratio = field === 'calls_per_s' ? own / peer : peer / own
  console.log(`${name} ${peer ? round(peer) : ''} | ${round(own)} | ${peer ? `${round(ratio)}×` : ''} | ${target ? `${target}×` : ''} |`)
}
const slow = await runs.get([false, 'execute-slow', 'github', 200].join())
if (slow) console.log(`\nA call in flight takes ${round((slow.peak_pss_mb - slow.start_pss_mb) / 200)} MB.`)
await upstream.stop()
