// `structuredClone`. V8's own refuses proxies, and a clone of the spec must stay as lazy as the original.
(function (/** @type {Host} */ host) {
  'use strict';
  const FLAG_BITS = 3;

  /** @param {unknown} root */
  function structuredClone(root) {
    /** @type {Map<unknown, any>} */
    const copies = new Map();
    /** @type {(() => void)[]} filling is put off, so that depth costs no stack */
    const unfilled = [];
    /** @type {Map<Realm, Realm>} */
    const realms = new Map();

    /**
     * The clone's own copy of the spec, which loads by cloning what the original has.
     * @param {Realm} original
     */
    function realmFor(original) {
      /** @type {Realm} */
      const realm = realms.get(original) ?? Object.assign(host.newRealm(), {
        load: (/** @type {number} */ link) => (realm.loaded[link >> FLAG_BITS] ??= finish(copy(original.load(link)))),
      });
      realms.set(original, realm);
      return realm;
    }

    /** @param {unknown} result */
    function finish(result) {
      for (let fill; (fill = unfilled.pop()); ) fill();
      return result;
    }

    /**
     * @param {any} value
     * @returns {any}
     */
    function copy(value) {
      if (typeof value === 'function' || typeof value === 'symbol' || value instanceof Promise) {
        throw Object.assign(new Error(`${host.use('values').show(value)} cannot be cloned`), { name: 'DataCloneError' });
      }
      if (typeof value !== 'object' || value === null) return value;
      if (!copies.has(value)) copies.set(value, shell(value));
      return copies.get(value);
    }

    /** @param {any} value */
    function shell(value) {
      const tag = value[Symbol.toStringTag];
      if (tag === 'Blob' || tag === 'File') return value;
      if (value instanceof Date) return new Date(value);
      if (value instanceof RegExp) return new RegExp(value);
      if (value instanceof DataView) return new DataView(copy(value.buffer), value.byteOffset, value.byteLength);
      if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return /** @type {Uint8Array} */ (value).slice(0);
      if (value instanceof Error) return Object.assign(new Error(value.message), { name: value.name, stack: value.stack });
      if (value instanceof Map || value instanceof Set) {
        const collection = value instanceof Map ? new Map() : new Set();
        const add = (/** @type {unknown} */ item, /** @type {unknown} */ key) =>
          collection instanceof Map ? collection.set(copy(key), copy(item)) : collection.add(copy(item));
        unfilled.push(() => value.forEach(add));
        return collection;
      }
      const [source, sourceRealm] = value[host.INSIDE] ?? [value];
      /** @type {Data} */
      const target = Array.isArray(source) ? source.slice() : { ...source };
      unfilled.push(() => {
        for (const key of Object.keys(target)) {
          const link = sourceRealm ? host.linkOf(target[key]) : -1;
          // What is loaded may yet be changed, so it is copied now.
          if (link < 0) target[key] = copy(target[key]);
          else realmFor(sourceRealm).loaded[link >> FLAG_BITS] ??= copy(sourceRealm.loaded[link >> FLAG_BITS]);
        }
      });
      return sourceRealm ? new Proxy(target, realmFor(sourceRealm)) : target;
    }

    return finish(copy(root));
  }

  return { structuredClone };
});
