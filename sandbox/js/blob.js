// Blob, File and FormData.
(function (/** @type {Host} */ host) {
  'use strict';
  const { Pairs, VALUE } = host.use('pairs');
  const { view } = host.use('encoding');
  const BYTES = Symbol();

  /**
   * The bytes of a blob, a buffer or text, without copying where it can.
   * @param {any} part
   * @returns {Uint8Array}
   */
  function bytesOf(part) {
    if (part instanceof Blob) return part[BYTES];
    return ArrayBuffer.isView(part) || part instanceof ArrayBuffer ? view(part) : host.ops.encode(String(part));
  }

  /** @param {Uint8Array[]} parts */
  function concat(parts) {
    const all = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
    let offset = 0;
    for (const part of parts) {
      all.set(part, offset);
      offset += part.length;
    }
    return all;
  }

  class Blob {
    /** @type {Uint8Array} */
    [BYTES];

    /** @param {Iterable<unknown>} parts */
    constructor(parts = [], { type = '' } = {}) {
      this[BYTES] = concat(Array.from(parts, bytesOf));
      this.size = this[BYTES].length;
      this.type = String(type).toLowerCase();
    }

    async bytes() {
      return this[BYTES].slice();
    }

    async arrayBuffer() {
      return this[BYTES].slice().buffer;
    }

    async text() {
      return host.ops.decode(this[BYTES], 'utf-8', false);
    }

    slice(start = 0, end = this.size, type = '') {
      return new Blob([this[BYTES].subarray(start, end)], { type });
    }

    /** @returns {string} */
    get [Symbol.toStringTag]() {
      return this instanceof File ? 'File' : 'Blob';
    }
  }

  class File extends Blob {
    /**
     * @param {Iterable<unknown>} parts
     * @param {string} name
     */
    constructor(parts, name, { type = '', lastModified = Date.now() } = {}) {
      super(parts, { type });
      this.name = String(name);
      this.lastModified = lastModified;
    }
  }

  class FormData extends Pairs {
    /**
     * @param {any} value
     * @param {string} [filename]
     */
    [VALUE](value, filename) {
      if (value instanceof File && filename === undefined) return value;
      const isBinary = value instanceof Blob || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
      return isBinary ? new File([value], filename ?? 'blob', { type: /** @type {any} */ (value).type }) : String(value);
    }
  }

  return { bytesOf, concat, Blob, File, FormData };
});
