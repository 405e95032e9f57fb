import * as z from 'zod';
import { pageQuery } from '../../shared/contract/fields.ts';
import { limits } from '../../shared/contract/limits.ts';
import type { Route } from '../../shared/contract/route.ts';
import { type Operation, routes } from '../../shared/contract/routes.ts';
import { validate } from '../../shared/contract/validate.ts';
import type { AdminInput, AdminOutput } from '../admin.ts';
import type { CommandDefinition, CommandHelp, Input } from './command.ts';
import { badInput, failed } from './exit-status.ts';
import { fieldsOf } from './fields.ts';
import { readFilter } from './filter-flag.ts';
import { type Column, description, table } from './layout.ts';
import type { Session } from './session.ts';

type ListsOf<Result> = {
  [Name in keyof Result]: Result[Name] extends readonly (infer Row extends object)[]
    ? { readonly list: Name; readonly columns?: readonly Column<Row>[] }
    : never;
}[keyof Result];

/** What is written by hand for a route. Its flags and their help follow from its schemas. */
interface Presentation<In, Result> extends CommandHelp {
  /** The response's list, shown as a table and followed through its pages. */
  readonly rows?: ListsOf<Result>;
  /** How many rows to fetch unless told. By default all. */
  readonly limit?: number;
  /** Flags that are not sent. */
  readonly extra?: z.ZodObject;
  /** The question to ask first, if this request is destructive. */
  confirm?(input: In, session: Session): string | undefined | Promise<string | undefined>;
  /** Waits for work that the request only started. */
  follow?(result: Result, input: In & Input, session: Session): Promise<Result>;
  /** Text for people: shown below the table, or instead of the response's fields if there is no table. */
  say?(result: Result, input: In): string | undefined;
  /** Returns an error message if the command should fail although the request succeeded. */
  fault?(result: Result): string | undefined;
}

export function routeCommand<Name extends Operation>(
  operation: Name,
  presentation: Presentation<AdminInput<Name>, AdminOutput<Name>>,
): CommandDefinition {
  const { rows, limit, extra, confirm, follow, say, fault, ...wording } = presentation as unknown as Presentation<
    Input,
    Record<string, object[]>
  >;
  const route: Route = routes[operation];
  const paged = rows !== undefined && route.query?.shape.pageToken !== undefined;
  const paging = z.object({
    limit: z
      .int()
      .min(1)
      .optional()
      .describe(`The most to list. Default: ${limit ?? 'all'}.`),
    pageToken: pageQuery.pageToken.describe('Continue an earlier list from this token.'),
  });
  const fields = [route.params, route.body, route.query, paged ? paging : undefined, extra].flatMap((part) =>
    fieldsOf(part),
  );
  return {
    ...wording,
    summary: route.summary,
    operations: [operation],
    fields: [...new Map(fields.map((field) => [field.path, field])).values()],
    async run(input, session): Promise<void> {
      for (const { kind, path } of fields)
        if (kind === 'json' && typeof input[path] === 'string') input[path] = await readFilter(input[path], session);
      const own = Object.entries(input).filter(([name]) => !extra?.shape[name]);
      const request = await withNested(route, Object.fromEntries(own), session);
      const question = session.flags.yes ? undefined : await confirm?.(request, session);
      if (question) await session.terminal.confirm(question);
      const first = paged
        ? await allPages(operation, rows.list, request, validate(paging, input).limit ?? limit ?? Infinity, session)
        : await call(operation, request, session);
      const result = (await follow?.(first, input, session)) ?? first;
      await session.show(result ?? {}, () => {
        const words = say?.(result, input);
        if (!rows) return words ?? description(result);
        return [table(result[rows.list] ?? [], rows.columns), words].filter(Boolean).join('\n\n');
      });
      if (paged && result.nextPageToken && !session.flags.json) {
        session.terminal.note(`There may be more: raise --limit, or add --page-token ${result.nextPageToken}`);
      }
      const found = fault?.(result);
      if (found) throw failed(found);
    },
  };
}

async function call(operation: Operation, input: Input, { admin, signal }: Session): Promise<Record<string, object[]>> {
  const method = admin[operation] as unknown as (input: Input, options: object) => Promise<Record<string, object[]>>;
  return method(input, { signal });
}

async function allPages(
  operation: Operation,
  list: string,
  input: Input,
  limit: number,
  session: Session,
): Promise<Record<string, object[]>> {
  const rows: object[] = [];
  for (let { pageToken } = input; ; ) {
    const page = await call(
      operation,
      { ...input, pageToken, limit: Math.min(limits.pageItems, limit - rows.length) },
      session,
    );
    rows.push(...(page[list] ?? []));
    pageToken = page.nextPageToken;
    if (!pageToken || rows.length >= limit) return { ...page, [list]: rows };
    const { fraction } = (page.progress ?? {}) as { fraction?: number };
    session.terminal.progress(
      `${rows.length} so far${fraction === undefined ? '' : `, ${Math.floor(100 * fraction)}% searched`}`,
    );
  }
}

/** The API replaces a nested object whole, but `--push-concurrency` must not make a group forget its URL. */
async function withNested(route: Route, input: Input, session: Session): Promise<Input> {
  const params = Object.fromEntries(Object.entries(input).filter(([name]) => route.params?.shape[name]));
  const updating = route.method === 'PATCH';
  if (updating && Object.keys(input).length === Object.keys(params).length)
    throw badInput('Give a setting to change. --help lists them.');
  const objects = fieldsOf(route.body).flatMap(({ path, kind, list }) => (kind === 'object' && !list ? [path] : []));
  const nested = Object.entries(input).filter(([name, value]) => value && objects.includes(name));
  const reader = Object.entries<Route>(routes).find(([, { method, path }]) => method === 'GET' && path === route.path);
  const current = updating && reader && nested.length > 0 ? await call(reader[0] as Operation, params, session) : {};
  const merged = nested.map(([name, changes]) => [
    name,
    Object.fromEntries(
      Object.entries({ ...current[name], ...(changes as Input) }).filter(([, value]) => value !== null),
    ),
  ]);
  return { ...input, ...Object.fromEntries(merged) };
}
