// A service account's three uses. The first is ten tasks on the cluster's own API, through the two tools alone.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { ROOT } from '../lib/serve.mjs'
import { BASICS, Namespace, PING, helm, kubectl, mock, processesOf, resource, until } from './cluster.mjs'

await helm()
const namespace = await Namespace.create('tasks')
await namespace.apply(BASICS)
await namespace.kubectl('apply', '-f', join(ROOT, 'examples/kubernetes.yaml'))
await namespace.reaches('cluster', 'Serving')
await until('the Service', () => namespace.callOnce('cluster', 'search', '1'))
after(namespace.remove)
const search = (input) => namespace.callOnce('cluster', 'search', input)
const execute = (body) => namespace.callOnce('cluster', 'execute', `async () => {
  const maps = '/api/v1/namespaces/{namespace}/configmaps', one = maps + '/{name}', params = { namespace: 'tasks' }, named = (name) => ({ ...params, name })
  ${body}
}`)
const stored = async (name) => (await namespace.get(`configmap/${name}`)).data

test('1. find how to create a ConfigMap, and create seven', async () => {
  const [hit] = JSON.parse(await search({ query: 'create a config map', limit: 1 }))
  assert.deepEqual([hit.method, hit.path, hit.requiresAuth], ['POST', '/api/v1/namespaces/{namespace}/configmaps', true])
  assert.match(await search(`describe("POST", "${hit.path}")`), /data\?: \{ \[key: string\]: string \}/)
  const statuses = await execute(`const create = (n) => api.request({ method: 'POST', path: maps, params, body: { metadata: { name: 'm' + n, labels: { set: 'x' } }, data: { n: String(n) } } })
    return (await Promise.all([1, 2, 3, 4, 5, 6, 7].map(create))).map((response) => response.status).join()`)
  assert.equal(statuses, Array(7).fill(201).join())
})

test('2. list them in pages of two', async () => {
  assert.equal(await execute(`const names = []
    for await (const map of api.paginate({ path: maps, params, query: { limit: 2, labelSelector: 'set=x' } })) names.push(map.metadata.name)
    return names.join()`), 'm1,m2,m3,m4,m5,m6,m7')
})

test('3. patch with an object, and with a list of operations', async () => {
  await execute(`await api.request({ method: 'PATCH', path: one, params: named('m1'), body: { data: { added: 'é' } } })
    await api.request({ method: 'PATCH', path: one, params: named('m1'), body: [{ op: 'remove', path: '/data/n' }] })`)
  assert.deepEqual(await stored('m1'), { added: 'é' })
})

test('4. find the content type of server-side apply, and use it', async () => {
  const contentType = /"(application\/apply-patch\+yaml)"/.exec(await search('describe("PATCH", "/api/v1/namespaces/tasks/configmaps/x")'))[1]
  await execute(`await api.request({ method: 'PATCH', path: one, params: named('applied'), query: { fieldManager: 'agent' }, contentType: '${contentType}',
    body: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'applied' }, data: { a: '1' } } })`)
  assert.deepEqual(await stored('applied'), { a: '1' })
})

test('5. read, change and replace, and meet a conflict the second time', async () => {
  assert.equal(await execute(`const { data: map } = await api.request({ path: one, params: named('m2') })
    const put = (n) => api.request({ method: 'PUT', path: one, params: named('m2'), body: { ...map, data: { n } } })
    await put('first')
    return put('second').catch((error) => error.status + ' ' + error.data.reason)`), '409 Conflict')
  assert.deepEqual(await stored('m2'), { n: 'first' })
})

test("6. find a pod, and read its container's log as text", async () => {
  const [hit] = JSON.parse(await search({ query: 'read the logs of a pod', limit: 1 }))
  assert.match(await execute(`const [pod] = await api.paginate({ path: '/api/v1/namespaces/tasks/pods', query: { fieldSelector: 'status.phase=Running' } }).toArray()
    const { data } = await api.request({ path: '${hit.path}', params: named(pod.metadata.name), query: { container: 'gate', limitBytes: 2000 } })
    return typeof data + ' ' + data.split('\\n')[0]`), /^string \{.*loaded the spec/)
})

test('7. join Services to the pods that they select', async () => {
  assert.equal(await execute(`const list = (kind, query) => api.paginate({ path: '/api/v1/namespaces/tasks/' + kind, query }).toArray()
    const count = async ({ metadata, spec }) => metadata.name + ':' + (await list('pods', { labelSelector: Object.entries(spec.selector).map((pair) => pair.join('=')).join() })).length
    return (await Promise.all((await list('services')).map(count))).join()`), 'cluster:1')
})

test('8. store bytes, and get the same back', async () => {
  assert.equal(await execute(`await api.request({ method: 'POST', path: maps, params, body: { metadata: { name: 'bytes' }, binaryData: { b: Uint8Array.of(0, 255) } } })
    return [...atob((await api.request({ path: one, params: named('bytes') })).data.binaryData.b)].map((c) => c.charCodeAt(0))`), '[0,255]')
})

test("9. be forbidden by the API, and tell that from the gate's refusal", async () => {
  await assert.rejects(execute(`await api.request({ path: '/api/v1/namespaces/tasks/secrets' })`), /^Error: API error 403: .*system:serviceaccount:tasks:agent/)
  await assert.rejects(execute(`await api.request({ path: maps, params, headers: { 'Impersonate-User': 'admin' } })`), /Refused by the gate/)
})

test('10. delete each with a precondition, and see that they are gone', async () => {
  assert.equal(await execute(`const mine = () => api.paginate({ path: maps, params, query: { labelSelector: 'set=x' } }).toArray()
    for (const { metadata: { name, uid } } of await mine()) await api.request({ method: 'DELETE', path: one, params: named(name), body: { preconditions: { uid } } })
    return (await mine()).length`), '0')
})

test('the token is in the gate alone', async () => {
  const [pod] = await namespace.pods('cluster')
  const token = (container) => processesOf(pod, container)[0].read('root/etc/codemode/serviceaccount/token')
  assert.deepEqual([token('gate').startsWith('ey'), token('sandbox')], [true, ''])
})

test("service-account tokens identify callers, by the cluster's own keys", async () => {
  const { issuer } = JSON.parse(await kubectl('get', '--raw', '/.well-known/openid-configuration'))
  const jwt = { issuer, audience: 'mcp', clusterKeys: true, requiredClaims: { 'kubernetes.io.serviceaccount.name': 'agent' } }
  await namespace.apply(resource('by-jwt', await mock(), { serviceAccount: { name: 'agent' }, callers: { type: 'Jwt', jwt } }))
  await namespace.reaches('by-jwt', 'Serving')
  const callAs = async (account, audience) => namespace.callOnce('by-jwt', 'execute', PING, (await namespace.kubectl('create', 'token', account, `--audience=${audience}`)).trim())
  await until('a call', async () => (await callAs('agent', 'mcp')) === 'ok')
  await assert.rejects(callAs('agent', 'other'), /HTTP 401/)
  await assert.rejects(callAs('default', 'mcp'), /HTTP 403/)
})

test('a role is assumed by web identity', async () => {
  const keys = '<Credentials><AccessKeyId>ASIATEST</AccessKeyId><SecretAccessKey>secret-key</SecretAccessKey><SessionToken>session-token</SessionToken></Credentials>'
  const aws = await mock(({ url }, send) => url !== '/spec' && send(200, url === '/sts' ? Buffer.from(keys) : 'ok'))
  const credential = { type: 'AwsSigV4', region: 'eu-west-1', service: 'execute-api', roleArn: 'arn:aws:iam::1:role/r', tokenUrl: `${aws.origin}/sts` }
  await namespace.apply(resource('aws', aws, { secretRef: undefined, credentials: [credential], serviceAccount: { name: 'agent', audience: 'sts.amazonaws.com' } }))
  await until('a call', () => namespace.reaches('aws', 'Serving').then(() => namespace.callOnce('aws', 'execute', PING)))
  const form = new URLSearchParams(aws.seen.find(({ url }) => url === '/sts').body)
  assert.deepEqual([form.get('Action'), JSON.parse(Buffer.from(form.get('WebIdentityToken').split('.')[1], 'base64url')).aud], ['AssumeRoleWithWebIdentity', ['sts.amazonaws.com']])
  assert.match(aws.seen.at(-1).authorization, /^AWS4-HMAC-SHA256 Credential=ASIATEST\//)
})
