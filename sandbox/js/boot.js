// Runs once, before the snapshot: shapes the global object, and lets go of all that deno_core put there.
// It is given the modules that every call needs.
(function (/** @type {((host: Host) => void)[]} */ parts) {
  'use strict';
  const global = /** @type {Data} */ (globalThis);
  const { core, primordials, internals } = global.__bootstrap;
  Object.freeze = global.__freeze;

  const ops = /** @type {Data} */ ({});
  for (const [name, op] of Object.entries(core.ops)) {
    if (name.startsWith('op_cm_')) ops[name.slice('op_cm_'.length)] = op;
  }
  const modules = /** @type {Data} */ ({ __proto__: null });
  const host = /** @type {Host} */ ({ ops, use: (name) => (modules[name] ??= ops.module(name)(host)) });
  for (const part of parts) part(host);

  /**
   * @param {object} object
   * @param {string} name
   * @param {unknown} value
   */
  const define = (object, name, value) => Object.defineProperty(object, name, { value, writable: true, configurable: true });

  /**
   * A global that costs nothing until it is read.
   * @param {string} name
   * @param {() => unknown} make
   */
  function defineLazy(name, make) {
    Object.defineProperty(global, name, {
      configurable: true,
      get() {
        define(global, name, make());
        return global[name];
      },
      set(value) {
        define(global, name, value);
      },
    });
  }

  const lazyGlobals = {
    blob: ['Blob', 'File', 'FormData'],
    clone: ['structuredClone'],
    console: ['console'],
    encoding: ['TextEncoder', 'TextDecoder', 'atob', 'btoa', 'crypto'],
    fetch: ['Headers', 'Request', 'Response', 'AbortController', 'AbortSignal'],
    timers: ['setTimeout', 'setInterval', 'clearTimeout', 'clearInterval', 'queueMicrotask', 'performance'],
    url: ['URL', 'URLSearchParams'],
  };
  for (const [module, names] of Object.entries(lazyGlobals)) {
    for (const name of names) defineLazy(name, () => host.use(module)[name]);
  }
  define(global, 'searchEndpoints', host.searchEndpoints);
  define(global, 'describe', host.describe);

  // JSON.stringify would write these as {}, or throw.
  /** @this {unknown} */
  function toJSON() {
    return host.use('values').plain(this);
  }
  const TypedArray = Object.getPrototypeOf(Uint8Array);
  for (const type of [Map, Set, Error, RegExp, Promise, ArrayBuffer, TypedArray, Iterator]) define(type.prototype, 'toJSON', toJSON);
  define(BigInt.prototype, 'toJSON', /** @this {bigint} */ function () {
    return JSON.rawJSON(`${this}`);
  });

  // A JsRuntime looks these up when it starts, for an event loop that is never run here. With stand-ins, its own
  // JavaScript is garbage and stays out of the snapshot.
  const standIns = /** @type {Data} */ ({ ops: {}, errorConstructors: {} });
  const idle = () => {};
  for (const name of [
    '__eventLoopTick', '__processTimers', '__drainNextTickAndMacrotasks', '__handleRejections', '__setTickInfo',
    '__setImmediateInfo', '__setTimerInfo', 'buildCustomError', 'runImmediateCallbacks', 'setUpAsyncStub',
  ]) standIns[name] = idle;
  for (const object of [core, primordials, internals]) {
    for (const name of Reflect.ownKeys(object)) Reflect.deleteProperty(object, name);
  }
  delete global.__bootstrap;
  delete global.__freeze;
  global.Deno = { core: standIns };

  /**
   * Runs in each isolate, ahead of its call. V8 adds some globals only after it has read the snapshot.
   * @param {string} catalogName
   * @param {string} globals
   * @param {number} allowance
   */
  global.__prepare = (catalogName, globals, allowance) => {
    for (const name of ['__prepare', 'Deno', 'WebAssembly', 'SharedArrayBuffer', 'Atomics']) delete global[name];
    defineLazy('queueMicrotask', () => host.use('timers').queueMicrotask);
    host.allowance = allowance;
    define(global, catalogName, host.openSpec());
    for (const [name, value] of Object.entries(host.parseJson(globals))) define(global, name, value);
    return host.dispatch;
  };
});
