// Every server scenario of the official conformance suite passes, but for those that need the suite's own fixtures.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { readFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { KEYWORDS, ROOT, scratch, serve } from '../lib/serve.mjs'

const NEEDS_FIXTURES = [
  // Tools such as test_simple_text.
  /^(tools-call|elicitation|input-required-result|tasks)-/,
  /^(json-schema-2020-12|http-custom-header-server-validation)$/,
  // Prompts such as test_simple_prompt, and resources such as test://static-text.
  /^(prompts-get|resources-read)-/,
  /^resources-(templates-read|subscribe|unsubscribe)$/,
]

test('conformance', async (t) => {
  const server = await serve(join(ROOT, 'cli/src/demo/bookshop.yaml'), { ...KEYWORDS, callers: { type: 'None' } })
  t.after(server.stop)
  const results = join(scratch, 'conformance')
  await new Promise((done) => execFile('conformance', ['server', '--url', server.url, '--suite', 'all', '-o', results], { maxBuffer: 1 << 26 }, done))
  const [passed, exempt] = [[], []]
  for (const folder of readdirSync(results)) {
    const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, '')
    const checks = JSON.parse(readFileSync(join(results, folder, 'checks.json')))
    // Four checks within server-stateless call fixture tools too.
    const failures = checks.filter(({ status, errorMessage }) => status === 'FAILURE' && !/does not list the diagnostic tool/.test(errorMessage))
    if (NEEDS_FIXTURES.some((pattern) => pattern.test(scenario))) {
      exempt.push(scenario)
    } else {
      assert.deepEqual(failures.map(({ id, errorMessage }) => `${id}: ${errorMessage}`), [], scenario)
      passed.push(scenario)
    }
  }
  t.diagnostic(`passed: ${passed.join(', ')}`)
  t.diagnostic(`need the suite's fixtures: ${exempt.join(', ')}`)
  for (const scenario of ['server-initialize', 'server-stateless', 'tools-list', 'dns-rebinding-protection']) assert.ok(passed.includes(scenario), scenario)
})
