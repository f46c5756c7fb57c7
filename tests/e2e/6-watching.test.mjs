// Metrics, alerts, the dashboard and logs, with a real Prometheus; and an Ingress, with a real controller.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import YAML from 'yaml'
import { ROOT, scratch, scratchFile, start } from '../lib/serve.mjs'
import { BASICS, NODE_IP, Namespace, PING, helm, leader, metricsOf, mock, resource, run, system, until } from './cluster.mjs'

await helm()
const api = await mock(({ url, authorization }, send) => url === '/echo' && send(200, authorization))
const namespace = await Namespace.create('watching')
await namespace.apply([...BASICS, resource('library', api, { replicas: 2, limits: { maxRequests: 2 } })])
await namespace.reaches('library', 'Serving')
await namespace.rolledOut('library')
after(namespace.remove)
const pods = [...(await namespace.pods('library')), await leader()]
const chartFile = (name) => join(ROOT, 'charts/codemode/files', name)
const everything = `await api.request({ path: '/echo' }); await fetch('https://other.invalid').catch(() => {}); await fetch('/a').catch(() => {})`

test('every query of the dashboard has an answer from a real Prometheus', async (t) => {
  const config = { global: { scrape_interval: '1s' }, rule_files: [chartFile('alerts.yaml')], scrape_configs: [{ job_name: 'codemode', static_configs: [{ targets: pods.map((pod) => `${pod.status.podIP}:9090`) }] }] }
  const prometheus = start('prometheus', [`--config.file=${scratchFile(JSON.stringify(config))}`, `--storage.tsdb.path=${join(scratch, 'tsdb')}`, '--web.listen-address=127.0.0.1:19090'], { stdio: 'ignore' })
  t.after(prometheus.stop)
  for (const { title, targets } of JSON.parse(readFileSync(chartFile('dashboard.json'))).panels) {
    await until(title, async () => {
      await namespace.callOnce('library', 'execute', everything)
      const { data } = await (await fetch(`http://127.0.0.1:19090/api/v1/query?${new URLSearchParams({ query: targets[0].expr })}`)).json()
      return data.result.some(({ value }) => Number.isFinite(Number(value[1])))
    })
  }
})

test('promtool passes the metrics and the alerts, and each metric is documented', async () => {
  const manual = readFileSync(join(ROOT, 'docs/metrics.md'), 'utf8')
  for (const metrics of await Promise.all(pods.map(metricsOf))) {
    await run('promtool', ['check', 'metrics'], metrics)
    for (const [, name] of metrics.matchAll(/^# TYPE (\S+)/gm)) assert.ok(manual.includes(`\`${name}\``), `docs/metrics.md lacks ${name}`)
  }
  await run('promtool', ['test', 'rules', join(ROOT, 'tests/e2e/alerts.test.yaml')])
  const rendered = await run('helm', ['template', join(ROOT, 'charts/codemode'), '--show-only=templates/monitoring.yaml', '--set=monitoring.podMonitor=true,monitoring.alerts=true,monitoring.dashboard=true,monitoring.labels.a=b'])
  const objects = YAML.parseAllDocuments(rendered).map((document) => document.toJS())
  const [monitor, rules, dashboard] = ['PodMonitor', 'PrometheusRule', 'ConfigMap'].map((kind) => objects.find((object) => object?.kind === kind))
  const { key, values } = monitor.spec.selector.matchExpressions[0]
  assert.ok(pods.every((pod) => values.includes(pod.metadata.labels[key]) && pod.spec.containers[0].ports.some(({ name }) => name === monitor.spec.podMetricsEndpoints[0].port)))
  assert.deepEqual([rules.spec, dashboard.data['codemode.json']], [YAML.parse(readFileSync(chartFile('alerts.yaml'), 'utf8')), readFileSync(chartFile('dashboard.json'), 'utf8')])
})

test('logs are JSON', async () => {
  const logs = [await namespace.kubectl('logs', '-l', 'codemode.dev/api=library', '--all-containers', '--tail=-1'), await system.kubectl('logs', pods[2].metadata.name)]
  const lines = logs.join('').trim().split('\n').map((line) => JSON.parse(line))
  assert.ok(['loaded the spec', 'became the leader'].every((text) => lines.some(({ message }) => message === text)) && lines.some(({ audit }) => audit === 'call'))
})

test("the example's Ingress reaches both replicas", async (t) => {
  const [, ingress] = YAML.parseAllDocuments(readFileSync(join(ROOT, 'examples/ingress.yaml'), 'utf8')).map((document) => document.toJS())
  delete ingress.spec.tls
  await namespace.apply(ingress)
  const traefik = start('traefik', [`--entrypoints.web.address=${NODE_IP}:18000`, '--providers.kubernetesingress.namespaces=watching', '--global.checkNewVersion=false', '--global.sendAnonymousUsage=false'], { stdio: 'ignore' })
  t.after(traefik.stop)
  const headers = [`host: ${ingress.spec.rules[0].host}`, `authorization: Bearer ${await namespace.token('library')}`, 'content-type: application/json', 'accept: application/json, text/event-stream']
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'execute', arguments: { code: PING } } })
  const call = async () => JSON.parse(await run('curl', ['-sS', ...headers.flatMap((header) => ['-H', header]), '-d', body, `http://${NODE_IP}:18000/mcp`])).result.content[0].text
  await until('the route', call)
  const counts = () => Promise.all(pods.slice(0, 2).map(async (pod) => Number(/outcome="ok",tool="execute"} (\d+)/.exec(await metricsOf(pod))[1])))
  const before = await counts()
  for (let round = 0; round < 6; round++) assert.equal(await call(), 'ok')
  assert.ok((await counts()).every((count, index) => count > before[index]))
})
