// `console`. Lines go to the gate as they are written.
(function (/** @type {Host} */ host) {
  'use strict';
  const { show } = host.use('values');
  let hasRoom = true;

  /** @param {unknown[]} values */
  function format([first, ...rest]) {
    if (typeof first !== 'string') return [first, ...rest].map(show).join(' ');
    const filled = first.replace(/%[sdifjoOc]/g, (mark) => {
      if (rest.length === 0) return mark;
      const value = rest.shift();
      return mark === '%c' ? '' : show(value);
    });
    return [filled, ...rest.map(show)].join(' ');
  }

  /** @param {string} prefix */
  const writer = (prefix) => (/** @type {unknown[]} */ ...values) => {
    // Past the budget a line is only counted, so it is not worth formatting.
    hasRoom = host.ops.log(hasRoom && values.length > 0 ? prefix + format(values) : '');
  };

  /** @type {Data} */
  const console = { warn: writer('[warn] '), error: writer('[error] ') };
  for (const name of ['log', 'info', 'debug', 'trace', 'dir', 'table', 'group', 'groupCollapsed', 'count']) console[name] = writer('');
  for (const name of ['groupEnd', 'time', 'timeEnd', 'timeLog', 'clear']) console[name] = () => {};
  console.assert = (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) => {
    if (!holds) console.error('Assertion failed', ...values);
  };
  return { console };
});
