import { readdirSync, readFileSync } from 'node:fs';

/** Every page of the manual, the README first. */
export const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs', { recursive: true }).map((file) => `docs/${file}`),
].filter((file) => file.endsWith('.md'));

export function codeBlocks(page: string, language: string): string[] {
  const blocks = readFileSync(page, 'utf8').matchAll(new RegExp(`^ *\`\`\`${language}\\n([^]*?)^ *\`\`\``, 'gm'));
  return [...blocks].map(([, code]) => code);
}
