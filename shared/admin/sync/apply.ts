import { audited } from '../../audit/record.ts';
import { writableStores } from '../../catalog/stores.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError, hasCode } from '../../contract/errors.ts';
import { type ApplyRequest, type ApplyResult, type SyncChange, syncLimits } from '../../contract/sync.ts';
import { groupBy } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import type { Author } from '../author.ts';
import { requireCronsAllowed } from '../crons/commands.ts';
import { readInventory } from './inventory.ts';
import { planCrons } from './plan-crons.ts';
import { planGroups } from './plan-groups.ts';
import { planChanged, planIdOf, requireAsPlanned, requirePlanned } from './plan-id.ts';
import { planPruning } from './plan-pruning.ts';
import { planSubscriptions } from './plan-subscriptions.ts';
import { planTopics } from './plan-topics.ts';
import { Planner, type Step } from './planner.ts';

const STEPS_AT_ONCE = 8;

/**
 * Plans and validates the whole document, and then makes as many changes as fit in one call. Every call plans again, so
 * repeating the request finds the remaining differences, also after a crash. With a `planId`, only that plan's changes
 * are allowed.
 */
export async function applyDocument(context: Context, author: Author, request: ApplyRequest): Promise<ApplyResult> {
  const { dryRun, planId } = request;
  const stopAt = context.clock.now() + syncLimits.applySeconds * 1000;
  const planner = new Planner(context, author, await readInventory(context), request);
  const phases = checkedPlan(planner, await writableStores(context, 'normal'));
  const allSteps = phases.flat();
  if (allSteps.some(({ kind, action }) => kind === 'cron' && action === 'create')) await requireCronsAllowed(context);
  if (planId !== undefined) await requirePlanned(planner, allSteps, planId);

  const changes: SyncChange[] = [];
  let bytes = 0;
  const isSpent = (): boolean =>
    changes.length > 0 && (bytes > syncLimits.listedChangeBytes || (!dryRun && context.clock.now() >= stopAt));
  // A group's subscriptions are stored in one document, so their changes run one after another.
  const sequencesOf = (steps: Step[]): Step[][] => [...groupBy(steps, ({ name }) => name.split('/')[0]).values()];
  let isCut = false;
  for (const steps of phases) {
    await inParallel(
      sequencesOf(steps),
      async (sequence) => {
        for (const step of sequence) {
          isCut ||= isSpent();
          if (isCut) return;
          const change = { action: step.action, kind: step.kind, name: step.name, fields: step.fields };
          changes.push(change);
          bytes += Buffer.byteLength(JSON.stringify(change));
          if (!dryRun) await make(planner, step);
        }
      },
      STEPS_AT_ONCE,
    );
  }
  return {
    dryRun,
    changes,
    remaining: allSteps.length - changes.length,
    notes: planner.notes(),
    planId: dryRun ? (planId ?? planIdOf(planner, allSteps)) : planId,
  };
}

/** A document that passed its dry run and fails its checks now has a different plan. */
function checkedPlan(planner: Planner, stores: readonly string[]): Step[][] {
  try {
    return plan(planner, stores);
  } catch (cause) {
    if (planner.request.planId === undefined || !(cause instanceof HeadraceError)) throw cause;
    throw planChanged(`The document does not apply any more (${cause.message}).`, cause);
  }
}

/** Groups the steps into phases. A phase depends on earlier phases, and its own steps are independent. */
function plan(planner: Planner, stores: readonly string[]): Step[][] {
  const namesOf = (entities: readonly { name: string }[]): Set<string> => new Set(entities.map(({ name }) => name));
  const pruning = planPruning(planner);
  const groups = namesOf([...planner.inventory.groups.values(), ...planner.request.document.groups]);
  for (const { name } of pruning.groups) groups.delete(name);
  const topics = planTopics(planner, groups, stores);
  const groupSteps = planGroups(planner);
  const subscriptions = planSubscriptions(planner, topics.plannedTopics, namesOf(pruning.subscriptions));
  return [
    groupSteps,
    topics.steps,
    pruning.subscriptions,
    subscriptions,
    topics.lateSteps,
    planCrons(planner),
    pruning.groups,
    pruning.topics,
  ];
}

async function make(planner: Planner, step: Step): Promise<void> {
  const {
    context,
    request: { planId },
  } = planner;
  const { action, kind, name, run } = step;
  const author: Author =
    planId === undefined
      ? planner.author
      : { ...planner.author, planId, precondition: (record) => requireAsPlanned(planner, step, record) };
  try {
    await audited(context, author, { action: 'applyDocument', kind, entity: name }, () => run(author));
  } catch (cause) {
    if (!(cause instanceof HeadraceError)) throw cause;
    const failure = `Could not ${action} ${kind} "${name}". Earlier changes stand`;
    if (planId !== undefined && isCausedByOtherChange(cause)) throw planChanged(`${failure}. ${cause.message}`, cause);
    throw new HeadraceError(cause.code, `${failure}; apply again to go on. ${cause.message}`, { cause });
  }
}

/** Planning has ruled these refusals out, so the catalog has changed since. */
function isCausedByOtherChange(error: HeadraceError): boolean {
  const isMissing = error.status === 404;
  return (
    isMissing ||
    error.field === 'planId' ||
    hasCode(error, 'already_exists', 'in_use', 'declared_in_code', 'invalid_request')
  );
}
