import type { Checkpoint } from '../../engine/checkpoint.ts';
import { MUST_FINISH } from '../../engine/failures.ts';
import { inServedVersion } from '../../engine/missing.ts';
import type { Guard, OperationContext } from '../../engine/operation.ts';
import type { Step } from '../../engine/plan.ts';
import { failedResult, type Result } from '../../engine/result.ts';
import { notAttempted } from '../../engine/run-steps.ts';
import { PermanentError, TransientError } from '../../errors/errors.ts';
import { toLastError } from '../../errors/last-error.ts';
import { dig } from '../../json/json.ts';
import { digest } from '../../ledger/format.ts';
import { type Payload, redrivesOf } from '../../ledger/record.ts';
import { CRD, definedKind, groupKindOf, isBuiltIn } from '../../objects/object.ts';
import { poll } from '../../retry/poll.ts';
import type { Footprint } from '../../spec/footprint.ts';
import type { Action } from '../../spec/spec.ts';
import { laneOfObject } from '../../spec/subject.ts';
import type { AfterSlice } from '../lifecycle.ts';
import type { Services } from '../services.ts';
import {
  changeBy,
  describeLaneSuccess,
  describeNewerWork,
  fieldsInOwnLane,
  footprintIn,
  isInOwnLane,
  NewerWork,
  type Superseder,
  skippedResult,
  supersederInLane,
} from '../superseding.ts';
import type { Lease } from './lease.ts';

const WRITES: Action[] = ['created', 'updated', 'replaced', 'deleted', 'pruned', 'orphaned', 'evicted'];
/** What was read of other requests is read again if it is older than this when a step begins. */
const FRESH_MS = 1000;
const LOOK_AGAIN_MS = 1000;

/** Trouble with the ledger should not cost a request its budget. */
const patiently = <T>(call: () => Promise<T>) => poll(call, { budget: { timeoutSeconds: 10, intervalMs: 100 } });

const superseded = (message: string) => new PermanentError('Superseded', message, { conclusive: true });

/** The name of each step's object, by index. A cluster-scoped custom resource has one, whatever namespace it is given. */
async function objectsOf(steps: Step[], context: OperationContext): Promise<string[]> {
  const crds = steps.map(({ object }) => object).filter((object) => groupKindOf(object) === CRD);
  const isClusterScoped = new Map(crds.map((crd) => [definedKind(crd), dig(crd, 'spec', 'scope') === 'Cluster']));
  const objects: string[] = [];
  for (const { index, ref } of steps) {
    const kind = groupKindOf(ref);
    if (!isBuiltIn(ref.apiVersion) && (ref.namespace ?? 'default') !== 'default' && !isClusterScoped.has(kind)) {
      // The step meets the same error, and reports it.
      const resolving = inServedVersion(ref, context, (served) => context.client.resolve(served, context.signal));
      isClusterScoped.set(kind, await resolving.then(({ namespaced }) => !namespaced).catch(() => false));
    }
    objects[index] = laneOfObject(isClusterScoped.get(kind) ? { ...ref, namespace: undefined } : ref);
  }
  return objects;
}

/** For one slice: tells the ledger what a request writes, and keeps a redrive off what later requests have written. */
export class RedriveGuard implements Guard {
  /** What becomes of a redrive that may not begin. */
  verdict?: AfterSlice;
  readonly #services: Services;
  readonly #lease: Lease;
  readonly #checkpoint: Checkpoint;
  readonly #footprint: Footprint;
  #objects: string[] = [];
  #newer?: { work: NewerWork; staleAt: number };

  /** Undefined for a request that writes nothing. */
  static of(services: Services, lease: Lease, { payload, checkpoint }: { payload: Payload; checkpoint: Checkpoint }) {
    const footprint = footprintIn(lease.record, payload);
    return footprint && new RedriveGuard(services, lease, checkpoint, footprint);
  }

  private constructor(services: Services, lease: Lease, checkpoint: Checkpoint, footprint: Footprint) {
    this.#services = services;
    this.#lease = lease;
    this.#checkpoint = checkpoint;
    this.#footprint = footprint;
  }

  get #isChecked(): boolean {
    return redrivesOf(this.#lease.record) > 0 && !this.#lease.record.evenIfSuperseded;
  }

  get #isStarting(): boolean {
    const hasBegun =
      this.#lease.record.mustFinish || this.#checkpoint.results.some(({ action }) => action !== 'skipped');
    return this.#isChecked && !hasBegun;
  }

  /** A redrive goes to the end of its lane, so what was still waiting there when it was asked for has run by now. */
  async mayAttempt(): Promise<boolean> {
    const { record } = this.#lease;
    const id = this.#isStarting && (await patiently(() => supersederInLane(this.#services, record, this.#footprint)));
    if (id) this.#refuse(describeLaneSuccess(record, id));
    return !id;
  }

  async admit(steps: Step[], context: OperationContext): Promise<boolean> {
    const { record } = this.#lease;
    const objects = await objectsOf(steps, context);
    this.#objects = objects;
    this.#newer = undefined;
    if (this.#isStarting && !(await this.#mayBegin(steps))) return false;

    const listed = digest(objects.join('\n')).slice(0, 12);
    if (listed === this.#lease.listed || (redrivesOf(record) === 0 && isInOwnLane(record, objects))) return true;
    await patiently(() =>
      this.#services.changes.add(record.cluster, objects, changeBy(record, this.#footprint.fields)),
    );
    this.#lease.listed = listed;
    await this.#widenFootprint(steps);
    return true;
  }

  async insteadOf({ index, ref }: Step): Promise<Result | undefined> {
    const object = this.#objects[index];
    const newer = object && this.#isChecked && (await this.#ask((work) => work.on(object)));
    if (!newer) return undefined;
    if (newer.isPending)
      throw new TransientError('NewerWorkInFlight', `the later request ${newer.id} may be writing it`);
    if (this.#lease.record.skipSuperseded) return skippedResult(ref, newer);
    throw superseded(`the later request ${newer.id} has written or confirmed it since this redrive began`);
  }

  wrote({ index }: Step): void {
    this.#lease.written.add(index);
  }

  /** This must come before the final status, or a redrive could slip in between. */
  async recordSuccess(): Promise<void> {
    const { record, listed } = this.#lease;
    const { cluster, id, lane, firstTicket } = record;
    if (!lane || !firstTicket) return;
    const { fields, isInSequence } = this.#footprint;
    const isMarked = !listed && this.#lease.touched && fieldsInOwnLane(record, this.#footprint);
    // The counter has its change already, and whoever comes next in the lane records its success.
    if (isMarked && lane.inCounter) return;
    const change = isMarked ? { ...changeBy(record, fields), done: true as const } : undefined;
    const wrote = this.#checkpoint.results.some(({ action }) => WRITES.includes(action));
    // A request that is cancelled in flight counts only for what it wrote, and a success could count for more.
    const mayCountForMore = !wrote || isInSequence;
    await patiently(async () => {
      if (mayCountForMore && (await this.#services.requests.reread(record)).cancelRequested) return;
      await this.#services.changes.addSuccess(cluster, lane.name, { id, ticket: firstTicket }, change);
    });
  }

  /** Only the cluster knows the former members of a set, and `api` must know them too to judge a redrive. */
  async #widenFootprint(steps: Step[]): Promise<void> {
    const { refs } = this.#footprint;
    if (!refs || steps.length <= refs.length) return;
    const all = [...refs];
    for (const { index, ref } of steps) all[index] ??= ref;
    const text = JSON.stringify({ ...this.#footprint, refs: all });
    const footprint = await patiently(() => this.#services.blobs.store('results', this.#lease.record, text));
    await this.#lease.write((current) => ({ ...current, footprint }));
  }

  async #mayBegin(steps: Step[]): Promise<boolean> {
    const all = [...(await this.#ask((work) => work.all()))];
    const found = new Map(all.filter(([, { isPending }]) => !isPending));
    const newerOn = ({ index }: Step): Superseder | undefined => found.get(this.#objects[index] ?? '');
    if (found.size > 0 && (!this.#lease.record.skipSuperseded || steps.every(newerOn))) {
      this.#refuse(describeNewerWork(found));
      for (const step of steps) {
        const newer = newerOn(step);
        const error = newer
          ? superseded(`superseded by the later request ${newer.id}`)
          : notAttempted('other objects are superseded');
        this.#checkpoint.setResult(step.index, failedResult(step.ref, error));
      }
      return false;
    }
    for (const step of steps) {
      const newer = newerOn(step);
      if (!newer) continue;
      this.#checkpoint.setResult(step.index, skippedResult(step.ref, newer));
      step.notes.delete(MUST_FINISH);
    }
    if (found.size < all.length) this.verdict = { resumeAt: Date.now() + LOOK_AGAIN_MS };
    return !this.verdict;
  }

  #refuse(why: string): void {
    const lastError = toLastError(superseded(`the redrive was not run: ${why}`));
    this.verdict = { status: 'failed', failure: 'permanent', lastError };
  }

  #ask<T>(question: (work: NewerWork) => Promise<T>): Promise<T> {
    return patiently(async () => {
      if (!this.#newer || Date.now() > this.#newer.staleAt) {
        const work = new NewerWork(this.#services, this.#lease.record, this.#footprint, this.#objects);
        this.#newer = { work, staleAt: Infinity };
      }
      const newer = this.#newer;
      try {
        const answer = await question(newer.work);
        newer.staleAt = Math.min(newer.staleAt, Date.now() + FRESH_MS);
        return answer;
      } catch (error) {
        newer.staleAt = 0;
        throw error;
      }
    });
  }
}
