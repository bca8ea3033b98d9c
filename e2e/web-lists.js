// Pagination, and the buttons in the rows of lists.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { adminKey, executeQuery } from './foyer.js';
import { createSession, createTeam, createUser, foyer, executeMutation, openApp, recordHistory } from './web-app.js';
import { blockWebSockets, checkLayout, delayResponses, getButton, getCard, getField, getLink, submitForm, waitForRows, waitForTexts, waitForValue } from './web-page.js';

const generateNames = (prefix, count) => Array.from({ length: count }, (_, index) => prefix + String(index).padStart(3, '0'));

async function openHistory(t, username, documentIds, options) {
  const user = await createUser(username);
  await createTeam(user);
  await recordHistory(user, documentIds);
  const page = await openApp(t, user, options);
  await waitForRows(page, 'Recent', documentIds.slice(0, 10));
  return { user, page };
}

// Clicks "Show more" until the card has all of expectedRows, and checks the rows after each click.
async function showAllRows(page, cardName, expectedRows, pageSize, initialRowCount = pageSize) {
  for (let rowCount = initialRowCount; rowCount < expectedRows.length; rowCount += pageSize) {
    await waitForRows(page, cardName, expectedRows.slice(0, rowCount));
    await getButton(getCard(page, cardName), 'Show more').click();
  }
  await waitForRows(page, cardName, expectedRows);
}

// Clicks button, waits until its row is gone, and sends the second click of a double click to the same position.
async function doubleClickAcrossRemoval(button, waitForRemoval) {
  const { mouse } = button.page();
  await button.click();
  await waitForRemoval();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

test('a paged history keeps its rows and scroll position after a removal, and after a record on another device', async (t) => {
  const documentIds = generateNames('doc', 60);
  const { user, page } = await openHistory(t, 'pager', documentIds);
  await showAllRows(page, 'Recent', documentIds, 10);

  const getOffset = async () => Math.round((await page.getByText('doc044', { exact: true }).boundingBox()).y);
  await getButton(page, 'Remove doc045').evaluate((button) => button.scrollIntoView({ block: 'center' }));
  const expectedOffset = await getOffset();
  await getButton(page, 'Remove doc045').click();
  const remainingIds = documentIds.toSpliced(45, 1);
  await waitForRows(page, 'Recent', remainingIds);
  assert.equal(await getOffset(), expectedOffset);

  await recordHistory(user, ['<b>new</b>']);
  await waitForRows(page, 'Recent', ['<b>new</b>', ...remainingIds]);
  assert.ok(Math.abs((await getOffset()) - expectedOffset) <= 1, 'the scroll position must not change');
});

test('every row shows once if a change arrives during Show more, or Show more is double-clicked', async (t) => {
  const documentIds = generateNames('doc', 54);
  const { user, page } = await openHistory(t, 'racer', documentIds);
  await getButton(page, 'Show more').dblclick();
  await waitForRows(page, 'Recent', documentIds.slice(0, 20));

  let pageCount = 0;
  const stalePage = await delayResponses(page, ({ variables }) => variables?.after && ++pageCount === 1);
  await getButton(page, 'Show more').click();
  await stalePage.waitForRequest();
  // The delayed page contains doc025, and continues a list that ended with doc019.
  await executeMutation(user.token, 'removeHistoryEntry(documentId: "doc025")');
  await recordHistory(user, ['new']);
  const expectedIds = ['new', ...documentIds.toSpliced(25, 1)];
  await waitForRows(page, 'Recent', expectedIds.slice(0, 30));
  await stalePage.release();
  await showAllRows(page, 'Recent', expectedIds, 10, 30);
});

test('a delayed refetch does not overwrite a later one', async (t) => {
  const { user, page } = await openHistory(t, 'latecomer', ['a']);
  let requestCount = 0;
  await recordHistory(user, ['b']);
  await waitForRows(page, 'Recent', ['b', 'a']);
  const staleRefetch = await delayResponses(page, ({ operationName }) => operationName === 'Recent' && ++requestCount === 1);
  await recordHistory(user, ['c']);
  await staleRefetch.waitForRequest();
  await recordHistory(user, ['d']);
  await waitForRows(page, 'Recent', ['d', 'c', 'b', 'a']);

  const resentRequest = await delayResponses(page, ({ operationName }) => operationName === 'Recent');
  await staleRefetch.release();
  await resentRequest.waitForRequest();
  await waitForRows(page, 'Recent', ['d', 'c', 'b', 'a']);
  await resentRequest.release();
});

test('a list that is longer than the largest page keeps its rows after a refetch', async (t) => {
  const owner = await createUser('boss');
  const usernames = generateNames('member', 110);
  const members = await Promise.all(usernames.map(async (username) => {
    const input = `username: "${username}", email: "${username}@example.com", sendInvitation: false`;
    return (await executeMutation(adminKey, `createAccount(input: { ${input} })`, 'account { id }')).account;
  }));
  const page = await openApp(t, owner, { route: { teamId: (await createTeam(owner, { members })).teamId } });
  await showAllRows(page, 'Members', ['boss', ...usernames], 20);
  await getButton(page, 'Remove member105').click();
  await waitForRows(page, 'Members', ['boss', ...usernames.toSpliced(105, 1)]);
});

test('a double click removes one entry and revokes one session, also if the next row moves under the pointer', async (t) => {
  const { user, page } = await openHistory(t, 'clicker', ['a', 'b', 'c', 'd'], { prepare: blockWebSockets });
  const removals = await delayResponses(page, ({ operationName }) => operationName === 'RemoveEntry');
  await getButton(page, 'Remove a').dblclick();
  await getButton(page, 'Remove a').press('Enter');
  await removals.waitForRequest();
  assert.equal(await removals.release(), 1);
  await waitForRows(page, 'Recent', ['b', 'c', 'd']);

  await doubleClickAcrossRemoval(getButton(page, 'Remove b'), () => waitForRows(page, 'Recent', ['c', 'd']));
  // A later action's result shows after that of any earlier one.
  await getButton(page, 'Remove d').click();
  await waitForRows(page, 'Recent', ['c']);

  await Promise.all([createSession(user), createSession(user), createSession(user)]);
  await getLink(page, 'Security').click();
  const revokeButtons = getButton(page, 'Revoke');
  await doubleClickAcrossRemoval(revokeButtons.first(), () => waitForTexts(revokeButtons, ['Revoke', 'Revoke']));
  await revokeButtons.last().click();
  await waitForTexts(revokeButtons, ['Revoke']);
  assert.equal((await executeQuery(foyer, user.token, '{ me { sessions { id } } }')).me.sessions.length, 2);
});

test('55 friends are paged below the requests, which can be accepted, declined and withdrawn', async (t) => {
  const user = await createUser('popular');
  const friendNames = generateNames('friend', 55);
  for (const username of friendNames) {
    const friend = await createUser(username);
    await executeMutation(friend.token, `requestFriend(id: "${user.id}")`);
    await executeMutation(user.token, `acceptFriend(id: "${friend.id}")`);
  }
  for (const username of ['yara', 'zoe']) await executeMutation((await createUser(username)).token, `requestFriend(id: "${user.id}")`);
  await createUser('xavier');

  const page = await openApp(t, user, { route: { page: 'friends' } });
  await submitForm(page, { Username: 'xavier' }, 'Add a friend');
  await waitForRows(page, 'Friends', ['yara', 'zoe', 'xavier', ...friendNames.slice(0, 20)]);
  await waitForValue(getField(page, 'Username'), '');
  await checkLayout(page, 'friends');
  await showAllRows(page, 'Friends', ['yara', 'zoe', 'xavier', ...friendNames], 20, 23);

  for (const name of ['Accept yara', 'Decline zoe', 'Withdraw xavier', 'Unfriend friend054']) {
    await getButton(page, name).click();
    await getButton(page, name).waitFor({ state: 'detached' });
  }
  await waitForRows(page, 'Friends', [...friendNames.slice(0, 54), 'yara']);
});
