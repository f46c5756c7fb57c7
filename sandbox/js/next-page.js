// Reads from a page how to ask for the next one. Each convention gives a request, END, or undefined if it is not in use.
(function (/** @type {Host} */ host) {
  'use strict';
  /**
   * @typedef {object} Context
   * @property {RequestOptions} request
   * @property {Answer} page
   * @property {any[]} items
   * @property {Record<string, string | undefined>} named what the script said of the convention
   * @property {string | undefined} path where the items are in the page
   * @property {Progress} progress
   * @typedef {{ key: string, name: string, value: any }} Field `name` is the key in lower-case letters alone
   * @typedef {RequestOptions | typeof END | undefined} Step
   */
  const END = Symbol();
  const ENVELOPES = /^(meta|metadata|links?|pages?|paging|pagination|pageinfo|responsemetadata|cursors?|next|nextpage|info|resultinfo|pageable)$/;
  const NEXT = /^(odata)?next(page|records)?(url|uri|link|href|cursor|token|marker|offset|key|continuationtoken)?$|^(continue|continuation|continuationtoken|endcursor|aftercursor|after|cursor|marker|scrollid)$/;
  const MORE = /^(hasmore(results|items|pages)?|hasnext(page)?|more|moreavailable|istruncated)$/;
  const LAST = /^(islast(page)?|last|lastpage|done)$/;
  const TOTAL = /^(total(count|results|items|elements|size|entries|records)?|odatacount)$/;
  const TOTAL_PAGES = /^(totalpages|pagecount|lastpage|pages)$/;
  const CURSOR_PARAMETER = /^(page|next|nextpage|pagination|continuation|start|after)?(cursor|token|marker)$|^(pageafter|after|continue|startingafter|afterid)$/;
  const AFTER_ID_PARAMETER = /^(startingafter|after|afterid)$/;
  const PAGE_PARAMETER = /^page(number|no|num|index)?$/;
  const OFFSET_PARAMETER = /^((page)?offset|skip|start(at|index)?)$/;
  const SIZE_PARAMETER = /^(perpage|pagesize|limit|size|count|maxresults)$/;
  /** A larger `start` is a time. */
  const MAX_OFFSET = 1e8;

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
    if (typeof data !== 'object' || data === null || depth > 3) return [];
    if (Array.isArray(data)) {
      const links = depth > 0 ? data.filter((link) => (link?.rel ?? link?.relation) === 'next') : [];
      return links.map((link) => ({ key: 'next', name: 'nexturl', value: link.href ?? link.url }));
    }
    return Object.entries(data).flatMap(([key, member]) => {
      const [name, value] = [simplify(key), typeof member === 'object' ? (member?.href ?? member?.uri ?? member?.link ?? member) : member];
      if (typeof value !== 'object' || value === null) return [{ key, name, value }];
      return ENVELOPES.test(name) ? fieldsOf(value, depth + 1) : [];
    });
  }

  /**
   * Those at the top, those beside the items, and headers such as `X-Next-Page`.
   * @param {Context} context
   * @returns {Field[]}
   */
  function pagingFields({ page, path = '' }) {
    const parent = path.includes('.') ? fieldsOf(read(page.data, path.slice(0, path.lastIndexOf('.')))) : [];
    const headers = Object.entries(page.headers).filter(([key]) => /^(x-)?next-/.test(key)).map(([header, text]) => {
      const key = header.replace(/^x-/, '');
      return { key, name: simplify(key), value: key === 'next-page' && /^\d+$/.test(text) ? Number(text) : text };
    });
    // An offset that is not a number is a cursor.
    const rename = (/** @type {Field} */ found) => (found.name === 'offset' && Number.isNaN(Number(found.value)) ? { ...found, name: 'nextoffset' } : found);
    return [...fieldsOf(page.data), ...parent, ...headers].map(rename);
  }

  /**
   * @param {Context} context
   * @param {RegExp} pattern
   * @param {string} type
   */
  const field = (context, pattern, type) => pagingFields(context).find(({ name, value }) => pattern.test(name) && typeof value === type)?.value;

  /** @param {string} url */
  const splitAtQuery = (url) => /^([^?]*)\??(.*)$/.exec(url)?.slice(1) ?? [];

  /** @param {Context} context */
  const sentQuery = ({ page }) => Object.fromEntries(host.ops.parse_query(splitAtQuery(page.url)[1]));

  /**
   * Every parameter and field that the request has, with its value, or that the operation declares, with its default.
   * @param {Context} context
   * @returns {Data}
   */
  function parameters(context) {
    const { request, page } = context;
    const sent = { ...sentQuery(context), ...(typeof request.body === 'object' && request.body) };
    return { ...sent, ...page.parameters, ...page.fields, ...sent };
  }

  /**
   * @param {Context} context
   * @param {RegExp} pattern
   */
  const parameter = (context, pattern) => Object.keys(parameters(context)).find((name) => pattern.test(simplify(name)) && name !== 'token');

  /**
   * @param {Context} context
   * @param {string} name
   * @param {unknown} value
   * @returns {RequestOptions}
   */
  function withParameter(context, name, value) {
    const { request, page } = context;
    const isInQuery = name in sentQuery(context) || name in (page.parameters ?? {});
    if (!isInQuery && (name in (page.fields ?? {}) || (typeof request.body === 'object' && request.body !== null))) {
      return { ...request, body: { ...request.body, [name]: value } };
    }
    const [base, query] = splitAtQuery(page.url);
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
    const links = [...(context.page.headers.link ?? '').matchAll(/<([^>]*)>[^<]*?\brel="?([^";,]*)[^<]*/gi)];
    const related = (/** @type {string[]} */ ...names) => links.find((link) => link[2].toLowerCase().split(' ').some((rel) => names.includes(rel)));
    const next = related('next');
    if (next) return next[0].includes('results="false"') ? END : withUrl(context, next[1]);
    // A lone page has no links; but a full one proves nothing, since a proxy may have dropped the header.
    const isFull = context.items.length >= (parameters(context)[parameter(context, SIZE_PARAMETER) ?? ''] ?? 0);
    return related('prev', 'previous', 'first', 'last') || (context.page.linked && !isFull) ? END : undefined;
  }

  /** @type {(context: Context) => Step} */
  function byNextField(context) {
    const candidates = pagingFields(context).filter(({ name, value }) => NEXT.test(name) && value !== true);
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
    const guessed = /^nexttoken$/i.test(key) ? key : key.replace(/^next[_-]?(.?)/i, (_, first) => first.toLowerCase()) || (isCount ? 'page' : 'cursor');
    const chosen = context.named.cursorParam ?? declared ?? guessed;
    return sentQuery(context)[chosen] === String(value) && context.items.length === 0 ? END : withParameter(context, chosen, value);
  }

  /** @type {(context: Context) => Step} */
  function byLastId(context) {
    const { items, named, page } = context;
    if ('ending_before' in sentQuery(context)) return hasMore(context) ? withParameter(context, 'ending_before', items[0]?.id) : undefined;
    const [name, id] = [named.cursorParam ?? parameter(context, AFTER_ID_PARAMETER), page.data?.last_id ?? items.at(-1)?.id];
    const goesOn = hasMore(context) ?? named.cursorParam !== undefined;
    return name !== undefined && id !== undefined && goesOn ? withParameter(context, name, id) : undefined;
  }

  /**
   * Pages and offsets end with an empty page. A short one proves nothing: the API may cap the size, or filter rows out.
   * @param {Context} context
   * @param {string | undefined} given the parameter, if the script named it
   * @param {RegExp} pattern
   * @param {(current: number | undefined) => number | undefined} advance
   * @returns {Step}
   */
  function byCounting(context, given, pattern, advance) {
    const { items, progress } = context;
    const name = given ?? parameter(context, pattern) ?? pagingFields(context).find((found) => pattern.test(found.name) && typeof found.value === 'number')?.key;
    if (name === undefined) return undefined;
    if (items.length === 0) return END;
    const echoed = () => field(context, pattern === PAGE_PARAMETER ? /^(current)?page(number)?$|^number$/ : pattern, 'number');
    const current = sentQuery(context)[name] ?? context.request.body?.[name] ?? echoed() ?? parameters(context)[name] ?? undefined;
    const next = advance(current === undefined ? current : Number(current));
    progress.mayBePastEnd = hasMore(context) !== true && items.length < progress.pageSize;
    return next === undefined ? next : withParameter(context, name, next);
  }

  /** @type {(context: Context) => Step} */
  const byPage = (context) => byCounting(context, context.named.pageParam, PAGE_PARAMETER, (page) => {
    context.progress.mayRepeat = page === undefined;
    return (page ?? 0) + 1;
  });

  /** @type {(context: Context) => Step} */
  const byOffset = (context) =>
    byCounting(context, context.named.offsetParam, OFFSET_PARAMETER, (offset = 0) => (offset < MAX_OFFSET ? offset + context.items.length : undefined));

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
    const isGrandTotal = total > context.items.length || (total !== undefined && ![PAGE_PARAMETER, OFFSET_PARAMETER, CURSOR_PARAMETER].some((pattern) => parameter(context, pattern)));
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
