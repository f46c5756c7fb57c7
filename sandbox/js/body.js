// Flattens a request's body into text and bytes. The gate chooses the encoding, since it knows the operation.
(function (/** @type {Host} */ host) {
  'use strict';
  /** Stands for a file within JSON. sidecar/src/request/data.rs reads it. */
  const FILE_KEY = '\0file';

  /** @param {any} value */
  const tagOf = (value) => value?.[Symbol.toStringTag];

  /** @param {unknown} value */
  const isBinary = (value) => ArrayBuffer.isView(value) || ['ArrayBuffer', 'Blob', 'File'].includes(tagOf(value));

  /**
   * @param {any} body
   * @returns {Payload}
   */
  function toPayload(body) {
    if (typeof body === 'string') return { kind: 'text', text: body };
    /** @type {any[]} */
    const binaries = [];
    /**
     * @this {Data}
     * @param {string} key
     * @param {unknown} value
     */
    function setAside(key, value) {
      const original = this[key];
      if (typeof original !== 'object' || original === null) return value;
      if (original instanceof Promise) throw new TypeError(`body${key && `.${key}`} is a promise; await it first`);
      return isBinary(original) ? { [FILE_KEY]: binaries.push(original) - 1 } : value;
    }
    const listKind = /** @type {Data} */ ({ URLSearchParams: 'fields', FormData: 'parts' })[tagOf(body)];
    const kind = listKind ?? (isBinary(body) ? 'bytes' : 'json');
    const text = JSON.stringify(listKind ? [...body] : body, setAside);
    if (text === undefined) throw new TypeError(`body cannot be a ${typeof body}`);
    if (binaries.length === 0) return { kind, text: host.wellFormed(text) };
    const { bytesOf, concat } = host.use('blob');
    /** @type {Uint8Array[]} */
    const contents = binaries.map(bytesOf);
    const files = binaries.map(({ name, type }, i) => ({ name, type: type || undefined, size: contents[i].length }));
    return { kind, text: host.wellFormed(text), files, bytes: contents.length === 1 ? contents[0] : concat(contents) };
  }

  /**
   * A query given as text or as pairs becomes a query string, which the gate sends as it is.
   * @param {any} query
   */
  function toQuery(query) {
    return typeof query === 'string' || (Symbol.iterator in Object(query) && !(query instanceof Map))
      ? String(new (host.use('url').URLSearchParams)(query))
      : query;
  }

  return { toPayload, toQuery };
});
