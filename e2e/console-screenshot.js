// Writes docs/console.png from generated example data. If the SCREENSHOTS environment variable names
// a directory, it also writes the main pages there, at desktop and phone width, in light and dark mode.
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { saveScreenshot, startBrowser } from './browser.js';
import { desktopViewport, phoneViewport, signIn } from './console.js';
import { adminKey, executeQuery, registerUser, repositoryRoot, startFoyer } from './foyer.js';
import { waitUntilEqual } from './wait.js';

const accountCount = 240;
const onlineCount = 6;
const millisPerDay = 86_400_000;

const foyer = await startFoyer('--terms=examples/terms.tsv');
const browser = await startBrowser();
const executeAsAdmin = (query, variables) => executeQuery(foyer, adminKey, query, variables);

// Returns the ID of an account that has a session, a team and a history.
async function createAccounts() {
  for (let i = onlineCount + 1; i <= accountCount; i++) {
    const input = { username: `user-${i}`, email: `user-${i}@example.com`, displayName: `Example User ${i}`, roles: i % 7 ? [] : ['editor'], sendInvitation: false };
    await executeAsAdmin('mutation ($input: CreateAccountInput!) { createAccount(input: $input) { __typename } }', { input });
  }
  let id;
  for (let i = 1; i <= onlineCount; i++) {
    ({ id } = (await executeQuery(foyer, await registerUser(foyer, `user-${i}`), '{ me { id } }')).me);
    await executeAsAdmin(`mutation ($id: ID!, $name: String) {
      updateAccount(id: $id, input: { displayName: $name, emailVerified: true, locale: "en", roles: ["editor"], appMetadata: { plan: "pro" } }) { __typename }
      putTeam(input: { id: "design", name: "Design" }) { __typename }
      putTeamMembers(teamId: "design", members: [{ accountId: $id, role: "member" }]) { __typename }
      recordOperations(inputs: [
        { accountId: $id, documentId: "doc-1", title: "Release checklist", operation: "edit" }
        { accountId: $id, documentId: "doc-2", title: "Roadmap", operation: "view" }
      ]) { __typename }
    }`, { id, name: `Example User ${i}` });
  }
  return id;
}

// The API cannot write the statistics of past days, so they are written to the built-in Redis.
async function writeDailyStats() {
  await executeAsAdmin('{ admin { dailyStats { date } } }'); // Flushes the server's own counts.
  const today = Math.floor(Date.now() / millisPerDay);
  const commands = Array.from({ length: 30 }, (_, i) => {
    const getCount = (scale, phase) => Math.round(scale * (0.6 + i / 50) * (i % 7 > 4 ? 0.55 : 1) * (1 + 0.15 * Math.sin(i * phase)));
    const searches = getCount(1400, 1.3);
    const noResults = Math.round(searches * (0.11 - i / 500 + 0.01 * Math.sin(i * 2)));
    return `HSET foyer:{stats}:day:${today - 29 + i} signUps ${getCount(9, 2.1)} logins ${getCount(70, 0.8)} searches ${searches} noResults ${noResults}\r\n`;
  });
  await once(connect(join(foyer.dataDirectory, 'redis/redis.sock')).end(commands.join('')).resume(), 'close');
}

async function savePages(page, accountID) {
  await executeAsAdmin('mutation { createApiKey(input: { name: "Support", scopes: [ACCOUNTS_READ, ACCOUNTS_WRITE, EVENTS_READ] }) { __typename } }');
  const paths = [
    '', 'accounts', `accounts/view?id=${accountID}`, `accounts/edit?id=${accountID}`, `accounts/delete?id=${accountID}`,
    'teams/view?id=design', 'keys', 'keys/new', 'webhooks', 'events',
  ];
  for (const path of paths) {
    await page.goto(`${foyer.url}/admin/${path}`);
    for (const [size, viewport] of Object.entries({ desktop: desktopViewport, phone: phoneViewport })) {
      await page.setViewportSize(viewport);
      for (const colorScheme of ['light', 'dark']) {
        await page.emulateMedia({ colorScheme });
        await saveScreenshot(page, `console-${path.split('?')[0].replace('/', '-') || 'overview'}-${size}-${colorScheme}`);
      }
    }
  }
}

try {
  const accountID = await createAccounts();
  await writeDailyStats();
  await waitUntilEqual(async () => (await executeAsAdmin('{ admin { onlineCount } }')).admin.onlineCount, onlineCount);
  const page = await browser.newPage({ viewport: { width: 1200, height: 648 } });
  await page.goto(`${foyer.url}/admin`);
  await saveScreenshot(page, 'console-sign-in');
  await signIn(page, adminKey);
  await page.screenshot({ path: join(repositoryRoot, 'docs/console.png') });
  if (process.env.SCREENSHOTS) await savePages(page, accountID);
} finally {
  await Promise.all([foyer.stop(), browser.close()]);
}
