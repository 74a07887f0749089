import type { Cluster } from '../../clusters/directory.ts';
import { isReplaced } from '../../clusters/life.ts';
import type { Result } from '../../engine/result.ts';
import type { RequestRecord } from '../../ledger/record.ts';
import { WHOLE_OBJECT } from '../../objects/field-paths.ts';
import { isBuiltIn, type ObjectRef } from '../../objects/object.ts';
import { CallerError, withAdvice } from '../../protocol/problem.ts';
import type { Footprint } from '../../spec/footprint.ts';
import { laneOfObject } from '../../spec/subject.ts';
import { redriven } from '../lifecycle.ts';
import { logFields, logger } from '../log.ts';
import { joinLane, pinDependencies } from '../ordering.ts';
import { whyReplaced } from '../replaced.ts';
import type { Services } from '../services.ts';
import {
  describeLaneSuccess,
  describeNewerWork,
  loadFootprint,
  NewerWork,
  skippedResult,
  someObjects,
  supersederInLane,
} from '../superseding.ts';
import { placeIn } from './accept.ts';
import { onceSettled } from './once-settled.ts';

export interface RedriveOptions {
  evenIfSuperseded?: boolean;
  skipSuperseded?: boolean;
  askedBy?: string;
}

/** By place in the request. Only its results tell what a selector matched, and a custom resource's scope. */
async function refsOf(
  { blobs }: Services,
  record: RequestRecord,
  { refs, kind }: Footprint,
): Promise<(ObjectRef | null)[]> {
  const mayLackScope = refs?.some(
    ({ apiVersion, namespace = 'default' }) => !isBuiltIn(apiVersion) && namespace !== 'default',
  );
  if (refs && !mayLackScope) return refs;
  const results = record.results ? await blobs.load<(Result | null)[]>(record.results) : [];
  return (
    refs?.map((ref, index) => results[index] ?? ref) ??
    results.filter((result) => !result || !kind || result.kind === kind)
  );
}

function refusal(why: string, supersededBy: string, objects: string[], remaining: number): CallerError {
  const members = { supersededBy, supersededObjects: someObjects(objects), remaining };
  return new CallerError('Superseded', withAdvice(why, remaining > 0), members);
}

/** Throws unless it may run again. Returns the results of the objects that it must then skip, by their places. */
export async function assertRedrivable(
  services: Services,
  cluster: Cluster,
  record: RequestRecord,
  options: RedriveOptions,
) {
  const { id, status } = record;
  if (options.evenIfSuperseded && options.skipSuperseded) {
    throw new CallerError('InvalidRequest', 'skipSuperseded: not together with evenIfSuperseded');
  }
  if (status !== 'failed') {
    throw new CallerError('WrongState', `only a failed request can be redriven, and the status of ${id} is ${status}`);
  }
  if (isReplaced(record, cluster)) {
    throw new CallerError('ClusterReplaced', `${whyReplaced(record, cluster)}; submit it again to run it on this one`);
  }
  if (options.evenIfSuperseded || !record.lane || record.dryRun) return undefined;
  const footprint = (await loadFootprint(services, record)) ?? { fields: WHOLE_OBJECT, isInSequence: false };
  const refs = await refsOf(services, record, footprint);
  const objects = refs.flatMap((ref) => (ref ? laneOfObject(ref) : []));
  const inLane = await supersederInLane(services, record, footprint);
  if (inLane) throw refusal(describeLaneSuccess(record, inLane), inLane, objects, 0);

  const all = await new NewerWork(services, record, footprint, objects).all();
  // A later request that is in an attempt is no reason to refuse. The redrive's worker waits to see what it does.
  const found = new Map([...all].filter(([, { isPending }]) => !isPending));
  const [first] = found.values();
  if (!first) return undefined;
  const mayLackResults = !footprint.refs && record.failure === 'crashed';
  const remaining = new Set(objects).size - found.size || (mayLackResults ? 1 : 0);
  if (!options.skipSuperseded || remaining === 0) {
    throw refusal(`${describeNewerWork(found)}, which ${id} might undo`, first.id, [...found.keys()], remaining);
  }
  return refs.map((ref) => {
    const newer = ref && found.get(laneOfObject(ref));
    return newer ? skippedResult(ref, newer) : null;
  });
}

/** Begins a new run, with a new budget, at the end of the lane. */
export async function redrive(services: Services, cluster: Cluster, found: RequestRecord, options: RedriveOptions) {
  const skipped = await assertRedrivable(services, cluster, found, options);
  const failed = await onceSettled(services, found);
  const justRedriven = new CallerError('WrongState', `request ${found.id} was just redriven`);
  if (failed.run !== found.run) throw justRedriven;
  const afterIds = failed.after?.map(({ id }) => id);
  const after = await pinDependencies(services, cluster, afterIds);
  // A worker of the first release knows no `skipSuperseded`, but it too leaves alone an object that has its result.
  const results = skipped && (await services.blobs.store('results', failed, JSON.stringify(skipped)));
  const lane = failed.lane && (await services.lanes.takeTicket(failed.cluster, failed.lane.name)).place;
  const { evenIfSuperseded, skipSuperseded } = options;
  const fields = { lane, after, results, evenIfSuperseded, skipSuperseded };
  const next = redriven(
    failed.isEarly ? { ...failed, ...placeIn(cluster) } : failed,
    fields,
    services.settings.overdueMs,
  );

  const record = await services.requests.update(failed, (current) => (current.run === found.run ? next : undefined));
  if (record.runNonce !== next.runNonce) throw justRedriven;
  await joinLane(services, record);
  logger.info('redrive accepted', { ...logFields(record), ...options });
  return record;
}
