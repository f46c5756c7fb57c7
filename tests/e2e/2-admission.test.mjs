// What the API server accepts and refuses.
import assert from 'node:assert/strict'
import { readFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import YAML from 'yaml'
import { ROOT } from '../lib/serve.mjs'
import { Namespace, SYSTEM, helm, kubectl, resource, run, until } from './cluster.mjs'

await helm()
const namespace = await Namespace.create('admission')
const bare = (spec, name = 'a') => resource(name, { origin: 'https://api.invalid' }, { secretRef: undefined, caBundleRef: undefined, search: undefined, ...spec })

test('each mistake is refused with the message that codemode check gives', async () => {
  await namespace.apply(bare({}), '--dry-run=server')
  for (const { name, spec, says } of JSON.parse(readFileSync(join(ROOT, 'tests/invalid-resources.json')))) {
    await assert.rejects(namespace.apply(bare(spec, name), '--dry-run=server'), ({ message }) => message.includes(says) || assert.fail(message))
  }
  await assert.rejects(namespace.apply(bare({ specUrl: 'file:///etc/hostname' }), '--dry-run=server'), /only with `codemode serve`/)
  await namespace.apply(bare({ policy: { deny: Array.from({ length: 2000 }, (_, n) => ({ paths: [`/${n}`] })) } }), '--dry-run=server', '--server-side')
})

test('every example is accepted, and so is the plain manifest', async () => {
  for (const file of readdirSync(join(ROOT, 'examples'))) {
    const objects = YAML.parseAllDocuments(readFileSync(join(ROOT, 'examples', file), 'utf8')).map((document) => document.toJS())
    // This cluster lacks the Gateway API's CRDs.
    assert.match(await namespace.apply(objects.filter(({ kind }) => kind !== 'HTTPRoute'), '--dry-run=server'), /codemodeapi.*created/)
  }
  await kubectl('apply', '--server-side', '--force-conflicts', '--dry-run=server', '-f', join(ROOT, 'deploy/codemode.yaml'))
  await assert.rejects(run('helm', ['template', join(ROOT, 'charts/codemode'), '--set=imagee.tag=1']), /imagee/)
  const digest = `sha256:${'a'.repeat(64)}`
  assert.match(await run('helm', ['template', join(ROOT, 'charts/codemode'), `--set=image.digest=${digest}`]), new RegExp(`--image=localhost/codemode@${digest}`))
})

test('every field is documented', async () => {
  const undocumented = (schema, path) => Object.entries(schema.properties ?? schema.items?.properties ?? {})
    .flatMap(([name, field]) => [...(field.description ? [] : [`${path}.${name}`]), ...undocumented(field, `${path}.${name}`)])
  const { spec, status } = (await namespace.get('crd/codemodeapis.codemode.dev')).spec.versions[0].schema.openAPIV3Schema.properties
  assert.deepEqual(undocumented({ properties: { spec, status } }, ''), [])
  await until('kubectl explain', async () => /How long one call may run/.test(await kubectl('explain', 'codemodeapi.spec.limits.timeoutMs')))
})

test('an author may name only what they could read themselves', async () => {
  await namespace.kubectl('create', 'role', 'author', '--verb=get,create,update,patch', '--resource=codemodeapis')
  await namespace.kubectl('create', 'role', 'own', '--verb=get', '--resource=secrets,configmaps', '--resource-name=mine')
  await namespace.kubectl('create', 'role', 'tokens', '--verb=create', '--resource=serviceaccounts/token', '--resource-name=mine')
  for (const role of ['author', 'own', 'tokens']) await namespace.kubectl('create', 'rolebinding', role, `--role=${role}`, '--user=author')
  const apply = (spec, ...args) => namespace.apply(bare({ replicas: 0, ...spec }), '--as=author', ...args)
  const mine = { name: 'mine' }
  const headers = (last) => Array.from({ length: 8 }, (_, n) => ({ type: 'Header', name: `h${n}`, secretRef: n === 7 ? last : mine }))
  const places = [
    (ref) => ({ secretRef: ref }),
    (ref) => ({ credentials: headers(ref) }),
    (ref) => ({ specCredential: { type: 'Bearer', secretRef: ref } }),
    (ref) => ({ proxy: { url: 'http://proxy.invalid', secretRef: ref } }),
    (ref) => ({ callers: { tlsSecretRef: ref } }),
    (ref) => ({ search: { provider: 'OpenAi', secretRef: ref } }),
    (ref) => ({ pod: { imagePullSecrets: [...Array.from({ length: 7 }, () => mine), ref] } }),
    (ref) => ({ caBundleRef: ref }),
    (ref) => ({ specUrl: undefined, specConfigMapRef: ref }),
    (ref) => ({ serviceAccount: ref }),
  ]
  const fields = readFileSync(join(ROOT, 'crds/codemodeapis.yaml'), 'utf8').match(/^ +\w*[sS]ecretRef:$/gm)
  assert.equal(fields.length, 6, 'a new field that names a Secret needs a check in the admission policy, and a case here')
  await apply(Object.assign({}, ...places.slice(1).map((place) => place(mine))), '--dry-run=server')
  for (const place of places) await assert.rejects(apply(place({ name: 'theirs' }), '--dry-run=server'), /you may not .* theirs/)
  await apply({ secretRef: mine })
  await assert.rejects(apply({ secretRef: { name: 'theirs' } }), /you may not read Secret theirs/)
  await namespace.remove()
})

test('the operator may create Secrets and do nothing else with them', async () => {
  const may = (verb) => namespace.kubectl('auth', 'can-i', verb, 'secrets', `--as=system:serviceaccount:${SYSTEM}:codemode-operator`).then(() => verb, () => [])
  assert.deepEqual((await Promise.all(['create', 'get', 'list', 'watch', 'update', 'patch', 'delete'].map(may))).flat(), ['create'])
})
