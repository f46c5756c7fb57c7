// Timers. Rust knows only when the next one is due.
(function (/** @type {Host} */ host) {
  'use strict';
  /** @typedef {{ id: number, due: number, run: () => void, interval?: number }} Timer */
  const started = Date.now();
  /** @type {Timer[]} by time, the next one last */
  const queue = [];
  /** @type {Set<number>} */
  const live = new Set();
  let lastId = 0;

  function arm() {
    while (queue.length > 0 && !live.has(queue[queue.length - 1].id)) queue.pop();
    host.ops.wake_after(queue.length > 0 ? Math.max(0, queue[queue.length - 1].due - Date.now()) : -1);
  }

  /** @param {Timer} timer */
  function schedule(timer) {
    let [low, high] = [0, queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (queue[middle].due > timer.due) low = middle + 1;
      else high = middle;
    }
    queue.splice(low, 0, timer);
    arm();
  }

  /** @param {boolean} repeats */
  const starter = (repeats) => (/** @type {Function} */ callback, delay = 0, /** @type {unknown[]} */ ...values) => {
    if (typeof callback !== 'function') throw new TypeError('A timer takes a function');
    const wait = Math.max(repeats ? 1 : 0, Number(delay) || 0);
    live.add(++lastId);
    schedule({ id: lastId, due: Date.now() + wait, run: () => callback(...values), interval: repeats ? wait : undefined });
    return lastId;
  };

  /** @param {number} id */
  function clear(id) {
    live.delete(id);
    arm();
  }

  /** @param {() => void} callback */
  function guarded(callback) {
    try {
      callback();
    } catch (error) {
      host.fail(error);
    }
  }

  function fireNext() {
    const timer = queue.pop();
    if (timer === undefined) return;
    if (timer.interval === undefined) clear(timer.id);
    else schedule({ ...timer, due: Date.now() + timer.interval });
    guarded(timer.run);
  }

  return {
    fireNext,
    setTimeout: starter(false),
    setInterval: starter(true),
    clearTimeout: clear,
    clearInterval: clear,
    queueMicrotask: (/** @type {() => void} */ callback) => void Promise.resolve().then(() => guarded(callback)),
    performance: { timeOrigin: started, now: () => Date.now() - started },
  };
});
