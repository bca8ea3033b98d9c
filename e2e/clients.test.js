// Runs the urql and Relay snippets of docs/clients.md.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import Relay from 'relay-runtime';
import { executeQuery, recordView, registerUser, repositoryRoot, startFoyer } from './foyer.js';
import { readCodeBlock } from './manual.js';
import { buildTimeoutMs, waitUntilEqual } from './wait.js';

const foyer = await startFoyer();
const projectDirectory = mkdtempSync(join(tmpdir(), 'foyer-relay-'));
after(async () => {
  await foyer.stop();
  rmSync(projectDirectory, { recursive: true });
});

function importSnippet(name, replacements) {
  const code = readCodeBlock('clients.md', `js title="${name}"`, { 'https://api.example.com': foyer.url, ...replacements });
  const resolvedCode = code.replaceAll(/from '(.+)'/g, (_, specifier) => `from '${import.meta.resolve(specifier)}'`);
  return import(`data:text/javascript,${encodeURIComponent(resolvedCode)}`);
}

// The urql test removes Relay's @connection directive.
const operations = {
  appHistoryQuery: `query appHistoryQuery($after: String) {
    me { id history(first: 2, after: $after) @connection(key: "app_history") {
      edges { node { id documentId title } } pageInfo { hasNextPage endCursor }
    } }
  }`,
  appRenameMutation: `mutation appRenameMutation {
    recordOperation(input: { documentId: "c", operation: "edit", title: "Renamed" }) { entry { id title } errors { code } }
  }`,
  appSubscription: 'subscription appSubscription { historyChanged { kind entry { id title } } }',
  appIdentityQuery: 'query appIdentityQuery($username: String!) { me { __typename id } profile(username: $username) { __typename id } }',
};

async function registerUserWithHistory(username) {
  const token = await registerUser(foyer, username);
  for (const documentId of ['a', 'b', 'c']) await recordView(foyer, token, documentId);
  return token;
}

// client has execute(name, variables), subscribe(name), which returns a subscription, and readHistory(), which reads only the cache.
async function assertCacheFollowsHistory(client, token) {
  const listEntries = () => client.readHistory().edges.map(({ node }) => node.title ?? node.documentId);
  await client.execute('appHistoryQuery', {});
  assert.deepEqual(listEntries(), ['c', 'b']);
  await client.execute('appHistoryQuery', { after: client.readHistory().pageInfo.endCursor });
  assert.deepEqual(listEntries(), ['c', 'b', 'a']);
  assert.equal(client.readHistory().pageInfo.hasNextPage, false);

  await client.execute('appRenameMutation', {});
  assert.deepEqual(listEntries(), ['Renamed', 'b', 'a']);

  // The protocol does not acknowledge a subscription, so the write repeats until its event arrives.
  const subscription = client.subscribe('appSubscription');
  await waitUntilEqual(async () => {
    await executeQuery(foyer, token, 'mutation { recordOperation(input: { documentId: "a", operation: "edit", title: "Pushed" }) { __typename } }');
    return listEntries();
  }, ['Renamed', 'b', 'Pushed']);
  subscription.unsubscribe();
}

test('urql paginates, and applies a mutation and a subscription to Graphcache', async (t) => {
  const warn = t.mock.method(console, 'warn');
  const token = await registerUserWithHistory('ann');
  const client = (await importSnippet('urql.js')).createFoyerClient(token);
  const getSource = (name) => operations[name].replace(/@connection\(.*?\)/, '');
  await assertCacheFollowsHistory({
    async execute(name, variables) {
      const result = await client[name.endsWith('Query') ? 'query' : 'mutation'](getSource(name), variables, { requestPolicy: 'network-only' });
      assert.ifError(result.error);
    },
    subscribe: (name) => client.subscription(getSource(name), {}).subscribe(({ error }) => assert.ifError(error)),
    readHistory: () => client.readQuery(getSource('appHistoryQuery'), {}, { requestPolicy: 'cache-only' }).data.me.history,
  }, token);
  assert.deepEqual(warn.mock.calls.map((call) => call.arguments[0]), []);
});

// Runs relay-compiler with the documented configuration, and returns the artifacts by operation name.
async function compileOperations() {
  mkdirSync(join(projectDirectory, 'src'));
  copyFileSync(join(repositoryRoot, 'schema.graphqls'), join(projectDirectory, 'schema.graphql'));
  writeFileSync(join(projectDirectory, 'relay.config.json'), readCodeBlock('clients.md', 'json title="relay.config.json"', {}));
  writeFileSync(join(projectDirectory, 'src/app.ts'), Object.values(operations).map((source) => `graphql\`${source}\`;\n`).join(''));
  execFileSync(join(import.meta.dirname, 'node_modules/.bin/relay-compiler'), { cwd: projectDirectory, encoding: 'utf8', timeout: buildTimeoutMs });
  const artifacts = {};
  for (const name of Object.keys(operations)) {
    artifacts[name] = (await import(join(projectDirectory, `src/__generated__/${name}.graphql.ts`))).default;
  }
  return artifacts;
}

test('Relay', async (t) => {
  const artifacts = await compileOperations();
  const token = await registerUserWithHistory('bob');
  const { createFoyerEnvironment } = await importSnippet('relay.js');

  await t.test('paginates a connection, and applies a mutation and a subscription to the store', async () => {
    const environment = createFoyerEnvironment(token);
    const describeOperation = (name, variables = {}) => Relay.createOperationDescriptor(artifacts[name], variables);
    environment.retain(describeOperation('appHistoryQuery'));
    await assertCacheFollowsHistory({
      execute: (name, variables) =>
        environment[name.endsWith('Query') ? 'execute' : 'executeMutation']({ operation: describeOperation(name, variables) }).toPromise(),
      subscribe: (name) => environment.executeSubscription({ operation: describeOperation(name) }).subscribe({}),
      readHistory: () => environment.lookup(describeOperation('appHistoryQuery').fragment).data.me.history,
    }, token);
  });

  await t.test('merges an Account with its Profile unless getDataID is set', async (t) => {
    async function fetchTypeNames(environment) {
      const { me, profile } = await Relay.fetchQuery(environment, artifacts.appIdentityQuery, { username: 'bob' }).toPromise();
      return [me.__typename, profile.__typename];
    }
    assert.deepEqual(await fetchTypeNames(createFoyerEnvironment(token)), ['Account', 'Profile']);

    t.mock.method(console, 'error', () => {}); // Relay logs the conflict.
    const withoutDataID = await importSnippet('relay.js', { 'getDataID:': '// getDataID:' });
    assert.deepEqual(await fetchTypeNames(withoutDataID.createFoyerEnvironment(token)), ['Profile', 'Profile']);
  });
});
