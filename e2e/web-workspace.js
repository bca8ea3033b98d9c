// Teams and documents, as two colleagues use them.
import { test } from 'node:test';
import { saveScreenshot } from './browser.js';
import { withTimeout } from './wait.js';
import { callBackend, createTeam, createUser, executeMutation, openApp } from './web-app.js';
import {
  checkLayout, getButton, getCard, getField, getLink, getSearchBox, interceptOperations, submitForm, submitLogin,
  waitForAlerts, waitForOptions, waitForRows, waitForTexts, waitForValue,
} from './web-page.js';

const getPresence = (page, name, status) => page.getByRole('listitem').filter({ hasText: name }).getByRole('img', { name: status });

test("a colleague's recent list follows a rename, a deletion and the removal from the team", async (t) => {
  const [ann, bob] = await Promise.all([createUser('ann'), createUser('bob')]);
  const annPage = await openApp(t, ann);
  await submitForm(annPage, { 'Team name': 'Design' }, 'Create');
  await submitForm(annPage, { Username: 'nobody' }, 'Add');
  await waitForAlerts(annPage, ['No user has this username.']);
  await submitForm(annPage, { Username: 'bob' }, 'Add');
  await waitForRows(annPage, 'Members', ['ann', 'bob']);
  await submitForm(annPage, { 'New document’s title': 'Roadmap' }, 'Create');
  await getLink(annPage, 'All documents').click();
  await submitForm(annPage, { 'New document’s title': 'Budget' }, 'Create');
  await submitForm(annPage, { Text: 'Ten pencils' }, 'Save');
  await annPage.getByText('Saved', { exact: true }).waitFor();

  const bobPage = await openApp(t, bob);
  await getLink(bobPage, 'Roadmap').click();
  await waitForRows(bobPage, 'Recent', ['Roadmap']);
  await getSearchBox(bobPage).fill('bud');
  await getSearchBox(bobPage).press('Enter');
  await waitForValue(getField(bobPage, 'Text'), 'Ten pencils');
  await waitForRows(bobPage, 'Recent', ['Budget', 'Roadmap']);

  await submitForm(annPage, { Title: 'Forecast' }, 'Save');
  await waitForRows(bobPage, 'Recent', ['Forecast', 'Roadmap']);
  await getButton(annPage, 'Delete').click();
  await waitForRows(annPage, 'Documents', ['Roadmap']);
  await waitForRows(bobPage, 'Recent', ['Roadmap']);
  await bobPage.reload();
  await waitForAlerts(bobPage, ['It no longer exists, or you have no access to it.']);

  await getButton(annPage, 'Remove bob').click();
  await waitForRows(annPage, 'Members', ['ann']);
  await waitForTexts(bobPage.getByRole('heading', { level: 2 }), ['New team']);
});

test('a user switches between teams, sees who is online, and leaves a team', async (t) => {
  const [user, owner, colleague] = await Promise.all([createUser('ada', 'Ada'), createUser('lin', '林小雨'), createUser('sam', 'Sam')]);
  const titles = ['Product roadmap', 'Project plan', 'Release notes', '北京出差计划'];
  await createTeam(user, { name: 'Product', members: [owner, colleague], titles });
  await createTeam(owner, { name: 'Sales', members: [user], titles: ['Price list'] });
  const page = await openApp(t, user);
  await waitForRows(page, 'Documents', titles);
  await getPresence(page, 'Sam', 'online').waitFor();

  await getSearchBox(page).fill('plan');
  await getSearchBox(page).press('Enter');
  await waitForRows(page, 'Recent', ['Project plan']);
  await executeMutation(colleague.token, 'logout');
  await getPresence(page, 'Sam', 'offline').waitFor();
  await getField(page, 'Text').fill('The draft is ready. Please review it, @');
  await waitForOptions(page, ['Ada@ada', '林小雨@lin', 'Sam@sam']);
  await checkLayout(page, 'editor');
  await getField(page, 'Text').fill('The draft is ready. Please review it, @lin. Thank you!');
  await getButton(page, 'Save').click();
  await getCard(page, 'Recent').getByText(/^Edited /).waitFor();
  await getSearchBox(page).fill('pr');
  await waitForOptions(page, ['Project plan', 'Price list', 'Product roadmap']);
  await saveScreenshot(page, 'example');
  await getSearchBox(page).clear();
  await getSearchBox(page).blur();
  await getLink(page, 'All documents').click();
  await waitForRows(page, 'Documents', titles);
  await checkLayout(page, 'workspace');

  await getField(page, 'Team').selectOption('Sales');
  await waitForRows(page, 'Documents', ['Price list']);
  await waitForRows(page, 'Members', ['Ada', '林小雨']);
  await getButton(page, 'Leave').click();
  await waitForTexts(getField(page, 'Team').locator('option'), ['Product']);
  await waitForRows(page, 'Documents', titles);
});

test('a rename or deletion between the read of a document and its record reaches the recent list', async (t) => {
  const user = await createUser('stalereader');
  const { teamId, documentIds } = await createTeam(user, { titles: ['Old', 'Deleted'] });
  const changes = new Map([[documentIds.Old, ['PUT', { title: 'New', text: '' }]], [documentIds.Deleted, ['DELETE']]]);
  const page = await openApp(t, user);
  await interceptOperations(page, ({ operationName }) => operationName === 'RecordOperation', async (route) => {
    const { documentId } = route.request().postDataJSON().variables.input;
    const [method, body] = changes.get(documentId) ?? [];
    if (changes.delete(documentId)) await callBackend(user, method, `${teamId}/documents/${documentId}`, body);
    await route.fallback();
  });

  await getLink(page, 'Old').click();
  await waitForRows(page, 'Recent', ['New']);
  await getLink(page, 'All documents').click();
  const isRemoval = (response) => response.request().postData()?.includes('RemoveEntry');
  await Promise.all([page.waitForResponse(isRemoval), getLink(page, 'Deleted').click()]);
  await waitForRows(page, 'Recent', ['New']);
});

test('a creation whose response was lost is not overwritten by the next one', async (t) => {
  const user = await createUser('creator');
  await createTeam(user);
  const page = await openApp(t, user);
  await withTimeout(page.route('**/documents/*', (route) => route.fetch().then(() => route.abort()), { times: 1 }));
  await submitForm(page, { 'New document’s title': 'Plan' }, 'Create');
  await waitForRows(page, 'Documents', ['Plan']);
  await submitForm(page, { 'New document’s title': 'Budget' }, 'Create');
  await getLink(page, 'All documents').click();
  await waitForRows(page, 'Documents', ['Budget', 'Plan']);
});

test('a draft outlives a revoked session and its document, and a colleague in the same tab does not see it', async (t) => {
  const [writer, colleague] = await Promise.all([createUser('drafter'), createUser('teammate')]);
  const { teamId, documentIds } = await createTeam(colleague, { members: [writer], titles: ['Notes'] });
  const page = await openApp(t, writer, { route: { teamId, documentId: documentIds.Notes } });
  await getField(page, 'Text').fill('unsaved');

  await executeMutation(writer.token, 'logout');
  await submitLogin(page, 'teammate');
  await waitForValue(getField(page, 'Text'), '');

  await callBackend(colleague, 'DELETE', `${teamId}/documents/${documentIds.Notes}`);
  await executeMutation(colleague.token, 'revokeOtherSessions');
  await submitLogin(page, 'drafter');
  await waitForValue(getField(page, 'Text'), 'unsaved');
});
