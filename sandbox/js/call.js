// A call from start to finish: runs the script, hands it the gate's answers, and reports how it ended.
(function (/** @type {Host} */ host) {
  'use strict';
  const { ops } = host;
  const { parse, stringify } = JSON;

  /** @type {((answer: Answer) => void)[]} */
  const waiting = [];

  host.parseJson = (text) => (ops.has_long_number(text) ? parse(text, host.use('values').keepDigits) : parse(text));

  host.ask = (isRequest, question, text = '', bytes = undefined) =>
    new Promise((resolve) => {
      const json = stringify(question);
      if (json.length > 65536) throw new RangeError('The URL and headers may take 64 KB in all; send large data as the body');
      waiting[ops.ask(isRequest, json, text, bytes)] = resolve;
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
    if (host.totalAllowance > 2 << 20) host.totalAllowance = 2 << 20;
    let json;
    try {
      json = stringify(value);
    } catch {
      json = host.use('values').stringifyCyclic(value);
    }
    ops.finish(json ?? 'null', true);
  }

  async function run() {
    try {
      ops.run_next();
      let value = await ops.run_next()();
      if (typeof value === 'function') value = await (value.length > 0 ? value(...host.use('values').argumentsFor(value)) : value());
      succeed(value);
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
    resolve(answer);
  }

  // The events are those of `Event` in src/isolate.rs.
  host.dispatch = (event, id, detail) => {
    if (event === 1) return deliver(id, detail);
    if (event === 2) return host.use('timers').fireNext();
    if (detail === 'execute') host.openApi();
    void run();
  };
});
