/** The version in package.json, which a test compares. Importing that file would put all of it in users' bundles. */
export const VERSION: string = '0.2.0';
