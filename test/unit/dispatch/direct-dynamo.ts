// Signing and HTTP take most of the time of a call to dynalite. A test that makes very many hands them over directly,
// to the same validation and the same engine. The other tests send these calls through the SDK.
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { vi } from 'vitest';
import { TABLE_NAME } from '../../../local/aws/dynamodb.ts';

const require = createRequire(import.meta.url);
const { checkTypes, checkValidations, toLowerFirst } = require('dynalite/validations');
const store = require('dynalite/db').create({ createTableMs: 0 });
const realSend = DynamoDBClient.prototype.send;
const actions = {};

function toWire(key, value) {
  return key === 'B' ? Buffer.from(this.B).toString('base64') : value;
}
const fromWire = (key, value) => (key === 'B' ? Buffer.from(value, 'base64') : value);

async function call(name, input) {
  actions[name] ??= {
    ...require(`dynalite/validations/${toLowerFirst(name)}`),
    run: promisify(require(`dynalite/actions/${toLowerFirst(name)}`)),
  };
  const { types, custom, run } = actions[name];
  try {
    const checked = checkTypes(JSON.parse(JSON.stringify(input, toWire)), types);
    checkValidations(checked, types, custom, store);
    return JSON.parse(JSON.stringify(await run(store, checked)), fromWire);
  } catch (error) {
    if (!error.body) throw error;
    const { __type, message } = error.body;
    const $metadata = { httpStatusCode: error.statusCode };
    throw Object.assign(new Error(message), { name: __type.split('#')[1], $metadata });
  }
}

/** Call it before `useEmulators`, whose rig then intercepts these calls as it would the SDK's. */
export function bypassHttp() {
  DynamoDBClient.prototype.send = (command) => call(command.constructor.name.replace('Command', ''), command.input);
}

/** Creates the ledger's table as the emulators have it. */
export async function copyTable() {
  const { Table } = await realSend.call(new DynamoDBClient(), new DescribeTableCommand({ TableName: TABLE_NAME }));
  const { KeySchema, AttributeDefinitions } = Table;
  const GlobalSecondaryIndexes = Table.GlobalSecondaryIndexes.map(({ ProvisionedThroughput: _, ...index }) => index);
  const definition = { KeySchema, AttributeDefinitions, GlobalSecondaryIndexes, BillingMode: 'PAY_PER_REQUEST' };
  await call('CreateTable', { TableName: TABLE_NAME, ...definition });
  await vi.waitUntil(async () => (await call('DescribeTable', Table)).Table.TableStatus === 'ACTIVE', 60_000);
}
