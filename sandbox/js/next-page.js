// Reads from a page how to ask for the next one. Each convention gives a request, END, or undefined if it is not in use.
(function (/** @type {Host} */ host) {
  'use strict';
  /**
   * @typedef {object} Context
   * @property {RequestOptions} request
   * @property {Answer} page
   * @property {any[]} items
   * @property {Record<string, string | undefined>} named what the script said of the convention
   * @property {{ pages: number, items: number, pageSize: number, convention: string }} progress
   * @typedef {{ key: string, name: string, value: any }} Field `name` is the key in lower-case letters alone
   * @typedef {RequestOptions | typeof END | undefined} Step
   */
  const END = Symbol();
  const ENVELOPES = /^(meta|metadata|links?|pages?|paging|pagination|pageinfo|responsemetadata|cursors?|next|nextpage|info)$/;
  const NEXT = /^(odata)?next(page|records)?(url|uri|link|href|cursor|token|marker|offset|key|continuationtoken)?$|^(continue|continuation|continuationtoken|endcursor|after|cursor|scrollid)$/;
  const MORE = /^(hasmore(results|items|pages)?|hasnext(page)?|more|moreavailable|istruncated)$/;
  const LAST = /^(islast(page)?|last|lastpage|done)$/;
  const TOTAL = /^(total(count|results|items|elements|size|entries|records)?|odatacount)$/;
  const TOTAL_PAGES = /^(totalpages|pagecount|lastpage|pages)$/;
  const CURSOR_PARAMETER = /^(page|next|nextpage|pagination|continuation|start)?(cursor|token|marker)$|^(pageafter|after|continue|startingafter|afterid)$/;
  const AFTER_ID_PARAMETER = /^(startingafter|after|afterid)$/;
  const PAGE_PARAMETER = /^page(number|no|num|index)?$/;
  const OFFSET_PARAMETER = /^((page)?offset|skip|start(at|index)?)$/;

  /** @param {string} key */
  const simplify = (key) => key.toLowerCase().replace(/[^a-z]/g, '');

  /**
   * @param {any} data
   * @param {string} path a key, or keys joined by dots
   */
  const read = (data, path) => (path === '' ? data : (data?.[path] ?? path.split('.').reduce((at, key) => at?.[key], data)));

  /**
   * The scalars of a response that may be about paging.
   * @param {any} data
   * @returns {Field[]}
   */
  function fieldsOf(data, depth = 0) {
    if (typeof data !== 'object' || data === null || Array.isArray(data) || depth > 3) return [];
    return Object.entries(data).flatMap(([key, member]) => {
      const [name, value] = [simplify(key), typeof member === 'object' ? (member?.href ?? member?.uri ?? member?.link ?? member) : member];
      if (typeof value !== 'object' || value === null) return [{ key, name, value }];
      return ENVELOPES.test(name) ? fieldsOf(value, depth + 1) : [];
    });
  }

  /**
   * @param {Context} context
   * @param {RegExp} pattern
   * @param {string} type
   */
  const field = ({ page }, pattern, type) => fieldsOf(page.data).find(({ name, value }) => pattern.test(name) && typeof value === type)?.value;

  /** @param {Context} context */
  const sentQuery = ({ page }) => Object.fromEntries(host.ops.parse_query(page.url.split('?')[1] ?? ''));

  /**
   * A parameter that the request has or that the operation declares.
   * @param {Context} context
   * @param {RegExp} pattern
   */
  function parameter(context, pattern) {
    const inBody = typeof context.request.body === 'object' ? Object.keys(context.request.body ?? {}) : [];
    const names = [...Object.keys(sentQuery(context)), ...inBody, ...(context.page.parameters ?? [])];
    return names.find((name) => pattern.test(simplify(name)) && name !== 'token');
  }

  /**
   * @param {Context} context
   * @param {string} name
   * @param {unknown} value
   * @returns {RequestOptions}
   */
  function withParameter(context, name, value) {
    const { request, page } = context;
    const isInQuery = name in sentQuery(context) || page.parameters?.includes(name) || typeof request.body !== 'object';
    if (!isInQuery) return { ...request, body: { ...request.body, [name]: value } };
    const [base, query = ''] = page.url.split('?');
    const kept = query.split('&').filter((pair) => pair !== '' && host.ops.parse_query(pair)[0][0] !== name);
    return withUrl(context, `${base}?${[...kept, `${encodeURIComponent(name)}=${encodeURIComponent(String(value))}`].join('&')}`);
  }

  /**
   * @param {Context} context
   * @param {string} url
   * @returns {RequestOptions}
   */
  function withUrl({ request, page }, url) {
    const path = host.ops.url(url, page.url, '', '')?.[0] ?? url;
    return { ...request, path, query: undefined, params: undefined };
  }

  /** @type {(context: Context) => Step} */
  function byLinkHeader(context) {
    const links = [...(context.page.headers.link ?? '').matchAll(/<([^>]*)>[^<]*?\brel="?([^";,]*)/gi)];
    const related = (/** @type {string[]} */ ...names) => links.find((link) => link[2].toLowerCase().split(' ').some((rel) => names.includes(rel)));
    const next = related('next');
    if (next) return withUrl(context, next[1]);
    return related('prev', 'previous', 'first', 'last') || context.page.linked ? END : undefined;
  }

  /** @type {(context: Context) => Step} */
  function byNextField(context) {
    const candidates = fieldsOf(context.page.data).filter(({ name, value }) => NEXT.test(name) && value !== true);
    // A bare `cursor` may be the one that was sent.
    const forward = candidates.filter(({ name }) => name.includes('next'));
    const next = (forward.length > 0 ? forward : candidates).find(({ value }) => value);
    if (next === undefined) return candidates.length > 0 && hasMore(context) !== true ? END : undefined;
    const { key, name, value } = next;
    if (typeof value === 'string' && /^(https?:\/\/|\?|\/.*\?)/.test(value)) return withUrl(context, value);
    if (/url|uri|link|href/.test(name)) return withUrl(context, String(value));
    const isCount = typeof value === 'number' && !/cursor|token/.test(name);
    const patterns = name.includes('offset') ? [OFFSET_PARAMETER] : isCount ? [PAGE_PARAMETER, OFFSET_PARAMETER] : [];
    const own = new RegExp(`^(next)?${name.replace(/^next/, '') || 'next'}$`);
    const declared = [own, ...patterns, CURSOR_PARAMETER].map((pattern) => parameter(context, pattern)).find(Boolean);
    const guessed = key.replace(/^next[_-]?(.?)/i, (_, first) => first.toLowerCase()) || (isCount ? 'page' : 'cursor');
    const chosen = context.named.cursorParam ?? declared ?? guessed;
    return sentQuery(context)[chosen] === String(value) && context.items.length === 0 ? END : withParameter(context, chosen, value);
  }

  /** @type {(context: Context) => Step} */
  function byLastId(context) {
    const name = context.named.cursorParam ?? parameter(context, AFTER_ID_PARAMETER);
    const id = context.page.data?.last_id ?? context.items.at(-1)?.id;
    return name !== undefined && id !== undefined && hasMore(context) ? withParameter(context, name, id) : undefined;
  }

  /**
   * Pages and offsets. A page shorter than the size asked for proves nothing, since the API may have capped the size.
   * @param {Context} context
   * @param {string | undefined} name
   * @param {(current: number | undefined) => number} advance
   * @returns {Step}
   */
  function byCounting(context, name, advance) {
    if (name === undefined) return undefined;
    const { items, progress, request } = context;
    if (items.length === 0 || (items.length < progress.pageSize && hasMore(context) !== true)) return END;
    const current = sentQuery(context)[name] ?? request.body?.[name] ?? field(context, new RegExp(`^(current)?${simplify(name)}$`), 'number');
    return withParameter(context, name, advance(current === undefined ? current : Number(current)));
  }

  /**
   * @param {Context} context
   * @param {RegExp} pattern
   */
  const counter = (context, pattern) =>
    parameter(context, pattern) ?? fieldsOf(context.page.data).find(({ name, value }) => pattern.test(name) && typeof value === 'number')?.key;

  /** @type {(context: Context) => Step} */
  const byPage = (context) => byCounting(context, context.named.pageParam ?? counter(context, PAGE_PARAMETER), (page = 1) => page + 1);

  /** @type {(context: Context) => Step} */
  const byOffset = (context) =>
    byCounting(context, context.named.offsetParam ?? counter(context, OFFSET_PARAMETER), (offset = 0) => offset + context.items.length);

  /** @type {(context: Context) => Step} */
  function byNamedField(context) {
    const { nextPath, cursorPath, cursorParam = parameter(context, CURSOR_PARAMETER) ?? 'cursor' } = context.named;
    const value = read(context.page.data, nextPath ?? cursorPath ?? '');
    if (value === undefined && context.progress.pages === 1) {
      host.ops.notice(`api.paginate found no "${nextPath ?? cursorPath}" in the first page, so it cannot tell whether more exist.`);
    }
    if (!value && value !== 0) return END;
    return nextPath === undefined ? withParameter(context, cursorParam, value) : withUrl(context, value);
  }

  /**
   * What the response itself says, if anything.
   * @param {Context} context
   * @returns {boolean | undefined}
   */
  function hasMore(context) {
    const [more, last] = [field(context, MORE, 'boolean'), field(context, LAST, 'boolean')];
    if (more !== undefined || last !== undefined) return more ?? !last;
    const pages = field(context, TOTAL_PAGES, 'number');
    if (pages !== undefined) return context.progress.pages < pages;
    const total = field(context, TOTAL, 'number') ?? context.page.headers['x-total-count'];
    // A total that is no more than one page may only be counting that page.
    const isGrandTotal = total > context.items.length || (total !== undefined && !parameter(context, PAGE_PARAMETER) && !parameter(context, OFFSET_PARAMETER));
    return isGrandTotal ? context.progress.items < total : undefined;
  }

  const CONVENTIONS = { link: byLinkHeader, field: byNextField, id: byLastId, page: byPage, offset: byOffset, named: byNamedField };

  /**
   * @param {Context} context
   * @returns {RequestOptions | undefined}
   */
  function nextPage(context) {
    const { named, progress } = context;
    if (field(context, MORE, 'boolean') === false) return undefined;
    const chosen = named.nextPath ?? named.cursorPath ? 'named' : named.pageParam ? 'page' : named.offsetParam ? 'offset' : progress.convention;
    for (const [name, convention] of Object.entries(CONVENTIONS)) {
      if (chosen ? name !== chosen : name === 'named') continue;
      if ((name === 'page' || name === 'offset') && hasMore(context) === false) return undefined;
      const step = convention(context);
      if (step === END) return undefined;
      if (step === undefined) continue;
      progress.convention = name;
      return step;
    }
    const advice = 'Name the convention with cursorPath and cursorParam, nextPath, pageParam or offsetParam.';
    const more = hasMore(context);
    if (more && !chosen) throw new Error(`api.paginate has ${progress.items} items and the API has more, but it cannot tell how to ask for them. ${advice}`);
    // These two are left out of the last page.
    const isKnownEnd = more === false || context.items.length === 0 || (!more && (chosen || parameter(context, /^(pagetoken|continue)$/)));
    if (!isKnownEnd) host.ops.notice(`api.paginate stopped after ${progress.items} items and cannot tell whether more pages exist. ${advice}`);
    return undefined;
  }

  return { nextPage, read };
});
