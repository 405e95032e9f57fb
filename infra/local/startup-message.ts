import { signInLink } from './portal.ts';

/** Its names differ from the README's, so that both can be run. It is left out if the user has declared topics. */
const SAMPLE = `
  post() { curl -sS "$HEADRACE_URL/v1/$1" -H "Authorization: Bearer $HEADRACE_KEY" -H 'Content-Type: application/json' -d "$2"; echo; }
  post topics '{"name":"greetings"}'
  post groups '{"name":"readers"}'
  post groups/readers/subscriptions '{"topic":"greetings"}'
  post topics/greetings/messages '{"messages":[{"body":"hello"}]}'
  pulled=$(post groups/readers/pull '{"consumer":"me"}'); echo "$pulled"
  post groups/readers/ack "{\\"receipts\\":[$(echo "$pulled" | sed 's/.*"receipt":\\("[^"]*"\\).*/\\1/')]}"`;

/**
 * What a newcomer sees: a link to the portal, and lines to paste into a shell. `made` is the admin key that the queue
 * made for itself. A key that the user chose may be a secret elsewhere too, so it is never shown.
 */
export function startupMessage(
  url: string,
  made: { readonly key: string; readonly file: string } | undefined,
  hasOwnTopics = false,
): string {
  const key = made ? `$(cat ${shellQuoted(made.file)})` : '$HEADRACE_ADMIN_KEY';
  return `Headrace is ready at ${url}

Portal: ${made ? signInLink(url, made.key) : `${url}/ (sign in with HEADRACE_ADMIN_KEY)`}

Try it in another terminal${made ? '' : ' that has the same HEADRACE_ADMIN_KEY'}:

  export HEADRACE_URL=${url} HEADRACE_KEY="${key}"${hasOwnTopics ? '' : SAMPLE}

Ctrl-C stops it.`;
}

/** Says how to get back in. `file` holds the revoked key, unless that came from the environment. */
export function revokedKeyMessage(url: string, file: string | undefined): string {
  const fix = file ? `delete ${file}` : 'set HEADRACE_ADMIN_KEY to a new value';
  return `Headrace is ready at ${url}

The admin key has been revoked. Other keys still work.
To get a new admin key, ${fix} and restart. No data is lost.

Ctrl-C stops it.`;
}

export function exposureMessage(host: string): string {
  const where = ['0.0.0.0', '::'].includes(host) ? 'every address of this machine' : host;
  return `Warning: Headrace listens on ${where}, without TLS.
Whoever can reach it can load the portal, and whoever can see the network can read keys and messages.
With a key that may create groups, they can have Headrace call this machine's loopback ports.
`;
}

function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
