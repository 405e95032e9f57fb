import type { Context } from '../../shared/context/context.ts';
import type { Route, RouteRequest, RouteResponse, Routes } from '../../shared/contract/route.ts';
import type { Principal } from '../../shared/model/principal.ts';

/** A request that is authenticated, authorised and valid. */
export type Call<R extends Route = Route> = RouteRequest<R> & {
  readonly context: Context;
  readonly caller: Principal;
  /** Where the gateway says that it came from. */
  readonly address: string;
  /** The host that it was sent to. */
  readonly host: string;
  /** If it came as a frame: by index, the messages' bodies, for which `body` has only empty strings. */
  readonly utf8Bodies: readonly Buffer[] | undefined;
  /** Whether the response will be a frame, whose messages may have a `utf8Body` in place of `body`. */
  readonly wantsFrame: boolean;
};

export interface Endpoint {
  readonly operation: string;
  readonly route: Route;
  readonly answer: (call: Call) => Promise<unknown>;
}

type Answers<Rs extends Routes> = { [K in keyof Rs]: (call: Call<Rs[K]>) => Promise<RouteResponse<Rs[K]>> };

/** Pairs the contract's routes with their handlers. The types ensure that each has one, with the right response. */
export function endpoints<Rs extends Routes>(routes: Rs, answers: Answers<Rs>): Endpoint[] {
  return Object.entries(routes).map(([operation, route]) => ({
    operation,
    route,
    answer: answers[operation] as Endpoint['answer'],
  }));
}
