// Text, base64 and randomness.
(function (/** @type {Host} */ host) {
  'use strict';
  const { ops } = host;

  /** @param {ArrayBuffer | ArrayBufferView} data */
  const view = (data) => (ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data));

  class TextEncoder {
    encoding = 'utf-8';

    encode(text = '') {
      return ops.encode(String(text));
    }
  }

  class TextDecoder {
    /** @type {Uint8Array[]} */
    #pending = [];

    constructor(label = 'utf-8', { fatal = false } = {}) {
      if (ops.decode(new Uint8Array(), label, false) === null) throw new RangeError(`Unknown encoding "${label}"`);
      this.encoding = label.toLowerCase();
      this.fatal = fatal;
    }

    /**
     * With `stream`, the text comes with the last piece.
     * @param {ArrayBuffer | ArrayBufferView} data
     */
    decode(data = new Uint8Array(), { stream = false } = {}) {
      this.#pending.push(stream ? view(data).slice() : view(data));
      if (stream) return '';
      const pieces = this.#pending.splice(0);
      const text = ops.decode(pieces.length === 1 ? pieces[0] : host.use('blob').concat(pieces), this.encoding, this.fatal);
      if (text === null) throw new TypeError(`The data is not valid ${this.encoding}`);
      return text;
    }
  }

  /** @param {string} message */
  const invalidCharacter = (message) => Object.assign(new Error(message), { name: 'InvalidCharacterError' });

  /** @param {unknown} input */
  function btoa(input) {
    const text = String(input);
    if (/[^\0-\xff]/.test(text)) throw invalidCharacter('btoa takes Latin-1 only; use new TextEncoder().encode(text).toBase64()');
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return ops.to_base64(bytes);
  }

  /** @param {unknown} input */
  function atob(input) {
    const bytes = ops.from_base64(String(input).replace(/[\t\n\f\r ]/g, ''));
    if (bytes === null) throw invalidCharacter('atob takes base64 text');
    let text = '';
    for (let i = 0; i < bytes.length; i += 8192) text += Reflect.apply(String.fromCharCode, null, bytes.subarray(i, i + 8192));
    return text;
  }

  const crypto = {
    /** @param {ArrayBufferView} array */
    getRandomValues(array) {
      ops.random(view(array));
      return array;
    },
    randomUUID() {
      const bytes = new Uint8Array(16);
      ops.random(bytes);
      bytes[6] = (bytes[6] & 0x0f) | 0x40;
      bytes[8] = (bytes[8] & 0x3f) | 0x80;
      const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
      return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    },
  };

  return { view, TextEncoder, TextDecoder, atob, btoa, crypto };
});
