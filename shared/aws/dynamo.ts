import {
  type AttributeValue,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  ScanCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import { awsOptions, callAws, nameOf, tuned } from './sdk.ts';

/** Anything richer is stored as JSON text, which keeps 64-bit integers and any depth of nesting. */
export type Item = Record<string, string | number | Uint8Array | undefined>;
export type Key = { pk: string; sk: string };

/** In an expression, `#name` is the attribute of that name and `:name` is that entry of `values`. */
export interface Expressions {
  condition?: string;
  update?: string;
  values?: Item;
}

export interface Query extends Expressions {
  /** An index is eventually consistent; the table itself is always read consistently. */
  index?: string;
  newestFirst?: boolean;
  limit?: number;
}

export function marshal(item: Item, prefix = ''): Record<string, AttributeValue> {
  const marshalled: Record<string, AttributeValue> = {};
  for (const [name, value] of Object.entries(item)) {
    if (typeof value === 'string') marshalled[prefix + name] = { S: value };
    else if (value !== undefined)
      marshalled[prefix + name] = typeof value === 'number' ? { N: `${value}` } : { B: value };
  }
  return marshalled;
}

function unmarshal(item: Record<string, AttributeValue>): Item {
  return Object.fromEntries(Object.entries(item).map(([name, { S, B, N }]) => [name, S ?? B ?? Number(N)]));
}

function placeholders({ condition = '', update = '', values }: Expressions) {
  const names = `${condition} ${update}`.match(/#\w+/g);
  return {
    ExpressionAttributeNames: names ? Object.fromEntries(names.map((name) => [name, name.slice(1)])) : undefined,
    ExpressionAttributeValues: values && marshal(values, ':'),
  };
}

/** Single-item reads and conditional writes, which is all that the ledger needs. */
export class Dynamo {
  readonly #client = tuned(new DynamoDBClient(awsOptions()));
  readonly #table: { TableName: string };

  constructor(tableName: string) {
    this.#table = { TableName: tableName };
  }

  async get(key: Key): Promise<Item | undefined> {
    const command = new GetItemCommand({ ...this.#table, Key: marshal(key), ConsistentRead: true });
    const { Item } = await callAws('DynamoDB', () => this.#client.send(command));
    return Item && unmarshal(Item);
  }

  /** False if the condition did not hold, which may be because an earlier try of this same call landed. */
  async put(item: Key & Item, expressions: Expressions = {}): Promise<boolean> {
    const input = { Item: marshal(item), ConditionExpression: expressions.condition, ...placeholders(expressions) };
    const command = new PutItemCommand({ ...this.#table, ...input });
    return (await conditionally(() => this.#client.send(command))) !== undefined;
  }

  /** The item as it now is, or undefined if the condition did not hold. */
  async update(key: Key, expressions: Expressions): Promise<Item | undefined> {
    const command = new UpdateItemCommand({
      ...this.#table,
      Key: marshal(key),
      UpdateExpression: expressions.update,
      ConditionExpression: expressions.condition,
      ReturnValues: 'ALL_NEW',
      ...placeholders(expressions),
    });
    const answer = await conditionally(() => this.#client.send(command));
    return answer && unmarshal(answer.Attributes ?? {});
  }

  /** Whether there was an item. */
  async delete(key: Key): Promise<boolean> {
    const command = new DeleteItemCommand({ ...this.#table, Key: marshal(key), ReturnValues: 'ALL_OLD' });
    return (await callAws('DynamoDB', () => this.#client.send(command))).Attributes !== undefined;
  }

  /** For a query with very many items, `pick` keeps only a part of each. */
  async query<T>(query: Query, pick: (item: Item) => T): Promise<T[]> {
    const { index, limit } = query;
    const items: T[] = [];
    let startKey: Record<string, AttributeValue> | undefined;
    do {
      const command = new QueryCommand({
        ...this.#table,
        IndexName: index,
        ConsistentRead: index === undefined,
        KeyConditionExpression: query.condition,
        ScanIndexForward: !query.newestFirst,
        Limit: limit && limit - items.length,
        ExclusiveStartKey: startKey,
        ...placeholders(query),
      });
      const page = await callAws('DynamoDB', () => this.#client.send(command));
      for (const item of page.Items ?? []) items.push(pick(unmarshal(item)));
      startKey = page.LastEvaluatedKey;
    } while (startKey && items.length < (limit ?? Infinity));
    return items;
  }

  /** The keys of the items that meet `condition` in one page of the table, and where the next page begins. */
  async scan(condition: string, after?: Key): Promise<{ keys: Key[]; next?: Key }> {
    const command = new ScanCommand({
      ...this.#table,
      FilterExpression: condition,
      ProjectionExpression: 'pk, sk',
      ExclusiveStartKey: after && marshal(after),
      ...placeholders({ condition }),
    });
    const { Items = [], LastEvaluatedKey } = await callAws('DynamoDB', () => this.#client.send(command));
    return { keys: Items.map(unmarshal) as Key[], next: LastEvaluatedKey && (unmarshal(LastEvaluatedKey) as Key) };
  }

  /** The items of one partition whose sort key begins with `prefix`, in order. */
  range(pk: string, prefix: string, limit?: number): Promise<Item[]> {
    const condition = '#pk = :pk AND begins_with(#sk, :prefix)';
    return this.query({ condition, values: { pk, prefix }, limit }, (item) => item);
  }
}

/** Undefined if the condition did not hold. */
function conditionally<T>(write: () => Promise<T>): Promise<T | undefined> {
  const unlessRefused = (error: unknown) =>
    nameOf(error) === 'ConditionalCheckFailedException' ? undefined : Promise.reject(error);
  return callAws('DynamoDB', () => write().catch(unlessRefused));
}
