// URL and URLSearchParams, over Rust's `url` crate.
(function (/** @type {Host} */ host) {
  'use strict';
  const { ops } = host;
  const { Pairs, CHANGED, LIST } = host.use('pairs');
  /** In the order in which `op_cm_url` returns them. */
  const PARTS = ['href', 'protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash', 'origin'];

  /** @param {string} query */
  const parseQuery = (query) => ops.parse_query(query.replace(/^\?/, ''));

  class URLSearchParams extends Pairs {
    /** @param {unknown} [init] */
    constructor(init) {
      super(typeof init === 'object' && init !== null ? init : parseQuery(String(init ?? '')));
    }

    get size() {
      return this[LIST].length;
    }

    sort() {
      this[LIST].sort((/** @type {string[]} */ [a], /** @type {string[]} */ [b]) => (a < b ? -1 : a > b ? 1 : 0));
      this[CHANGED]();
    }

    toString() {
      return ops.write_query(this[LIST]);
    }

    toJSON() {
      return this.toString();
    }
  }

  /**
   * @param {unknown} href
   * @param {unknown} [base]
   */
  const parse = (href, base) => ops.url(String(href), base === undefined ? base : String(base), '', '');

  class URL {
    /** @type {string[]} */
    #known = [];
    #isQueryChanged = false;
    /** @type {URLSearchParams | undefined} */
    #query;

    /**
     * @param {unknown} href
     * @param {unknown} [base]
     */
    constructor(href, base) {
      this.#adopt(parse(href, base), href);
    }

    /**
     * @param {string[] | null} parts
     * @param {unknown} input
     */
    #adopt(parts, input) {
      if (parts === null) throw new TypeError(`Invalid URL: ${input}`);
      this.#known = parts;
      this.#isQueryChanged = false;
      if (this.#query) this.#query[LIST] = parseQuery(parts[PARTS.indexOf('search')]);
    }

    /** The query is written back only when the URL is read, so many changes cost one parse. */
    get #parts() {
      if (this.#isQueryChanged) this.#adopt(ops.url(this.#known[0], undefined, 'search', String(this.#query)), this.#query);
      return this.#known;
    }

    get searchParams() {
      if (!this.#query) {
        const query = (this.#query = new URLSearchParams(this.#parts[PARTS.indexOf('search')]));
        query[CHANGED] = () => (this.#isQueryChanged = true);
      }
      return this.#query;
    }

    toString() {
      return this.#parts[0];
    }

    toJSON() {
      return this.#parts[0];
    }

    /** @type {(href: unknown, base?: unknown) => boolean} */
    static canParse = (href, base) => parse(href, base) !== null;

    /** @type {(href: unknown, base?: unknown) => URL | null} */
    static parse = (href, base) => (URL.canParse(href, base) ? new URL(href, base) : null);

    static {
      PARTS.forEach((part, index) => {
        Object.defineProperty(URL.prototype, part, {
          /** @this {URL} */
          get() {
            return this.#parts[index];
          },
          /** @this {URL} */
          set(value) {
            this.#adopt(part === 'href' ? parse(value) : ops.url(this.#parts[0], undefined, part, String(value)), value);
          },
        });
      });
    }
  }

  return { URL, URLSearchParams };
});
