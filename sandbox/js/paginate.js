// `api.paginate`: the items of every page. next-page.js works out what comes next.
(function (/** @type {Host} */ host) {
  'use strict';
  const { nextPage, read } = host.use('next-page');
  const ITEM_KEYS = ['items', 'data', 'results', 'value', 'values', 'records', 'entries', 'elements', 'content', 'hits', 'nodes', 'edges'];
  const OTHER_LISTS = /^_?(errors?|warnings?|links?|included|includes|meta|metadata|paging|pagination|schemas)$/;

  /**
   * The dotted paths of the arrays in a page that could be its items, the likeliest alone if there is one.
   * @param {any} data
   * @returns {string[]}
   */
  function listsIn(data, depth = 0) {
    if (Array.isArray(data)) return [''];
    if (typeof data !== 'object' || data === null || depth > 1) return [];
    const keys = Object.keys(data).filter((key) => !OTHER_LISTS.test(key));
    const direct = keys.filter((key) => Array.isArray(data[key]));
    const usual = ITEM_KEYS.find((key) => direct.includes(key));
    if (usual !== undefined) return [usual];
    if (direct.length > 0) return direct;
    return keys.flatMap((key) => listsIn(data[key], depth + 1).map((path) => `${key}.${path}`));
  }

  /**
   * @param {any} data
   * @returns {string | undefined} undefined for a page with no items
   */
  function findItems(data) {
    const lists = listsIn(data);
    const filled = lists.filter((path) => read(data, path).length > 0);
    if (filled.length === 1) return filled[0];
    // Some APIs leave out an empty list.
    const isEmpty = data === null || (typeof data === 'object' && Object.keys(data).every((key) => /kind|etag|token|meta|total|count|cursor|next|more/i.test(key)));
    if (filled.length === 0 && (lists.length > 0 || isEmpty)) return undefined;
    const found = filled.length > 0 ? `several lists (${filled.join(', ')})` : 'no list';
    throw new TypeError(`api.paginate found ${found} in the response. Name the one to read, as in { items: "data.users" }`);
  }

  /**
   * @param {any} data
   * @param {string | undefined} path
   * @param {boolean} mustExist
   * @returns {any[]}
   */
  function itemsAt(data, path, mustExist) {
    const items = path === undefined ? undefined : read(data, path);
    if (Array.isArray(items) || items === null || (items === undefined && !mustExist)) return items ?? [];
    throw new TypeError(`api.paginate found no list at "${path}"; the response has: ${Object.keys(data ?? {}).join(', ')}`);
  }

  /** @param {Data} options */
  async function* paginate(options) {
    const { items: itemsPath, maxItems = Infinity, nextPath, cursorPath, cursorParam, pageParam, offsetParam, ...first } = options;
    const named = { nextPath, cursorPath, cursorParam, pageParam, offsetParam };
    /** @type {Progress} */
    const progress = { pages: 0, items: 0, pageSize: 0, convention: '', mayRepeat: false, mayBePastEnd: false };
    const requested = new Set();
    let [request, path, previous] = [first, itemsPath, ''];
    while (request !== undefined && progress.items < maxItems) {
      const page = await host.request(request, true).catch((error) => {
        if (!(progress.mayBePastEnd && [400, 404, 416, 422].includes(error.status))) throw error;
      });
      if (page === undefined) return;
      path ??= findItems(page.data);
      const items = itemsAt(page.data, path, itemsPath !== undefined && progress.pages === 0);
      const fingerprint = JSON.stringify(items);
      if (items.length === 0 || fingerprint !== previous) {
        for (const item of items) {
          yield item;
          if (++progress.items >= maxItems) return;
        }
        progress.pages++;
      } else if (!progress.mayRepeat) {
        return host.ops.notice(`api.paginate stopped after ${progress.items} items: the API gave the same page again, so it cannot tell whether more exist.`);
      }
      previous = fingerprint;
      progress.pageSize = Math.max(progress.pageSize, items.length);
      request = nextPage({ request, page, items, path, named, progress });
      const key = JSON.stringify(request);
      if (requested.has(key) && items.length === 0) return;
      if (requested.has(key)) throw new Error(`api.paginate is going round in a circle after ${progress.items} items: the API names the same next page again`);
      requested.add(key);
    }
  }

  const ADVICE = 'Read api.paginate with `for await`, or `await api.paginate(...).toArray()`';
  const misused = () => {
    throw new TypeError(ADVICE);
  };

  return {
    /** @param {Data} options */
    paginate(options) {
      const pages = paginate(options ?? {});
      const extras = { toArray: () => Array.fromAsync(pages), toJSON: () => `[${ADVICE}]`, [Symbol.iterator]: misused };
      return Object.defineProperty(Object.assign(pages, extras), 'length', { get: misused });
    },
  };
});
