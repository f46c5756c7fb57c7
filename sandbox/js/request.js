// `api.request`. It only describes a request: the gate encodes it, checks it and sends it.
(function (/** @type {Host} */ host) {
  'use strict';
  const OPTIONS = ['method', 'path', 'params', 'query', 'headers', 'body', 'contentType', 'rawBody'];

  /** @param {any} value */
  const isPlain = (value) => value === undefined || value === null || Object.getPrototypeOf(value) === Object.prototype;

  /**
   * JSON would quietly turn these into other values.
   * @param {string} option
   * @param {any} values
   */
  function checkValues(option, values) {
    for (const name in typeof values === 'object' ? values : undefined) {
      const value = values[name];
      if (value instanceof Promise) throw new TypeError(`${option}.${name} is a promise; await it first`);
      if (typeof value === 'function' || ((typeof value === 'number' || value instanceof Date) && !Number.isFinite(+value))) {
        throw new TypeError(`${option}.${name} is ${typeof value === 'function' ? 'a function' : value}`);
      }
    }
  }

  host.request = async (options, paging) => {
    if (typeof options?.path !== 'string') {
      throw new TypeError('api.request takes one object with a path, such as { method: "GET", path: "/items" }');
    }
    for (const name in options) {
      if (!OPTIONS.includes(name) && name !== 'includeAuthToken') {
        throw new TypeError(`Unknown option "${name}". The options are: ${OPTIONS.join(', ')}`);
      }
    }
    const { method, path, params, contentType, rawBody } = options;
    const query = isPlain(options.query) ? options.query : host.use('body').toQuery(options.query);
    const headers = isPlain(options.headers) ? options.headers : Object.fromEntries(options.headers);
    checkValues('params', params);
    checkValues('query', query);
    checkValues('headers', headers);
    const hasBody = options.body !== undefined && (options.body !== null || !/^(get|head|delete)$/i.test(method ?? 'get'));
    /** @type {Payload} */
    const { kind, files, text, bytes } = hasBody ? host.use('body').toPayload(options.body) : {};
    const question = { method, path, params, query, headers, contentType, rawBody, kind, files, paging };
    const answer = await host.ask(true, question, text, bytes);
    if (answer.error) throw host.use('values').gateError(answer);
    if (answer.body === 'json') {
      try {
        answer.data = host.parseJson(answer.data);
      } catch (error) {
        // A body that only claims to be JSON stays text.
        if (!(error instanceof SyntaxError)) throw error;
      }
    }
    if (answer.status < 200 || answer.status > 299) throw host.use('values').apiError(answer);
    return answer;
  };

  const api = {
    /** @param {RequestOptions} options */
    async request(options) {
      const { status, headers, data } = await host.request(options);
      return { status, headers, data };
    },
    /** @param {unknown} options */
    paginate: (options) => host.use('paginate').paginate(options),
  };

  /** @param {unknown[]} parameters */
  const fetch = (...parameters) => host.use('fetch').fetch(...parameters);

  host.openApi = () => Object.assign(globalThis, { api, fetch });
});
