import { sum } from '../../../bench/figures.ts';
import { TABLE } from '../../../shared/ledger/table.ts';

/** A number is counted by its digits, which is a little more than DynamoDB counts. */
const bytesOf = (item) =>
  sum(
    Object.entries(item).map(
      ([name, { S, N, B }]) => name.length + Buffer.byteLength(S ?? N ?? B, B ? 'base64' : 'utf8'),
    ),
  );

/** Every entry is under 1 KB. One that moves is deleted and put. */
function unitsInIndex({ partitionKey, sortKey, projects }, before, after) {
  const [had, has] = [before, after].map((item) => Number(partitionKey in item));
  const differs = (name) => before[name]?.S !== after[name]?.S;
  return [partitionKey, sortKey].some(differs) ? had + has : Number(has && projects.some(differs));
}

/**
 * What DynamoDB would charge for these inputs, by kind of item and by index. An update is taken to set all that its
 * item holds, as it does in a new lane. A cluster's record is not written for a request, and is left out.
 */
export function writeUnitsOf(writes) {
  const units = {};
  const items = new Map();
  const charge = (name, count) => Object.assign(units, { [name]: (units[name] ?? 0) + count });
  for (const { Item, Key = Item, UpdateExpression, ExpressionAttributeValues } of writes) {
    const [key, [kind]] = [`${Key.pk.S} ${Key.sk.S}`, Key.pk.S.split('#')];
    if (kind === 'cluster') continue;
    const before = items.get(key) ?? {};
    const after = Item ?? (UpdateExpression ? { ...before, ...Key, ...ExpressionAttributeValues } : {});
    items.set(key, after);
    charge(kind, Math.ceil(Math.max(bytesOf(before), bytesOf(after)) / 1024));
    for (const index of Object.values(TABLE.indexes)) charge(index.name, unitsInIndex(index, before, after));
  }
  return units;
}
