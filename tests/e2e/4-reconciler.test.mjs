// What the operator writes, leaves alone, and puts back.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { BASICS, Namespace, PING, SYSTEM, helm, kubectl, leader, mock, processesOf, resource, system, until } from './cluster.mjs'

await helm()
const api = await mock()
const namespace = await Namespace.create('reconciler')
await namespace.apply(BASICS)
after(namespace.remove)
const podNames = async () => (await namespace.pods('a')).map((pod) => pod.metadata.name).join()
const replicasAre = (count) => until(`${count} replicas`, async () => (await namespace.get('deployment/a')).spec.replicas === count)

test('pod settings reach the pods, and a change rolls them', async () => {
  await namespace.apply(resource('a', api))
  await namespace.reaches('a', 'Serving')
  const [before, token] = [await podNames(), await namespace.token('a')]
  await kubectl('create', 'priorityclass', 'agents', '--value=10')
  const pod = {
    labels: { team: 'x', 'codemode.dev/api': 'other' },
    annotations: { note: 'y' },
    gateResources: { limits: { memory: '160Mi' }, requests: { cpu: '0.02' } },
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    tolerations: [{ key: 'spot', operator: 'Exists' }],
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' }],
    priorityClassName: 'agents',
    imagePullSecrets: [{ name: 'pull' }],
  }
  await namespace.apply(resource('a', api, { pod, globals: { n: 1 }, service: { type: 'NodePort' }, networkPolicy: {} }))
  await namespace.reaches('a', 'Serving')
  const [{ metadata, spec }] = await namespace.pods('a')
  assert.notEqual(metadata.name, before)
  assert.deepEqual([metadata.labels.team, metadata.annotations.note, spec.priority, spec.imagePullSecrets], ['x', 'y', 10, pod.imagePullSecrets])
  assert.deepEqual(spec.containers[0].resources, { limits: { memory: '160Mi' }, requests: { cpu: '20m', memory: '160Mi' } })
  assert.deepEqual((await namespace.get('service/a')).spec.ports.map(({ port, nodePort }) => [port, nodePort > 0]), [[8080, true]])
  assert.equal((await namespace.get('networkpolicy/a')).spec.ingress.length, 2)
  await until('the new pod to answer', async () => (await namespace.callOnce('a', 'search', 'n', token)) === '1')
})

test('in steady state it writes nothing', async () => {
  const writes = async () => (await kubectl('get', '--raw', '/metrics')).split('\n')
    .filter((line) => /^apiserver_request_total.*verb="(APPLY|PATCH|POST|PUT|DELETE)"/.test(line) && /verb="APPLY"|resource="(codemodeapis|secrets)"|group="events.k8s.io"/.test(line))
  await until('the old pod to go', async () => (await namespace.get('pods')).items.length === 1)
  await sleep(3000)
  const before = await writes()
  assert.ok(before.length > 0)
  // Longer than two rounds of asking the gate.
  await sleep(45_000)
  assert.deepEqual(await writes(), before)
})

test('a deleted or edited child is put back, and what others add survives', async () => {
  await namespace.kubectl('label', 'deployment/a', 'service/a', 'owner=others')
  await namespace.kubectl('rollout', 'restart', 'deployment/a')
  await namespace.kubectl('delete', 'configmap/a-codemode')
  await namespace.patch('service/a', { spec: { selector: { 'codemode.dev/api': 'wrong' } } })
  await namespace.kubectl('label', 'networkpolicy/a', 'app.kubernetes.io/managed-by-')
  await namespace.patch('deployment/a', { spec: { template: { spec: { automountServiceAccountToken: true } } } })
  await until('them to be put back', async () => {
    const [, service, policy, deployment] = (await namespace.get('configmap/a-codemode', 'service/a', 'networkpolicy/a', 'deployment/a')).items
    assert.deepEqual([service.spec.selector, policy.metadata.labels['app.kubernetes.io/managed-by']], [{ 'codemode.dev/api': 'a' }, 'codemode-operator'])
    assert.equal(deployment.spec.template.spec.automountServiceAccountToken, false)
    assert.ok(deployment.spec.template.metadata.annotations['kubectl.kubernetes.io/restartedAt'])
    return service.metadata.labels.owner && deployment.metadata.labels.owner
  })
  await namespace.apply(resource('a', api))
  await until('the NetworkPolicy to go', async () => (await namespace.get('networkpolicies')).items.length === 0)
  await namespace.reaches('a', 'Serving')
})

test('neither an autoscaler nor the scale subresource is fought', async () => {
  const before = await podNames()
  await namespace.kubectl('scale', 'deployment/a', '--replicas=2')
  await until('a disruption budget', () => namespace.get('poddisruptionbudget/a'))
  await until('the status to follow', async () => (await namespace.get('codemodeapi/a')).status.replicas === 2)
  await replicasAre(2)
  await namespace.kubectl('scale', 'codemodeapi/a', '--replicas=1')
  await replicasAre(1)
  await until('the budget to go', async () => (await namespace.get('poddisruptionbudgets')).items.length === 0)
  assert.equal((await namespace.get('codemodeapi/a', '--subresource=scale')).status.selector, 'codemode.dev/api=a')
  await until('the first pod to be the one left', async () => (await podNames()) === before)
  // Below its minimum, a real autoscaler acts without metrics.
  await namespace.kubectl('autoscale', 'codemodeapi/a', '--min=2', '--max=2')
  await replicasAre(2)
  await namespace.kubectl('delete', 'hpa/a')
})

test('it takes over nothing, and one bad resource stops no other', async () => {
  await namespace.kubectl('create', 'service', 'clusterip', 'taken', '--tcp=80')
  const unreadable = { topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'k', whenUnsatisfiable: 'Nonsense' }] }
  await namespace.apply([resource('taken', api, { replicas: 0 }), resource('bad', api, { pod: unreadable }), resource('good', api, { replicas: 0 })])
  assert.match((await namespace.reaches('taken', 'NameConflict')).message, /Service named taken already exists/)
  assert.match((await namespace.reaches('bad', 'InvalidResource')).message, /Nonsense/)
  await namespace.reaches('good', 'ScaledToZero')
  assert.deepEqual((await namespace.get('service/taken')).spec.ports.map(({ port }) => port), [80])
  await namespace.kubectl('delete', 'service/taken')
  await namespace.reaches('taken', 'ScaledToZero')

  // One that was stored under a laxer schema cannot even be read.
  const limit = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/limits/properties/timeoutMs/minimum'
  const setMinimum = (value) => kubectl('patch', 'crd/codemodeapis.codemode.dev', '--type=json', '-p', JSON.stringify([{ op: 'replace', path: limit, value }]))
  await setMinimum(-5)
  await until('the laxer schema', () => namespace.apply(resource('malformed', api, { limits: { timeoutMs: -1 } })))
  await namespace.reaches('malformed', 'InvalidResource')
  await setMinimum(50)
  await namespace.apply(resource('after', api, { replicas: 0 }))
  await namespace.reaches('after', 'ScaledToZero')
})

test('a follower takes over within 20 s of the leader stopping dead, and the token stays', async (t) => {
  const [old, token] = [await leader(), await namespace.token('a')]
  // Frozen and not killed: a killed container would restart and carry on under its old name.
  const [{ pid }] = processesOf(old, 'operator')
  process.kill(pid, 'SIGSTOP')
  const stopped = performance.now()
  await namespace.apply(resource('meanwhile', api, { replicas: 0 }))
  await namespace.reaches('meanwhile', 'ScaledToZero', 20)
  t.diagnostic(`hand-over took ${Math.round(performance.now() - stopped)} ms`)
  process.kill(pid, 'SIGKILL')
  assert.notEqual((await leader()).metadata.name, old.metadata.name)
  assert.equal(await namespace.callOnce('a', 'execute', PING, token), 'ok')
})

test('it can be limited to namespaces, and leave user ids to the platform', async () => {
  const outside = await Namespace.create('outside')
  await namespace.remove()
  await helm('watchNamespaces={reconciler}', 'openshift=true')
  await until('the old replicas to go', async () => (await system.get('pods')).items.length === 2)
  await Promise.all([outside, namespace].map((each) => each.apply(resource('limited', api, { replicas: 0 }))))
  await namespace.reaches('limited', 'ScaledToZero')
  assert.ok(!JSON.stringify((await namespace.get('deployment/limited')).spec).includes('runAsUser'))
  assert.equal((await outside.get('codemodeapi/limited')).status, undefined)
  await assert.rejects(outside.kubectl('auth', 'can-i', 'create', 'secrets', `--as=system:serviceaccount:${SYSTEM}:codemode-operator`))
  await outside.remove()
})
