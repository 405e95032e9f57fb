import { leaveOut, replace } from './edits.mjs';

/** Each client imports its whole `package.json`, for the version in its user agent. */
const versionsOnly = {
  name: 'package versions',
  files: /@aws-sdk\/client-[\w-]+\/package\.json$/,
  apply: (source) => JSON.stringify({ version: JSON.parse(source).version }),
};

function stringConstants(source) {
  return new Map([...source.matchAll(/^const (_\w+) = (".*");$/gm)].map(([, name, text]) => [name, text]));
}

/**
 * Each client describes all of its service's operations in one file, with keys such as `[_xN]` that name a constant
 * string. esbuild keeps any object with a computed key, so this writes the strings out, and unused operations are dropped.
 */
const literalSchemaKeys = {
  name: 'literal schema keys',
  files: /@aws-sdk\/client-[\w-]+\/dist-es\/schemas\//,
  apply(source) {
    const strings = stringConstants(source);
    return source.replace(/\[(_\w+)\](?=:)/g, (key, name) => strings.get(name) ?? key);
  },
};

/** In the same file, a string that has one use is shorter there than in a constant. */
const inlinedSchemaStrings = {
  name: 'schema strings with one use',
  files: literalSchemaKeys.files,
  apply(source) {
    const names = /(?<=[[ ])_\w+(?=[,\]\n]| \})/g;
    const uses = new Map();
    for (const [name] of source.matchAll(names)) uses.set(name, (uses.get(name) ?? 0) + 1);
    const strings = stringConstants(source);
    return source.replace(names, (name) => (uses.get(name) === 1 && strings.get(name)) || name);
  },
};

/** A class that only sets its name and fault, and copies its fields. A class that does more is left as it is. */
const PLAIN_ERROR_CLASS =
  /^export class (\w+) extends __BaseException \{\s+static shapeId = "([\w.]+)#\1";\s+name = "\1";\s+\$fault = ("\w+");((?:\s+\w+;)*)\s+constructor\(opts\) \{\s+super\(\{\s+name: "\1",\s+\$fault: \3,\s+\.\.\.opts,\s+\}\);\s+Object\.setPrototypeOf\(this, \1\.prototype\);(?:\s+this\.(\w+) = opts\.\5;)*\s+\}\n\}$/gm;

/** Each client has a class for every error of its service. This makes the same classes with one function. */
const compactErrors = {
  name: 'error classes',
  files: /@aws-sdk\/client-[\w-]+\/dist-es\/models\/errors\.js$/,
  apply(source) {
    let namespace;
    const compact = source.replace(PLAIN_ERROR_CLASS, (_, name, space, fault, fields) => {
      namespace = space;
      const copied = (fields.match(/\w+/g) ?? []).map((field) => `, "${field}"`).join('');
      return `export const ${name} = errorClass("${name}", ${fault}${copied});`;
    });
    if (!namespace) return source;
    return `${compact}
      function errorClass(name, $fault, ...fields) {
        return class extends __BaseException {
          static shapeId = "${namespace}#" + name;
          constructor(opts) {
            super({ ...opts, name, $fault });
            for (const field of fields) this[field] = opts[field];
          }
        };
      }`;
  },
};

/** S3's endpoint rules end in a list of URLs and errors. Those for other kinds of bucket become one error. */
const plainBucketsOnly = {
  name: 'endpoints of other kinds of bucket',
  files: /@aws-sdk\/client-s3\/dist-es\/endpoint\/bdd\.js$/,
  apply: (source) =>
    source.replace(/^ {4}results: \[\n[\s\S]*?^ {4}\]/m, (results) =>
      results.replace(
        /^ {8}\[.*(express|outpost|access ?point|object.lambda|\bARN\b|MRAP).*\]/gim,
        '[-1, "Not a plain bucket"]',
      ),
    ),
};

export const awsSdkEdits = [
  versionsOnly,
  literalSchemaKeys,
  inlinedSchemaStrings,
  compactErrors,
  replace('descriptions of regions', /\/aws\/partitions\.js$/, /^ +"description": ".*"$/gm, ''),

  // No operation that Headrace calls has an event stream.
  leaveOut('event streams', /submodules\/event-streams\/(?!index\.js|.*\/EventStreamSerdeConfig\.js)/),
  replace('event stream set-up', /\/EventStreamSerdeConfig\.js$/, 'input.eventStreamSerdeProvider(input)', 'undefined'),

  // DynamoDB's client makes this cache, but none of its commands discovers endpoints.
  replace('endpoint discovery', /\/resolveEndpointDiscoveryConfig\.js$/, /^(import .*| +endpointCache: .*)$/gm, ''),

  // Lambda's Node has these hashes, and its HTTP client gives Node's own streams.
  leaveOut('SHA-1 in JavaScript', /\/Sha1Js\.js$/),
  leaveOut('SHA-256 in JavaScript', /\/Sha256Js\.js$/),
  leaveOut('MD5 in JavaScript', /\/Md5Js\.js$/),
  leaveOut('web streams', /\/(createChecksumStream|getAwsChunkedEncodingStream|sdk-stream-mixin)\.browser\.js$/),

  // A blob is uploaded from a buffer.
  leaveOut('uploads from streams', /\/(createBufferedReadable|getAwsChunkedEncodingStream|readableStreamHasher)\.js$/),

  // The bucket is a general purpose one, and is called by its name: not S3 Express, nor a multi-region access point.
  plainBucketsOnly,
  replace(
    'S3 Express sessions',
    /\/s3Configuration\.js$/,
    /new S3ExpressIdentityProviderImpl\([^;]*?\}\)\)\)/,
    '{ getS3ExpressIdentity: leftOut }',
  ),
  replace(
    'SigV4a',
    /\/SignatureV4MultiRegion\.js$/,
    /(options\.signingRegion === "\*"\) \{|^ {4}getSigv4aSigner\(\) \{)/gm,
    '$1 throw leftOut();',
  ),
];
