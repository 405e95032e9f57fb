import { alertLimits } from '../../contract/alerts.ts';
import { cronLimits } from '../../contract/crons.ts';
import { deadLetterLimits } from '../../contract/dead-letters.ts';
import { jobLimits } from '../../contract/jobs.ts';
import { peopleLimits } from '../../contract/people.ts';
import { pushLimits } from '../../contract/push.ts';
import { reportLimits } from '../../contract/reports.ts';
import { searchLimits } from '../../contract/search.ts';
import type { Setting } from '../../contract/status.ts';
import { syncLimits } from '../../contract/sync.ts';
import { taskLimits } from '../../contract/tasks.ts';
import { fixedSettings } from './fixed-settings.ts';

/** The limits that the contract declares beside each feature's routes. */
export function subjectLimits(): Setting[] {
  const { steps, ...reports } = reportLimits;
  return [
    ...fixedSettings('limit', 'alertLimits', alertLimits, {
      remindSeconds: 'How often the contacts of a firing alert are reminded.',
      historySeconds: 'How long a resolved alert is listed.',
      retrySeconds: 'How long the notification that an alert is resolved is retried.',
      webhookTimeoutSeconds: "How long an alert's webhook has to answer.",
      detailCharacters: "The length of an alert's detail.",
    }),
    ...fixedSettings('limit', 'cronLimits', cronLimits, {
      perTopic: 'Crons of one topic.',
      expressionCharacters: 'The length of a cron expression.',
      messageBytes: "A cron's message, as JSON.",
      catchUpSeconds: "A late tick is published for this long, or until the cron's next tick if that is later.",
      previewRuns: 'Runs in one preview of a cron expression.',
    }),
    ...fixedSettings('limit', 'deadLetterLimits', deadLetterLimits, {
      ids: 'Ids in one redrive or discard.',
      requestLetters: 'A redrive or discard of more letters than this becomes a task.',
      requestBytes: 'A redrive or discard of more bytes than this becomes a task.',
      ratePerSecond: 'The highest rate that a redrive may ask for.',
      scanSeconds: 'How long one request looks through dead letters.',
      reasons: 'Different reasons in one count of dead letters.',
    }),
    ...fixedSettings('limit', 'jobLimits', jobLimits, {
      listedFindings: 'Findings that one consistency report lists.',
      unrecordedMinutes: 'How often a job records a run that found nothing to do.',
    }),
    ...fixedSettings('limit', 'peopleLimits', peopleLimits, {
      keysPerUser: 'Keys that an ordinary user has issued and that are not revoked, expired ones included.',
    }),
    ...fixedSettings('limit', 'pushLimits', pushLimits, {
      replyBytes: "How much of a push target's reply is read.",
      backoffSeconds: 'The longest backoff for a failing push target, unless its `Retry-After` is longer.',
      retryAfterSeconds: 'The longest `Retry-After` that push honours.',
      secretOverlapSeconds: 'The longest that a replaced signing secret goes on signing.',
      signingSecrets: 'Secrets that sign at once.',
    }),
    ...fixedSettings('limit', 'reportLimits', reports, {
      liveGroups: 'A backlog of at most so many groups is measured for the request.',
      liveSubscriptions: 'A backlog of at most so many subscriptions is measured for the request.',
      livePartitions: 'A report on at most so many partitions is measured for the request.',
      producers: 'Producers of one topic that are listed.',
    }),
    ...fixedSettings('limit', 'reportLimits.steps', steps, {
      minute: 'Minutes that a chart of traffic goes back.',
      hour: 'Hours that a chart of traffic goes back.',
      day: 'Days that a chart of traffic goes back.',
    }),
    ...fixedSettings('limit', 'searchLimits', searchLimits, {
      textCharacters: 'The length of the text that is searched for.',
      pageSegments: 'Segments that one page of a search looks at.',
      pageBytes: 'Bytes that one page of a search decodes.',
      pageSeconds: 'How long one page of a search takes.',
      retrySegments: "Segments of a fail topic that one page of a message's states looks through.",
      retryTimers: "Waiting retries that one page of a message's states looks through.",
      traceDeliveries: "Deliveries that a message's trace lists.",
      testMessages: 'Messages in one call of the send tool.',
    }),
    ...fixedSettings('limit', 'syncLimits', syncLimits, {
      entries: 'Topics in a sync document, and groups likewise.',
      documentBytes: 'A sync document as compact JSON.',
      fileBytes: 'A sync file, with its comments and indentation.',
      applySeconds: 'One call to apply a document starts no change after this long.',
      startedPlanSeconds: 'How long an apply with a planId can be continued or repeated.',
      listedChangeBytes: 'The size of the changes that one response lists.',
    }),
    ...fixedSettings('limit', 'taskLimits', taskLimits, {
      runningPerGroup: 'Tasks of one group that run at once.',
      keptSeconds: 'How long a task can be looked up after it has ended.',
    }),
  ];
}
