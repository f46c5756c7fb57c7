// `fetch` and its classes. It goes through the same gate as `api.request`, and never follows a redirect.
(function (/** @type {Host} */ host) {
  'use strict';
  const { Pairs, NAME } = host.use('pairs');

  class Headers extends Pairs {
    /** @param {unknown} [init] */
    constructor(init) {
      super(init ?? []);
    }

    /** @param {unknown} name */
    [NAME](name) {
      return String(name).toLowerCase();
    }

    /** @param {string} name */
    get(name) {
      return this.has(name) ? this.getAll(name).join(', ') : null;
    }

    entries() {
      /** @type {Set<string>} */
      const names = new Set(super.entries().map((/** @type {string[]} */ [name]) => name));
      return [...names].sort().map((name) => [name, this.get(name)]).values();
    }

    toJSON() {
      return Object.fromEntries(this.entries());
    }
  }

  class Response {
    #body;

    /**
     * @param {unknown} body
     * @param {{ status?: number, statusText?: string, headers?: unknown, url?: string }} init
     */
    constructor(body = null, { status = 200, statusText = '', headers, url = '' } = {}) {
      this.#body = body ?? '';
      this.status = status;
      this.statusText = statusText;
      this.ok = status >= 200 && status <= 299;
      this.redirected = false;
      this.url = url;
      this.headers = new Headers(headers);
    }

    /** @returns {Promise<Uint8Array>} */
    async bytes() {
      return host.use('blob').bytesOf(this.#body).slice();
    }

    async arrayBuffer() {
      return (await this.bytes()).buffer;
    }

    async blob() {
      return new (host.use('blob').Blob)([this.#body], { type: this.headers.get('content-type') ?? '' });
    }

    async text() {
      return host.ops.decode(host.use('blob').bytesOf(this.#body), 'utf-8', false) ?? '';
    }

    async json() {
      return host.parseJson(await this.text());
    }

    clone() {
      return new Response(this.#body, this);
    }
  }

  class Request {
    /**
     * @param {unknown} input
     * @param {Data} [init]
     */
    constructor(input, init) {
      /** @type {Data} */
      const options = { ...(input instanceof Request ? input : { url: String(input) }), ...init };
      this.url = options.url;
      this.method = options.method ?? 'GET';
      this.headers = new Headers(options.headers);
      this.body = options.body;
      /** @type {AbortSignal | undefined} */
      this.signal = options.signal;
    }
  }

  class AbortSignal {
    aborted = false;
    /** @type {unknown} */
    reason;
    /** @type {Set<() => void>} */
    listeners = new Set();

    /** @type {(type: string, listener: () => void) => void} */
    addEventListener = (_type, listener) => void this.listeners.add(listener);

    /** @type {(type: string, listener: () => void) => void} */
    removeEventListener = (_type, listener) => void this.listeners.delete(listener);

    throwIfAborted() {
      if (this.aborted) throw this.reason;
    }

    /** @param {number} delay */
    static timeout(delay) {
      const controller = new AbortController();
      host.use('timers').setTimeout(() => controller.abort(Object.assign(new Error('Timed out'), { name: 'TimeoutError' })), delay);
      return controller.signal;
    }
  }

  class AbortController {
    signal = new AbortSignal();

    /** @param {unknown} reason */
    abort(reason = Object.assign(new Error('Aborted'), { name: 'AbortError' })) {
      if (this.signal.aborted) return;
      Object.assign(this.signal, { aborted: true, reason });
      for (const listener of this.signal.listeners) listener();
    }
  }

  /**
   * Aborting stops the wait, not a request that has been sent.
   * @param {unknown} input
   * @param {Data} [init]
   */
  async function fetch(input, init) {
    const { url, method, headers, body, signal } = new Request(input, init);
    signal?.throwIfAborted();
    /** @type {Payload} */
    const { kind, files, text, bytes } = body === undefined || body === null ? {} : host.use('body').toPayload(body);
    const asked = host.ask(true, { method, path: url, headers, kind, files, fetch: true }, text, bytes);
    /** @type {Answer} */
    const answer = await new Promise((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason));
      asked.then(resolve, reject);
    });
    if (answer.error) throw host.use('values').gateError(answer);
    return new Response(answer.data, answer);
  }

  return { fetch, Headers, Request, Response, AbortController, AbortSignal };
});
