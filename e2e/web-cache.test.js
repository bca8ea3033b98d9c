// cache.ts on its own, as an app that has copied it uses it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parse } from 'graphql';
import { createCache } from '../examples/web/src/cache.ts';

const query = parse(`query ($after: String, $teamId: ID) {
  me { id history(after: $after, teamId: $teamId) { nodes { id } edges { node { id } } pageInfo { endCursor } } }
}`);

// Each character of ids is one entry, and the last is also the page's end cursor.
function writePage(cache, ids, variables) {
  const nodes = [...ids].map((id) => ({ __typename: 'HistoryEntry', id }));
  const edges = nodes.map((node) => ({ __typename: 'HistoryEdge', node }));
  const history = { __typename: 'HistoryConnection', nodes, edges, pageInfo: { __typename: 'PageInfo', endCursor: ids.at(-1) } };
  cache.writeQuery({ query, variables, data: { me: { __typename: 'Account', id: 'me', history } } });
}

for (const [behavior, pages, expected] of [
  ['appends the next page', [['ab'], ['cd', { after: 'b' }]], 'abcd'],
  ['ignores a repeated page', [['ab'], ['cd', { after: 'b' }], ['ef', { after: 'd' }], ['cd', { after: 'b' }]], 'abcdef'],
  ['ignores a page that would leave a gap after a refetch', [['ab'], ['cd', { after: 'b' }], ['za'], ['ef', { after: 'd' }]], 'za'],
  ['lists an item that is on two pages once', [['ab'], ['ac', { after: 'b' }]], 'abc'],
  ['keeps the lists of different teams separate', [['ab'], ['xy', { teamId: 'acme' }]], 'ab'],
]) {
  test(`the cache ${behavior}`, () => {
    const cache = createCache();
    for (const [ids, variables] of pages) writePage(cache, ids, variables);
    const { nodes, edges } = cache.readQuery({ query }).me.history;
    assert.equal(nodes.map(({ id }) => id).join(''), expected);
    assert.equal(edges.map(({ node }) => node.id).join(''), expected);
  });
}
