// Many resources, and the end of an installation.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { eventually } from '../lib/serve.mjs'
import { Namespace, SYSTEM, helm, leader, processesOf, resource, run } from './cluster.mjs'

const COUNT = 500
await helm()
const namespace = await Namespace.create('scale')

test('500 resources get all their children from a small operator', async (t) => {
  const [operator] = processesOf(await leader(), 'operator')
  const started = performance.now()
  await namespace.apply(Array.from({ length: COUNT }, (_, n) => resource(`api-${n}`, { origin: 'https://api.invalid' }, { replicas: 0 })), '--server-side')
  const applied = performance.now()
  const count = async (kinds) => (await namespace.kubectl('get', kinds, '-l', 'codemode.dev/api', '--no-headers')).split('\n').filter(Boolean).length
  await eventually('the Deployments, which come last', async () => (await count('deployments')) === COUNT, 180, 1000)
  const done = performance.now()
  assert.equal(await count('services,configmaps,secrets'), 3 * COUNT)
  await namespace.reaches(`api-${COUNT - 1}`, 'ScaledToZero')
  const peakMb = /^VmHWM:\s+(\d+)/m.exec(operator.read('status'))[1] / 1024
  t.diagnostic(`kubectl took ${Math.round(applied - started)} ms; all children after ${Math.round(done - started)} ms; the operator peaked at ${Math.round(peakMb)} MB resident`)
  assert.ok(peakMb < 50)
})

test('uninstalling keeps the CRD and the resources', async () => {
  await run('helm', ['uninstall', 'codemode', '-n', SYSTEM])
  assert.equal((await namespace.get('codemodeapi/api-0')).metadata.name, 'api-0')
})
