// What the cluster tests share: kubectl and Helm, mock APIs that pods can reach, and MCP through a Service.
import assert from 'node:assert/strict'
import { execFile, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, readdirSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { ROOT, eventually, scratch } from '../lib/serve.mjs'
import { Client } from '../peer/client.mjs'

assert.ok(process.env.CONTAINERD_ADDRESS, 'run these through `make e2e`, which makes a cluster for them')

export const SYSTEM = 'codemode-system'
export const API_TOKEN = 'api-token-for-the-tests'

export function run(program, args, input) {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { maxBuffer: 1 << 28 }, (error, out, errors) => (error ? reject(new Error(`${program} ${args.join(' ')}: ${errors}${out}`)) : resolve(out)))
    child.stdin.on('error', () => {}).end(input)
  })
}

export const kubectl = (...args) => run('kubectl', args)
export const until = (what, check, seconds = 60) => eventually(what, check, seconds, 250)
export const NODE_IP = JSON.parse(await kubectl('get', 'nodes', '-o', 'json')).items[0].status.addresses.find(({ type }) => type === 'InternalIP').address

export class Namespace {
  constructor(name) {
    this.name = name
  }

  /** Every namespace enforces the restricted Pod Security level. */
  static async create(name) {
    const namespace = new Namespace(name)
    await namespace.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } } })
    await until('its default service account', () => namespace.get('serviceaccount/default'))
    return namespace
  }

  kubectl = (...args) => kubectl('-n', this.name, ...args)
  get = async (...args) => JSON.parse(await this.kubectl('get', '-o', 'json', ...args))
  apply = (objects, ...args) => run('kubectl', ['-n', this.name, 'apply', '-f', '-', ...args], JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [objects].flat() }))
  patch = (object, patch) => this.kubectl('patch', object, '--type=merge', '-p', JSON.stringify(patch))
  pods = async (api) => (await this.get('pods', '-l', `codemode.dev/api=${api}`)).items.filter((pod) => !pod.metadata.deletionTimestamp)
  token = async (api) => atob((await this.get(`secret/${api}-mcp-token`)).data.token)
  url = async (api) => `http://${(await this.get(`service/${api}`)).spec.clusterIP}:8080/mcp`
  rolledOut = (deployment) => this.kubectl('rollout', 'status', `deployment/${deployment}`, '--timeout=120s')
  remove = () => this.kubectl('delete', 'codemodeapis', '--all', '--wait=false')

  /** Waits for the Ready condition of the current generation to have this reason. */
  reaches(api, reason, seconds = 60) {
    return until(`${api} to be ${reason}`, async () => {
      const { metadata, status } = await this.get(`codemodeapi/${api}`)
      const ready = status.conditions.find(({ type }) => type === 'Ready')
      assert.deepEqual([ready.reason, ready.observedGeneration, status.observedGeneration], [reason, metadata.generation, metadata.generation], ready.message)
      return { ...status, ...ready }
    }, seconds)
  }

  /** A function that calls a tool through the Service and gives its text, or throws it. */
  async connect(api, token) {
    const client = new Client(await this.url(api), { headers: [`authorization: Bearer ${token ?? (await this.token(api))}`] })
    const call = async (name, input) => {
      const { content, isError } = await client.rpc('tools/call', { name, arguments: typeof input === 'string' ? { code: input } : input })
      if (isError) throw new Error(content[0].text)
      return content[0].text
    }
    return Object.assign(call, { close: () => client.close() })
  }

  async callOnce(api, tool, input, token) {
    const call = await this.connect(api, token)
    return call(tool, input).finally(call.close)
  }
}

export const system = new Namespace(SYSTEM)

/** Installs or upgrades the packaged chart. */
export async function helm(...values) {
  await Namespace.create(SYSTEM)
  const chart = (await run('helm', ['package', join(ROOT, 'charts/codemode'), '--destination', scratch])).trim().split(': ')[1]
  const notes = await run('helm', ['upgrade', '--install', 'codemode', chart, '-n', SYSTEM, '--reset-values', '--force-conflicts', ...values.map((value) => `--set=${value}`)])
  await system.rolledOut('codemode-operator')
  return notes
}

export const leader = () => until('a leader', async () => {
  const pod = await system.get(`pod/${(await system.get('lease/codemode-operator')).spec.holderIdentity}`)
  return !pod.metadata.deletionTimestamp && pod
})

export const metricsOf = async (pod) => (await fetch(`http://${pod.status.podIP}:9090/metrics`)).text()

/** The processes of a container, as this machine numbers them. The container's first comes first. */
export function processesOf(pod, container) {
  const id = pod.status.containerStatuses.find(({ name }) => name === container).containerID.split('//')[1]
  const read = (pid, file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, 'utf8')
    } catch {
      return '' // It has just ended.
    }
  }
  const pids = readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && read(pid, 'cgroup').includes(id))
  const processes = pids.map((pid) => ({ pid: Number(pid), status: read(pid, 'status'), read: (file) => read(pid, file) })).filter(({ status }) => status)
  return processes.sort((a, b) => /^NSpid:.*\t1$/m.test(b.status) - /^NSpid:.*\t1$/m.test(a.status))
}

const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(scratch, name))
execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=mock', '-addext', `subjectAltName=IP:${NODE_IP}`,
  '-addext', 'basicConstraints=critical,CA:FALSE', '-keyout', key, '-out', certificate], { stdio: 'ignore' })

export const SMALL_SPEC = { openapi: '3.1.0', info: { title: 'Small' }, paths: { '/{name}': { get: {} } } }

/** An HTTPS server on the node. `handle` may answer; else /spec is a small spec, and the rest echoes whether the token was right. */
export async function mock(handle = () => false) {
  const seen = []
  const server = createServer({ key: readFileSync(key), cert: readFileSync(certificate), keepAliveTimeout: 600_000 }, async (request, response) => {
    const entry = { method: request.method, url: request.url, authorization: request.headers.authorization, body: await text(request) }
    const send = (status, body, headers) => response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(Buffer.isBuffer(body) ? body : JSON.stringify(body))
    seen.push(entry)
    if (await handle(entry, send, response)) return
    if (entry.url === '/spec') return send(200, SMALL_SPEC)
    send(entry.authorization?.startsWith(`Bearer ${API_TOKEN}`) ? 200 : 401, 'ok')
  })
  await once(server.listen(0, NODE_IP).unref(), 'listening')
  server.on('connection', (socket) => socket.unref())
  return { origin: `https://${NODE_IP}:${server.address().port}`, seen }
}

export const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData })
export const configMap = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data })
export const BASICS = [secret('api', { token: API_TOKEN }), configMap('ca', { 'ca.crt': readFileSync(certificate, 'utf8') })]

/** A CodemodeApi for a mock. It needs BASICS beside it. */
export function resource(name, { origin }, spec = {}) {
  const base = { specUrl: `${origin}/spec`, allowedHosts: [origin], secretRef: { name: 'api' }, caBundleRef: { name: 'ca' }, search: { provider: 'Keywords' } }
  return { apiVersion: 'codemode.dev/v1alpha1', kind: 'CodemodeApi', metadata: { name }, spec: { ...base, ...spec } }
}

export const PING = 'async () => (await api.request({ path: "/ping" })).data'
