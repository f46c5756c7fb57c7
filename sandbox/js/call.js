// A call from start to finish: runs the script, hands it the gate's answers, and reports how it ended.
(function (/** @type {Host} */ host) {
  'use strict';
  const { ops } = host;
  const { parse, stringify } = JSON;
  const NEVER_SETTLES =
    'The script awaits a promise that can never settle: no request or timer is pending. Resolve or reject every promise that you make.';

  /** @type {((answer: Answer) => void)[]} */
  const waiting = [];
  let unanswered = 0;
  let hasReturnedNothing = false;

  // JSON.stringify escapes a surrogate only when it has lost its partner, as `.slice` can make it do.
  host.wellFormed = (json) => (json.includes('\\ud') ? json.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length > 2 ? '\ufffd' : escape)) : json);

  host.parseJson = (text) => (ops.has_long_number(text) ? parse(text, host.use('values').keepDigits) : parse(text));

  host.ask = (isRequest, question, text = '', bytes = undefined) =>
    new Promise((resolve) => {
      const json = host.wellFormed(stringify(question));
      if (json.length > 65536) throw new RangeError('The URL and headers may take 64 KB in all; send large data as the body');
      waiting[ops.ask(isRequest, json, text, bytes)] = resolve;
      unanswered++;
    });

  host.searchEndpoints = async (options) => {
    const answer = await host.ask(false, typeof options === 'object' ? { ...options } : { query: options });
    if (answer.error) throw host.use('values').gateError(answer);
    return answer.value;
  };

  host.describe = (method, path) => {
    const answer = parse(ops.describe(stringify(path === undefined ? method : { method, path }) ?? 'null'));
    if (answer.error) throw host.use('values').gateError(answer);
    return answer.value;
  };

  host.fail = (error) => {
    const [message, stack] = host.use('values').explain(error);
    ops.finish(message, false, stack);
  };

  /** @param {unknown} value */
  function succeed(value) {
    if (typeof value === 'string') return ops.finish(value, false);
    if (value === undefined) ops.notice('The script returned undefined. Use `return` to give a result.');
    // More than this would be cut from the result anyway.
    host.totalAllowance = 2 << 20;
    host.isFinishing = true;
    let json;
    try {
      json = stringify(value);
    } catch {
      json = host.use('values').stringifyCyclic(value);
    }
    ops.finish(host.wellFormed(json ?? 'null'), true);
  }

  async function run() {
    try {
      ops.run_next();
      let value = await ops.run_next()();
      if (typeof value === 'function') value = await (value.length > 0 ? value(...host.use('values').argumentsFor(value)) : value());
      // With nothing to return, what it has started is all that the script is for, so that runs to its end.
      if (value === undefined && unanswered > 0) hasReturnedNothing = true;
      else succeed(value);
    } catch (error) {
      host.fail(error);
    }
  }

  /**
   * @param {number} id
   * @param {string} json
   */
  function deliver(id, json) {
    /** @type {Answer} */
    const answer = parse(json);
    answer.data = answer.body === undefined ? null : answer.body === 'bytes' ? ops.body_bytes() : ops.body_text();
    const resolve = waiting[id];
    delete waiting[id];
    unanswered--;
    resolve(answer);
  }

  // The events are those of `Event` in src/isolate.rs.
  host.dispatch = (event, id, detail) => {
    if (event === 1) return deliver(id, detail);
    if (event === 2) return host.use('timers').fireNext();
    if (event === 3) return hasReturnedNothing ? succeed(undefined) : host.fail(new Error(NEVER_SETTLES));
    if (detail === 'execute') host.openApi();
    void run();
  };
});
