import { execFileSync } from 'node:child_process';

/** Builds what the tests run from dist/, before any of them starts. No test may write to dist/ itself. */
export default function buildOnce() {
  execFileSync(process.execPath, ['scripts/build.mjs'], { stdio: 'inherit' });
}
