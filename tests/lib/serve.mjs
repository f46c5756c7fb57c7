// Starts `codemode serve` for the tests and benchmarks that are written in JavaScript.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, openSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { Client } from '../peer/client.mjs'

export const ROOT = resolve(import.meta.dirname, '../..')
export const BINARY = join(ROOT, 'target/release/codemode')
export const CALLER_TOKEN = 'caller-token'
export const API_TOKEN = 'bench-token'

export const scratch = mkdtempSync(join(tmpdir(), 'codemode-'))
const children = new Set()
process.on('exit', () => {
  for (const child of children) child.kill()
  rmSync(scratch, { recursive: true, force: true })
})

export const fromPackage = (path) => join(ROOT, 'tests/node_modules', path)

/** A file of the data that is kept outside the project. */
export function fromData(path) {
  const file = resolve(process.env.CODEMODE_DATA ?? join(ROOT, '../shared'), path)
  if (!existsSync(file)) throw new Error(`${file} is missing; set CODEMODE_DATA (see docs/contributing.md)`)
  return file
}

let files = 0
export function scratchFile(content, ending = '') {
  const path = join(scratch, `${files++}${ending}`)
  writeFileSync(path, content)
  return path
}

/** Spawns a program that ends with this one at the latest. */
export function start(command, args, options) {
  const child = spawn(command, args, options)
  children.add(child)
  child.stop = async () => {
    if (children.delete(child) && child.exitCode === null && child.kill()) await once(child, 'exit')
  }
  return child
}

/** Starts one of the scripts in peer/, and gives the JSON line that it prints when ready. */
export async function startPeerScript(name, ...args) {
  const child = start(process.execPath, [join(ROOT, 'tests/peer', name), ...args], { stdio: ['ignore', 'pipe', 'inherit'] })
  const [line] = await once(createInterface({ input: child.stdout }), 'line')
  return { ...JSON.parse(line), stop: child.stop }
}

export async function eventually(what, check, seconds = 60, everyMs = 5) {
  const deadline = performance.now() + seconds * 1000
  for (let last; ; await sleep(everyMs)) {
    try {
      const value = await check()
      if (value) return value
    } catch (error) {
      last = error
    }
    if (performance.now() > deadline) throw new Error(`timed out waiting for ${what}`, { cause: last })
  }
}

/** A manifest for a spec file. Unless `settings` say otherwise, the one allowed host does not exist. */
export function manifest(specPath, settings = {}, objects = []) {
  const spec = { specUrl: pathToFileURL(specPath).href, allowedHosts: ['api.invalid'], secretRef: { name: 'api' }, ...settings }
  const documents = [
    { kind: 'Secret', metadata: { name: 'api' }, stringData: { token: API_TOKEN } },
    { apiVersion: 'codemode.dev/v1alpha1', kind: 'CodemodeApi', metadata: { name: 'test' }, spec },
    ...objects,
  ]
  return scratchFile(documents.map((document) => `---\n${JSON.stringify(document)}\n`).join(''), '.yaml')
}

export const KEYWORDS = { search: { provider: 'Keywords' } }
export const UNLIMITED = { callsPerSecond: 1e6, maxConcurrentCalls: 256 }

export async function serve(specPath, settings, objects, args = []) {
  const file = manifest(specPath, settings, objects)
  const started = performance.now()
  const child = start(BINARY, ['serve', '-f', file, '--listen=127.0.0.1:0', '--admin-listen=127.0.0.1:0', ...args], {
    env: { ...process.env, CODEMODE_MCP_TOKEN: CALLER_TOKEN },
    stdio: ['ignore', openSync(`${file}.audit`, 'w'), 'pipe'],
  })
  const { mcp: url, admin } = await new Promise((resolve, reject) => {
    createInterface({ input: child.stderr }).once('line', (line) => (line.includes('"mcp"') ? resolve(JSON.parse(line)) : reject(new Error(line))))
  })
  const connect = (token = CALLER_TOKEN) => new Client(url, { headers: [`authorization: Bearer ${token}`] })
  const client = connect()
  const call = async (name, input, through = client) => {
    const { content, isError } = await through.rpc('tools/call', { name, arguments: typeof input === 'string' ? { code: input } : input })
    if (isError) throw new Error(content[0].text)
    return content[0].text
  }
  const read = async (path) => (await fetch(admin + path)).text()
  const status = async () => JSON.parse(await read('/status'))
  const metric = async (name) => Number((await read('/metrics')).split('\n').find((line) => line.startsWith(`${name} `))?.split(' ')[1])
  const settled = await eventually('the spec', async () => {
    const now = await status()
    return (now.ready || !['Starting', 'SandboxUnavailable', undefined].includes(now.problem?.reason)) && now
  })
  const stop = () => (client.close(), child.stop())
  if (!settled.ready) {
    await stop()
    throw new Error(settled.problem.message)
  }
  const indexed = () => eventually('the search index', () => metric('codemode_search_index_ready'), 300, 50)
  const json = async (...call_) => JSON.parse(await call(...call_))
  return { url, pid: child.pid, started, client, connect, call, json, status, metric, indexed, stop }
}

export function processTree(pid) {
  const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '')
  return [pid, ...(read(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? []).flatMap(processTree)]
}

function sumOver(pid, measure) {
  return processTree(pid).reduce((sum, each) => {
    try {
      return sum + measure(each)
    } catch {
      return sum // It has just ended.
    }
  }, 0)
}

export const memoryMb = (pid) => sumOver(pid, (each) => /^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${each}/smaps_rollup`, 'utf8'))[1] / 1024)
export const descriptors = (pid) => sumOver(pid, (each) => readdirSync(`/proc/${each}/fd`).length)
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]
