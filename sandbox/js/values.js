// Values and errors that JSON has no form for, made readable.
(function (/** @type {Host} */ host) {
  'use strict';
  const global = /** @type {Data} */ (globalThis);

  /**
   * Behind `toJSON` of the built-in types.
   * @param {any} value
   */
  function plain(value) {
    if (value instanceof Map) {
      return [...value.keys()].some((key) => typeof key === 'object' || typeof key === 'symbol') ? [...value] : Object.fromEntries(value);
    }
    if (value instanceof Error) {
      const { name, message, cause, errors } = /** @type {AggregateError} */ (value);
      return Object.assign({ name, message, cause, errors }, value);
    }
    if (value instanceof Promise) return '[Promise: await it]';
    if (value instanceof RegExp) return String(value);
    if (value instanceof ArrayBuffer) value = new Uint8Array(value);
    if (value instanceof Uint8Array) {
      // Computed only if it is written: a request's body sets its bytes aside.
      return { byteLength: value.length, get base64() { return host.ops.to_base64(value); } };
    }
    return [...value];
  }

  /** @param {unknown} value */
  function stringifyCyclic(value) {
    /** @type {{ original: unknown, written: unknown }[]} */
    const ancestors = [];
    return JSON.stringify(value, /** @this {Data} */ function (key, written) {
      if (typeof written !== 'object' || written === null) return written;
      while (ancestors.length > 0 && ancestors[ancestors.length - 1].written !== this) ancestors.pop();
      const original = this[key];
      if (ancestors.some((ancestor) => ancestor.original === original)) return '[Circular]';
      if (ancestors.length > 200) return '[Nested too deeply]';
      ancestors.push({ original, written });
      return written;
    });
  }

  /**
   * One line of text for any value.
   * @param {unknown} value
   * @returns {string}
   */
  function show(value) {
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (typeof value === 'function') return `[Function ${value.name}]`;
    return typeof value === 'object' ? stringifyCyclic(value) : String(value);
  }

  /**
   * The message and the stack of whatever was thrown.
   * @param {any} error
   */
  function explain(error) {
    try {
      if (!(error instanceof Error)) return [`Uncaught ${show(error)}`, ''];
      let message = error.name === 'ApiError' ? error.message : show(error);
      if (error.cause !== undefined) message += `\nCaused by: ${show(error.cause)}`;
      if (error instanceof AggregateError) message += error.errors.slice(0, 5).map((each) => `\n- ${show(each)}`).join('');
      if (message.includes('Maximum call stack')) message += `. ${host.cycleHint() || 'The recursion passed the stack limit.'}`;
      if (/Invalid (string|array) length|Out of memory|Icu error/.test(message)) {
        message += '. Values must also fit in limits.memoryMb.';
      }
      if (/^ReferenceError: (api|fetch) is not defined/.test(message)) {
        message += '. search has no network; call the API with the execute tool.';
      }
      return [message, String(error.stack)];
    } catch {
      return ['Uncaught exception that cannot be shown', ''];
    }
  }

  /** @param {Answer} answer */
  function gateError({ error }) {
    return Object.assign(new Error(error?.message), error);
  }

  /** @param {Answer} answer */
  function apiError({ status, headers, data, hint }) {
    const body = data === null ? '(no body)' : data instanceof Uint8Array ? `(${data.length} bytes)` : show(data);
    const excerpt = body.length > 2000 ? `${body.slice(0, 2000)}\u2026 (the error's data has the rest)` : body;
    const error = new Error(`API error ${status}: ${excerpt}${hint ? `\n${hint}` : ''}`);
    return Object.assign(error, { name: 'ApiError', status, headers, data });
  }

  /**
   * A reviver that makes a BigInt of each integer that a number would round.
   * @param {string} _
   * @param {unknown} value
   * @param {{ source?: string }} context
   */
  function keepDigits(_, value, { source = '' }) {
    return typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  }

  /**
   * Models sometimes write `async (api) =>` or `async ({ spec }) =>`; each parameter gets what it asks for.
   * @param {Function} entry
   */
  function argumentsFor(entry) {
    const names = /\(([^)]*)\)|(\w+)\s*=>/.exec(String(entry))?.slice(1).join('') ?? '';
    return names.split(',').map((name) => global[name.trim()] ?? global);
  }

  return { plain, stringifyCyclic, show, explain, gateError, apiError, keepDigits, argumentsFor };
});
