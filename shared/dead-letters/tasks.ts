import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { isoTime } from '../contract/fields.ts';
import { type Task, taskLimits } from '../contract/tasks.ts';
import { wakeTaskRunner } from '../jobs/task-runner.ts';
import { randomId } from '../lib/random.ts';
import { sortable } from '../lib/sortable.ts';
import { fromPageToken, toPageToken } from '../model/page-token.ts';
import type { Principal } from '../model/principal.ts';
import type { GroupRecord } from '../model/records.ts';
import type { Listing } from '../storage/collection.ts';
import { mayWriteNewShapes } from '../storage/storage-version.ts';
import { endedTasksOf, openTasks, type TaskRecord } from '../storage/tasks.ts';

/** A request that is repeated with its idempotency key gets the task that it started, while that is running. */
export async function startTask(
  context: Context,
  caller: Principal,
  group: GroupRecord,
  work: Pick<TaskRecord, 'kind' | 'selector' | 'ratePerSecond' | 'total' | 'idempotencyKey'>,
): Promise<Task> {
  await requireKnownFilters(context, work.selector);
  const running = await openTasksOf(context, group);
  const { kind, idempotencyKey } = work;
  const earlier =
    idempotencyKey && running.find((task) => task.kind === kind && task.idempotencyKey === idempotencyKey);
  if (earlier) return taskView(earlier);
  if (running.length >= taskLimits.runningPerGroup) {
    const detail = `Group "${group.name}" has ${taskLimits.runningPerGroup} tasks running. Wait for one, or cancel it.`;
    throw new HeadraceError('limit_reached', detail);
  }
  const createdAt = context.clock.now();
  const task: TaskRecord = {
    ...work,
    id: sortable(createdAt) + randomId(context.random, 8),
    group: group.name,
    groupId: group.id,
    state: 'running',
    done: 0,
    createdBy: caller.name,
    createdAt,
    nextStepAt: 0,
  };
  await openTasks.change(context, task.id, (current) => current ?? task);
  await wakeTaskRunner(context);
  return taskView(task);
}

/** Release 0.1.0 would ignore these filters in a task, and redrive or discard everything. */
async function requireKnownFilters(context: Context, selector: TaskRecord['selector']): Promise<void> {
  const field = (['pattern', 'search'] as const).find((name) => selector[name] !== undefined);
  if (!field || (await mayWriteNewShapes(context))) return;
  const detail = `${field}: a task can use it once the upgrade from 0.1.0 has finished. Try again in half an hour.`;
  throw new HeadraceError('conflict', detail, { field });
}

export async function getTask(context: Context, group: GroupRecord, id: string): Promise<Task> {
  // Read in this order, because an ended task is written to `endedTasksOf` before it is removed from `openTasks`.
  const task = (await openTasks.get(context, id)) ?? (await endedTasksOf(group.id).get(context, id));
  if (task?.groupId !== group.id) {
    throw new HeadraceError('not_found', `Group "${group.name}" has no task "${id}". An ended one is kept for 7 days.`);
  }
  return taskView(task);
}

export async function listTasks(
  context: Context,
  group: GroupRecord,
  { limit, pageToken }: Pick<Listing<TaskRecord>, 'limit' | 'pageToken'>,
): Promise<{ tasks: Task[]; nextPageToken: string | undefined }> {
  const before = fromPageToken(pageToken);
  const open = await openTasksOf(context, group);
  const ended = await endedTasksOf(group.id).page(context, { limit, pageToken, descending: true });
  const reached = fromPageToken(ended.nextPageToken) ?? '';
  const within = open.filter(({ id }) => id >= reached && (before === undefined || id < before));
  const byId = new Map([...within, ...ended.documents].map((task) => [task.id, task]));
  const tasks = [...byId.values()].sort((a, b) => (a.id < b.id ? 1 : -1)).map(taskView);
  if (tasks.length <= limit) return { tasks, nextPageToken: ended.nextPageToken };
  return { tasks: tasks.slice(0, limit), nextPageToken: toPageToken(tasks[limit - 1]?.id) };
}

/** A batch in progress is finished first, since some of its dead letters may be claimed already. */
export async function cancelTask(context: Context, group: GroupRecord, id: string): Promise<Task> {
  await changeTask(context, id, (task) =>
    task.groupId === group.id && task.state === 'running' ? { ...task, state: 'cancelling' } : task,
  );
  const task = await getTask(context, group, id);
  if (task.state === 'completed') throw new HeadraceError('conflict', `Task "${id}" has already completed.`);
  return task;
}

/**
 * Edits an open task atomically, and archives it if it has nothing left to do. Returns the task if it is still open.
 */
export async function changeTask(
  context: Context,
  id: string,
  edit: (current: TaskRecord) => TaskRecord,
): Promise<TaskRecord | undefined> {
  const task = await openTasks.change(context, id, (current) =>
    current && current.endedAt === undefined ? endedIfIdle(edit(current), context.clock.now()) : current,
  );
  if (task?.endedAt === undefined) return task;
  await endedTasksOf(task.groupId).put(context, id, { ...task, selector: {} });
  await openTasks.remove(context, [id]);
  return undefined;
}

function endedIfIdle(task: TaskRecord, endedAt: number): TaskRecord {
  if (task.batch || (task.state === 'running' && !task.exhausted)) return task;
  return { ...task, endedAt, error: undefined, state: task.state === 'running' ? 'completed' : 'cancelled' };
}

async function openTasksOf(context: Context, group: GroupRecord): Promise<TaskRecord[]> {
  return (await openTasks.all(context)).filter(({ groupId }) => groupId === group.id);
}

function taskView(task: TaskRecord): Task {
  const { id, group, kind, state, total, done, ratePerSecond, error, createdBy, createdAt, endedAt } = task;
  const times = { createdAt: isoTime(createdAt), endedAt: endedAt === undefined ? undefined : isoTime(endedAt) };
  return { id, group, kind, state, total: Math.max(total, done), done, ratePerSecond, error, createdBy, ...times };
}
