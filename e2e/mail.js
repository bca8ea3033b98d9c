import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitUntilEqual } from './wait.js';

const returnedLinks = new Set();

// Waits for a message with a link to path that no earlier call returned, and returns that link.
export async function waitForMailLink(foyer, path) {
  const pattern = new RegExp(`http://\\S+${path}\\?token=[\\w.-]+`);
  const findLink = () => readMessages(foyer).map((message) => message.match(pattern)?.[0]).find((link) => link && !returnedLinks.has(link));
  await waitUntilEqual(() => Boolean(findLink()), true);
  const link = findLink();
  returnedLinks.add(link);
  return link;
}

// Decodes only the quoted-printable sequences that occur in a link. Skips the server's temporary
// files, which it may rename at any time.
function readMessages(foyer) {
  const mailDirectory = join(foyer.dataDirectory, 'mail');
  return readdirSync(mailDirectory)
    .filter((name) => name.endsWith('.eml'))
    .map((name) => readFileSync(join(mailDirectory, name), 'utf8').replaceAll('=\r\n', '').replaceAll('=3D', '='));
}
