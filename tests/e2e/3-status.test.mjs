// Each fault has its own reason, and mends by itself once its cause is gone.
import assert from 'node:assert/strict'
import { after, describe, test } from 'node:test'
import { API_TOKEN, BASICS, NODE_IP, Namespace, PING, helm, leader, mock, resource, run, secret, system, until } from './cluster.mjs'

await helm()
const broken = { '/down': true, '/page': true }
const api = await mock(({ url }, send) => {
  if (!(url in broken)) return false
  if (!broken[url]) return send(200, { openapi: '3.0.0', paths: { '/ping': { get: {} } } })
  return url === '/down' ? send(503, {}) : send(200, Buffer.from('<html>Sign in</html>'))
})
const namespace = await Namespace.create('status')
await namespace.apply([...BASICS, secret('misspelt', { tokn: API_TOKEN })])
after(namespace.remove)

describe('faults', { concurrency: true }, () => {
  for (const [name, spec, reason, advice, mend] of [
    ['no-secret', { secretRef: { name: 'late' } }, 'SecretMissing', /Secret late .* Create it/, () => namespace.apply(secret('late', { token: API_TOKEN }))],
    ['no-key', { secretRef: { name: 'misspelt' } }, 'SecretKeyMissing', /its keys are: tokn/, () => namespace.apply(secret('misspelt', { token: API_TOKEN }))],
    ['down', { specUrl: `${api.origin}/down` }, 'SpecUnreachable', /503.*Check specUrl/, () => (broken['/down'] = false)],
    ['page', { specUrl: `${api.origin}/page` }, 'SpecInvalid', /HTML page/, () => (broken['/page'] = false)],
    ['base', { baseUrl: 'https://other.invalid' }, 'BaseUrlNotAllowed', /Add .* to allowedHosts/, () => namespace.apply(resource('base', api))],
  ]) {
    test(reason, async () => {
      await namespace.apply(resource(name, api, spec))
      assert.match((await namespace.reaches(name, reason, 30)).message, advice)
      await until('the event', async () => (await namespace.kubectl('events', '--for', `codemodeapi/${name}`)).match(`Warning +${reason}`))
      await mend()
      await namespace.reaches(name, 'Serving', 180)
      await until('a call', async () => (await namespace.callOnce(name, 'execute', PING)) === 'ok')
    })
  }

  test('a caller token that was deleted is made again', async () => {
    await namespace.apply(resource('token', api))
    await namespace.reaches('token', 'Serving')
    const old = await namespace.token('token')
    // A changed annotation makes the kubelet bring a pod's Secrets up to date at once.
    const nudge = async () => namespace.kubectl('annotate', 'pods', '-l', 'codemode.dev/api=token', '--overwrite', `nudge=${Date.now()}`)
    await namespace.kubectl('delete', 'secret/token-mcp-token')
    await until('a new token', async () => (await nudge()) && (await namespace.token('token')) !== old, 120)
    await until('it to work', async () => (await nudge()) && (await namespace.callOnce('token', 'execute', PING)) === 'ok', 120)
  })
})

test('Ready stays right when the operator cannot reach the pods', async () => {
  await namespace.remove()
  const rule = ['FORWARD', '-s', (await leader()).status.podIP, '!', '-d', NODE_IP, '-p', 'tcp', '--dport', '9090', '-j', 'DROP']
  await run('iptables', ['-I', ...rule])
  try {
    await namespace.apply([resource('cut-off', api), resource('cut-off-broken', api, { secretRef: { name: 'absent' } })])
    assert.equal((await namespace.reaches('cut-off', 'Serving')).operations, undefined, 'the gate must really be out of reach')
    assert.equal((await namespace.reaches('cut-off-broken', 'Starting')).status, 'False')
  } finally {
    await run('iptables', ['-D', ...rule])
  }
  await until('the details', async () => (await namespace.reaches('cut-off', 'Serving')).operations === 1)
  await namespace.remove()
})

test('ImagePullFailed', async () => {
  const patch = [{ op: 'replace', path: '/spec/template/spec/containers/0/args/1', value: '--image=localhost/codemode:late' }]
  await system.kubectl('patch', 'deployment/codemode-operator', '--type=json', '-p', JSON.stringify(patch))
  await system.rolledOut('codemode-operator')
  await leader()
  await namespace.apply(resource('image', api))
  assert.match((await namespace.reaches('image', 'ImagePullFailed', 30)).message, /localhost\/codemode:late cannot be pulled/)
  await run('ctr', ['images', 'tag', '--force', 'localhost/codemode:dev', 'localhost/codemode:late'])
  await namespace.reaches('image', 'Serving', 120)
})
