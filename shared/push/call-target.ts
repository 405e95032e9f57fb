import * as z from 'zod';
import type { Context } from '../context/context.ts';
import type { PulledMessage } from '../contract/delivery.ts';
import type { ErrorDetails } from '../contract/error-details.ts';
import type { PushTarget } from '../contract/groups.ts';
import { callWithin, type Failure, statusFailure } from '../effects/outbound-call.ts';
import { signedHeaders } from '../effects/webhook-signing.ts';
import { signingTime } from '../lib/clock.ts';
import { randomId } from '../lib/random.ts';
import type { GroupRecord } from '../model/records.ts';
import { type BatchResult, readReply } from './reply.ts';
import { requestBody } from './request-body.ts';

/** Either the target answered well, and named the messages that it could not handle, or the whole call failed. */
export type Outcome = BatchResult | (Failure & { readonly error?: ErrorDetails | undefined });

/** What Lambda returns for a function that threw. Runtimes differ in what they call the stack. */
const lines = z.array(z.string()).optional().catch(undefined);
const lambdaError = z.object({
  errorType: z.string().optional(),
  errorMessage: z.string(),
  trace: lines,
  stackTrace: lines,
});

function thrownBy(body: string): ErrorDetails | undefined {
  try {
    const { errorType, errorMessage, trace, stackTrace } = lambdaError.parse(JSON.parse(body));
    return {
      type: errorType,
      message: errorMessage,
      stack: (trace ?? stackTrace)?.map((line) => line.trimEnd()).join('\n'),
    };
  } catch {
    return undefined;
  }
}

export async function callTarget(
  context: Context,
  group: GroupRecord,
  target: PushTarget,
  batch: readonly PulledMessage[],
): Promise<Outcome> {
  const body = requestBody(group, target, batch);
  const sent = new Set(batch.map(({ id }) => id));
  return callWithin(context, target.timeoutSeconds, async (signal) => {
    if (target.url === undefined) {
      const reply = await context.outbound.invoke(target.functionArn as string, body, signal, target.timeoutSeconds);
      if (!reply.functionError) return readReply(reply, sent);
      return {
        detail: `The function failed (${reply.functionError}).`,
        mayBeMessageFault: true,
        error: thrownBy(reply.body),
      };
    }
    const headers = signedHeaders(
      group.signingSecrets,
      `msg_${randomId(context.random, 24)}`,
      body,
      signingTime(context.clock),
    );
    const reply = await context.outbound.post({ url: target.url, headers, body, signal });
    return statusFailure(reply, context.clock.now()) ?? readReply(reply, sent);
  });
}
