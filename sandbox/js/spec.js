// The spec as ordinary data, parsed chunk by chunk. protocol/src/image.rs describes the chunks and the links.
(function (/** @type {Host} */ host) {
  'use strict';
  const { chunk, chunk_count, path_item, suspect } = host.ops;
  const LINK_BASE = -987_000_000;
  const ENDLESS = 2;
  const OPEN = 4;
  const FLAG_BITS = 3;
  const SKELETON = 1;
  const INSIDE = Symbol();

  // No walk that visits each schema once, or to a sane depth, follows this many references, and this many more for
  // each open chunk that it has reached.
  let maxSteps = 200_000;
  const STEPS_PER_CHUNK = 100;
  const SUSPICIOUS_STEPS = 50_000;
  const CYCLE_HINT =
    'The spec has cycles of $refs, and this script kept following them. Bound the depth of the walk, or keep a Set of the objects already seen.';
  let steps = 0;
  let linkEnd = 0;

  /** @type {Host['linkOf']} */
  const linkOf = (value) =>
    typeof value === 'number' && value >= LINK_BASE && value < linkEnd && Number.isInteger(value) ? value - LINK_BASE : -1;

  /** @this {Data} */
  function toJSON() {
    return host.use('expand').expand(this);
  }

  /** @implements {Realm} */
  class Chunks {
    /** @type {any[]} */
    loaded = [];

    /** @param {number} link */
    load(link) {
      const id = link >> FLAG_BITS;
      const known = this.loaded[id];
      if (known !== undefined) return known;
      if (link & OPEN) {
        maxSteps += STEPS_PER_CHUNK;
        return (this.loaded[id] = id === SKELETON ? openPaths(this) : new Proxy(chunk(id), this));
      }
      const parts = chunk(id);
      if (parts[1] === true) return (this.loaded[id] = BigInt(parts[0]));
      for (let i = 1; i < parts.length; i++) {
        const site = parts[i];
        const last = site.length - 1;
        let holder = parts[0];
        for (let step = 1; step < last; step++) holder = holder[site[step]];
        holder[site[last]] = this.load(site[0] - LINK_BASE);
      }
      return (this.loaded[id] = parts[0]);
    }

    /**
     * @param {Data} target
     * @param {string | symbol} key
     */
    get(target, key) {
      const value = target[key];
      if (typeof value === 'string') return value;
      if (value === undefined) return key === 'toJSON' ? toJSON : key === INSIDE ? [target, this] : value;
      const link = linkOf(value);
      if (link < 0) return value;
      if (link & ENDLESS && ++steps >= SUSPICIOUS_STEPS) {
        if (steps === SUSPICIOUS_STEPS) suspect(CYCLE_HINT);
        if (steps > maxSteps) throw new RangeError('Endless walk over a cycle of references');
      }
      return this.load(link);
    }

    /**
     * @param {Data} target
     * @param {string | symbol} key
     * @param {unknown} value
     */
    set(target, key, value) {
      return Reflect.set(target, key, value);
    }

    /**
     * A link is described as an accessor, so that listing keys loads nothing.
     * @param {Data} target
     * @param {string | symbol} key
     */
    getOwnPropertyDescriptor(target, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(target, key);
      if (linkOf(descriptor?.value) < 0) return descriptor;
      const set = (/** @type {unknown} */ value) => void (target[key] = value);
      return { get: () => this.get(target, key), set, enumerable: true, configurable: true };
    }

    /**
     * A frozen object must hold its real values.
     * @param {Data} target
     */
    preventExtensions(target) {
      for (const key of Object.keys(target)) target[key] = this.get(target, key);
      return Reflect.preventExtensions(target);
    }
  }

  /**
   * `spec.paths`: reading one path parses that path alone, and anything else turns it into a plain object.
   * @param {Realm} realm
   */
  function openPaths(realm) {
    /** @type {Map<string, Data>} */
    const early = new Map();
    /** @param {Data} item */
    function open(item) {
      for (const method in item) item[method] = new Proxy(item[method], realm);
      return item;
    }
    /** @type {Data} */
    const handler = {
      __proto__: null,
      get(/** @type {Data} */ target, /** @type {string | symbol} */ path) {
        if (typeof path !== 'string') return undefined;
        if (!early.has(path)) {
          const item = path_item(path);
          if (item === undefined) return target[path];
          early.set(path, open(item));
        }
        return early.get(path);
      },
    };
    for (const trap of FILLING_TRAPS) {
      handler[trap] = (/** @type {Data} */ target, /** @type {any[]} */ ...rest) => {
        const skeleton = chunk(SKELETON);
        for (let i = 0; i < skeleton.length; i += 2) {
          target[skeleton[i]] = (early.size > 0 && early.get(skeleton[i])) || open(skeleton[i + 1]);
        }
        for (const name in handler) delete handler[name];
        return /** @type {Data} */ (Reflect)[trap](target, ...rest);
      };
    }
    return new Proxy({}, handler);
  }
  const FILLING_TRAPS = ['ownKeys', 'has', 'set', 'getOwnPropertyDescriptor', 'defineProperty', 'deleteProperty', 'preventExtensions'];

  host.INSIDE = INSIDE;
  host.linkOf = linkOf;
  host.newRealm = () => new Chunks();
  host.totalAllowance = 32 << 20;
  host.cycleHint = () => (steps > 200 && steps < SUSPICIOUS_STEPS ? CYCLE_HINT : '');
  host.openSpec = () => {
    linkEnd = LINK_BASE + chunk_count() * (1 << FLAG_BITS);
    return new Chunks().get(chunk(0), '0');
  };
});
