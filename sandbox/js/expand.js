// Serialises an open chunk within bounds: references are inlined nearest first, and the rest become markers.
(function (/** @type {Host} */ host) {
  'use strict';
  const { chunk_name, chunk_weight } = host.ops;
  const REFERENCE = 1;
  const OPEN = 4;
  const FLAG_BITS = 3;
  const SKELETON = 1;
  const MAX_DEPTH = 64;
  // Stands for what lies far past the point where a result is cut.
  const CUT = '\u2026';

  /**
   * @typedef {{ value: Data, parent: Ancestry | null, depth: number }} Ancestry
   * @typedef {{ holder: Data, key: string, link: number, realm: Realm, ancestry: Ancestry }} Site
   */

  /**
   * @param {Ancestry | null} ancestry
   * @param {unknown} value
   */
  function includes(ancestry, value) {
    while (ancestry !== null && ancestry.value !== value) ancestry = ancestry.parent;
    return ancestry !== null;
  }

  /**
   * @param {Data} value an open chunk
   * @param {Ancestry | null} parent
   * @param {Site[]} sites gains the references that are left to fill
   */
  function copy(value, parent, sites) {
    const [target, realm] = value[host.INSIDE];
    const ancestry = { value, parent, depth: (parent?.depth ?? 0) + 1 };
    /** @type {Data} */
    const holder = Array.isArray(target) ? [...target] : { ...target };
    for (const key of Object.keys(holder)) {
      const link = host.linkOf(holder[key]);
      if (link < 0) continue;
      const site = { holder, key, link, realm, ancestry };
      if (link & REFERENCE) sites.push(site);
      else if (host.isFinishing && spent > host.totalAllowance && link >> FLAG_BITS !== SKELETON) holder[key] = CUT;
      else fill(site, sites);
    }
    return holder;
  }

  /**
   * @param {Site} site
   * @param {Site[]} sites
   */
  function fill({ holder, key, link, realm, ancestry }, sites) {
    const id = link >> FLAG_BITS;
    const value = realm.load(link);
    spent += chunk_weight(id);
    // Under `paths`, each operation gets an allowance of its own.
    holder[key] = link & OPEN && id !== SKELETON ? copy(value, ancestry, sites) : value;
  }

  let spent = 0;

  /** @param {Data} value */
  function expand(value) {
    /** @type {Site[]} */
    const sites = [];
    spent = 0;
    const result = copy(value, null, sites);
    if (host.isFinishing) host.totalAllowance -= spent;
    spent = 0;
    const allowance = Math.min(host.allowance, host.totalAllowance);
    if (allowance < host.allowance && sites.length > 0 && !host.isFinishing) {
      host.ops.notice('This call has serialised 32 MB of the spec, so later JSON has { $ref } markers where earlier JSON had content.');
    }
    for (const site of sites) {
      const id = site.link >> FLAG_BITS;
      if (includes(site.ancestry, site.realm.loaded[id])) {
        site.holder[site.key] = { $circular: chunk_name(id) };
      } else if (spent + chunk_weight(id) > allowance || site.ancestry.depth > MAX_DEPTH) {
        site.holder[site.key] = { $ref: chunk_name(id) };
      } else {
        fill(site, sites);
      }
    }
    host.totalAllowance -= spent;
    return result;
  }

  return { expand };
});
