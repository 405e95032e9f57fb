/** Takes the place of library code that no function reaches. It throws, whether it is called or constructed. */
export function leftOut() {
  throw new Error('This code is left out of the Lambda bundles. See scripts/trim/ in Headrace.');
}
