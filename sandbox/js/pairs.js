// The list of names and values behind URLSearchParams, FormData and Headers.
(function () {
  'use strict';
  /** Subclasses define these: how a name and a value are stored, and what follows a change. */
  const NAME = Symbol();
  const VALUE = Symbol();
  const CHANGED = Symbol();
  const LIST = Symbol();

  class Pairs {
    /** @type {[string, any][]} */
    [LIST] = [];

    /** @param {any} [pairs] an iterable of pairs, or an object */
    constructor(pairs = []) {
      for (const [name, value] of Symbol.iterator in pairs ? pairs : Object.entries(pairs)) {
        this[LIST].push([this[NAME](name), this[VALUE](value)]);
      }
    }

    /** @param {unknown} name */
    [NAME](name) {
      return String(name).toWellFormed();
    }

    /**
     * @param {unknown} value
     * @param {string} [_filename]
     * @returns {any}
     */
    [VALUE](value, _filename) {
      return String(value).toWellFormed();
    }

    [CHANGED]() {}

    /** @type {(name: string, value: unknown, filename?: string) => void} */
    append(name, value, filename) {
      this[LIST].push([this[NAME](name), this[VALUE](value, filename)]);
      this[CHANGED]();
    }

    /** @type {(name: string, value: unknown, filename?: string) => void} */
    set(name, value, filename) {
      const key = this[NAME](name);
      const first = this[LIST].findIndex((pair) => pair[0] === key);
      if (first >= 0) this[LIST] = this[LIST].filter((pair, index) => pair[0] !== key || index === first);
      this[LIST][first < 0 ? this[LIST].length : first] = [key, this[VALUE](value, filename)];
      this[CHANGED]();
    }

    /** @type {(name: string, value?: unknown) => void} */
    delete(name, value) {
      const key = this[NAME](name);
      this[LIST] = this[LIST].filter((pair) => pair[0] !== key || (value !== undefined && pair[1] !== String(value)));
      this[CHANGED]();
    }

    /** @param {string} name */
    getAll(name) {
      const key = this[NAME](name);
      return this[LIST].filter((pair) => pair[0] === key).map((pair) => pair[1]);
    }

    /** @param {string} name */
    get(name) {
      return this.getAll(name)[0] ?? null;
    }

    /** @type {(name: string, value?: unknown) => boolean} */
    has(name, value) {
      return this.getAll(name).some((stored) => value === undefined || stored === String(value));
    }

    /** @returns {IteratorObject<[string, any]>} */
    entries() {
      return this[LIST].map((pair) => /** @type {[string, any]} */ ([...pair])).values();
    }

    keys() {
      return this.entries().map((pair) => pair[0]);
    }

    values() {
      return this.entries().map((pair) => pair[1]);
    }

    /** @param {(value: any, name: string, pairs: Pairs) => void} callback */
    forEach(callback) {
      for (const [name, value] of this.entries()) callback(value, name, this);
    }

    [Symbol.iterator]() {
      return this.entries();
    }

    get [Symbol.toStringTag]() {
      return this.constructor.name;
    }

    /** @returns {unknown} */
    toJSON() {
      return [...this];
    }
  }

  return { Pairs, NAME, VALUE, CHANGED, LIST };
});
