export const unique = <T>(items: readonly T[]): T[] => (items.length < 2 ? items.slice() : [...new Set(items)]);

/** By code unit, so that the locale cannot change a key. */
export const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

export function append<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const values = map.get(key);
  if (!values) map.set(key, [value]);
  else if (values.at(-1) !== value) values.push(value);
}

export function cached<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known as V;
  const made = make();
  map.set(key, made);
  return made;
}

/** For a map that gains one entry at a time. */
export function dropOldest<K>(map: Map<K, unknown>, mostKept: number): void {
  if (map.size > mostKept) map.delete(map.keys().next().value as K);
}

export function* chunksOf<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}

/** The longest start of the list whose JSON stays within `bytes`, and at least one item. */
export function firstThatFit<T>(items: readonly T[], bytes: number): T[] {
  let total = 0;
  const tooMany = items.findIndex((item) => (total += JSON.stringify(item).length) > bytes);
  return items.slice(0, tooMany < 0 ? items.length : Math.max(tooMany, 1));
}

/** In the order of each group's first item. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
