import { replace } from './edits.mjs';

const files = /\/zod\/v4\/classic\/schemas\.js$/;

/** Methods that the functions' schemas do not use. test/infra/bundles.test.ts checks that. */
export const UNUSED_METHODS = [
  'and',
  'exactOptional',
  'exactPartial',
  'keyof',
  'lowercase',
  'merge',
  'multipleOf',
  'nonoptional',
  'normalize',
  'required',
  'safeExtend',
  'slugify',
  'uppercase',
];

/** A method keeps all that it calls in the bundle, whether or not anything calls the method. */
export const zodEdits = [
  // The OpenAPI document is made by the build. See contract.mjs.
  replace('JSON Schema of each type', files, /^ +inst\._zod\.processJSONSchema = .*;$/gm, ''),
  replace('JSON Schema methods', files, /create(StandardJSONSchema|ToJSONSchema)Method\(this, [^)]+\)/g, 'leftOut'),
  // Such as `z.string().email()`, which zod deprecates for `z.email()`.
  replace(
    'string format methods',
    files,
    /^ {4}\w+\(params\) \{\s+return this\.check\(core\._\w+\(Zod\w+, params\)\);\s+\},$/gm,
    '',
  ),
  replace('unused methods', files, new RegExp(`^ {4}(${UNUSED_METHODS.join('|')})\\(.*\\{\n.*\n {4}\\},$`, 'gm'), ''),
  // esbuild keeps the whole of a namespace that is imported through an index.
  replace(
    'import of util',
    files,
    'import { util } from "../core/index.js"',
    'import * as util from "../core/util.js"',
  ),
  replace('use of util', files, /\bcore\.util\./g, 'util.'),
];
