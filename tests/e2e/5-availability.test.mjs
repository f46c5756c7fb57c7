// No call is lost under steady load through the Service, with two replicas.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { API_TOKEN, BASICS, Namespace, PING, helm, leader, mock, processesOf, resource, secret, until } from './cluster.mjs'

await helm()
const api = await mock(() => sleep(30, false))
const namespace = await Namespace.create('availability')
await namespace.apply([...BASICS, resource('a', api, { replicas: 2 })])
after(namespace.remove)
const settled = async () => {
  await namespace.reaches('a', 'Serving')
  await namespace.rolledOut('a')
  await until('the old pods to go', async () => (await namespace.get('pods')).items.length === 2, 120)
}
await settled()
await until('the Service', () => namespace.callOnce('a', 'execute', PING))
const CLIENTS = 6

/** Runs `disturb` under load, and gives the errors. Half of the clients keep their connection; half make a new one for each call. */
async function failuresDuring(t, disturb) {
  const [failures, clients] = [[], await Promise.all(Array.from({ length: CLIENTS }, () => namespace.connect('a')))]
  let [calls, isRunning] = [0, true]
  const load = clients.map(async (call, index) => {
    for (; isRunning && calls < 100_000; calls++) {
      await call('execute', PING).then((text) => assert.equal(text, 'ok')).catch((error) => failures.push(error.message))
      if (index % 2) call.close()
      await sleep(20)
    }
    call.close()
  })
  try {
    await sleep(1000)
    await disturb()
    await settled()
    await sleep(1000)
  } finally {
    isRunning = false
    await Promise.all(load)
  }
  t.diagnostic(`${failures.length} of ${calls} calls failed`)
  assert.ok(calls > 50)
  return failures
}

for (const [name, disturb] of Object.entries({
  'a rolling update': () => namespace.patch('codemodeapi/a', { spec: { limits: { maxRequests: 100 } } }),
  'a deleted pod': async () => namespace.kubectl('delete', 'pod', (await namespace.pods('a'))[0].metadata.name),
  'a rotated Secret': async () => {
    await namespace.apply(secret('api', { token: `${API_TOKEN}-2` }))
    await namespace.kubectl('annotate', 'pods', '--all', 'nudge=1')
    await until('the new token', () => api.seen.slice(-40).every(({ authorization }) => authorization.endsWith('-2')), 120)
  },
  'a helm upgrade that rolls every pod': async () => {
    await helm('image.pullPolicy=Never')
    await until('the new pods', async () => (await namespace.pods('a')).every((pod) => pod.spec.containers[0].imagePullPolicy === 'Never'))
  },
  'a killed operator': async () => process.kill(processesOf(await leader(), 'operator')[0].pid, 'SIGKILL'),
})) {
  test(`${name} fails no call`, async (t) => assert.deepEqual(await failuresDuring(t, disturb), []))
}

test('a killed sandbox fails only the calls in flight, and its pod serves again', async (t) => {
  const [pod] = await namespace.pods('a')
  const failures = await failuresDuring(t, async () => {
    process.kill(processesOf(pod, 'sandbox')[0].pid, 'SIGKILL')
    await until('the restart', async () => (await namespace.get(`pod/${pod.metadata.name}`)).status.containerStatuses.some(({ restartCount, ready }) => restartCount === 1 && ready))
  })
  assert.ok(failures.length <= CLIENTS && failures.every((message) => message.includes('worker ended')), failures.join('\n'))
  await until('the pod', async () => (await fetch(`http://${pod.status.podIP}:9090/readyz`)).ok)
})
