import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repositoryRoot } from './foyer.js';

// Returns the first code block of language in a page of docs/, with each key of replacements replaced by its value.
export function readCodeBlock(page, language, replacements) {
  let [, code] = readFileSync(join(repositoryRoot, 'docs', page), 'utf8').match(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's'));
  for (const [original, replacement] of Object.entries(replacements)) {
    assert.ok(code.includes(original), `the ${language} block of ${page} does not contain ${original}`);
    code = code.replaceAll(original, replacement);
  }
  return code;
}
