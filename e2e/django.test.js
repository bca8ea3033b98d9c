import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { executeQuery, password, repositoryRoot, runFoyer, startFoyer } from './foyer.js';
import { buildTimeoutMs } from './wait.js';

// Debian's python3-django, python3-bcrypt and python3-argon2 are installed for this interpreter.
const python = process.env.DJANGO_PYTHON ?? '/usr/bin/python3';
const hasherNames = ['pbkdf2_sha256', 'pbkdf2_sha1', 'argon2', 'bcrypt_sha256', 'bcrypt'];

// Starts Foyer, and creates the database of the project in django/ with the given user model.
async function startProjects(t, userModel) {
  const foyer = await startFoyer();
  t.after(() => foyer.stop());
  const env = { ...process.env, DJANGO_SETTINGS_MODULE: 'settings', DATABASE: join(foyer.dataDirectory, 'django.sqlite3'), USER_MODEL: userModel };
  const runDjango = (...args) =>
    execFileSync(python, ['-B', '-m', 'django', ...args], { cwd: join(repositoryRoot, 'e2e/django'), env, encoding: 'utf8', timeout: buildTimeoutMs });
  runDjango('migrate', '--run-syncdb');
  return {
    foyer,
    runPython: (code) => runDjango('shell', '-c', `from django.contrib.auth import hashers, models\nfrom shop.models import Customer, Mailbox\npassword = '${password}'\n${code}`),
    migrateUsers(fileName, dumpFlags, importFlags = []) {
      const path = join(foyer.dataDirectory, fileName);
      runDjango('dumpdata', `--output=${path}`, ...dumpFlags);
      runFoyer('accounts', 'import', path, '--from=django', `--data-dir=${foyer.dataDirectory}`, ...importFlags);
    },
  };
}

// Returns the account, or else the code of the user error.
async function logIn(foyer, identifier, loginPassword = password) {
  const mutation = `mutation ($input: LoginInput!) {
    login(input: $input) { account { id username displayName roles registeredAt } errors { code } }
  }`;
  const input = { [identifier.includes('@') ? 'email' : 'username']: identifier, password: loginPassword };
  const { login } = await executeQuery(foyer, '', mutation, { input });
  return login.account ?? login.errors[0].code;
}

function countAccounts(foyer) {
  return runFoyer('accounts', 'export', `--data-dir=${foyer.dataDirectory}`).trim().split('\n').length;
}

test('the users of a Django project sign in after an import and a cut-over', async (t) => {
  const { foyer, runPython, migrateUsers } = await startProjects(t, 'auth.User');
  runPython(`
for name in ${JSON.stringify(hasherNames)}:
    models.User.objects.create(username=name, email=name + '@example.com', password=hashers.make_password(password, hasher=name))
create_user = models.User.objects.create_user
ann = create_user('ann', '', password, first_name='Ann', last_name='Lee', is_staff=True, date_joined='2024-05-17T17:30:00+08:00')
ann.groups.create(name='editors')
Mailbox.objects.create(owner=ann, username='imap', email='imap@example.com', password='secret')
create_user('20240117', 'shared@example.com', password)
create_user('bo@example.com', 'shared@example.com', password)
create_user('inactive', 'inactive@example.com', password, is_active=False)
create_user('unusable', 'unusable@example.com')`);
  migrateUsers('first.json', ['--natural-foreign', '--indent=2']);

  assert.equal(countAccounts(foyer), 10);
  for (const name of hasherNames) assert.equal((await logIn(foyer, name)).username, name);
  const { registeredAt, ...ann } = await logIn(foyer, 'ann');
  assert.deepEqual(ann, { id: '6', username: 'ann', displayName: 'Ann Lee', roles: ['editors', 'staff'] });
  assert.deepEqual(new Date(registeredAt), new Date('2024-05-17T09:30:00Z'));
  assert.equal((await logIn(foyer, '20240117')).id, '7');
  assert.equal((await logIn(foyer, 'bo@example.com')).id, '8');
  assert.equal(await logIn(foyer, 'inactive'), 'ACCOUNT_DISABLED');
  assert.equal(await logIn(foyer, 'unusable'), 'INVALID_CREDENTIALS');

  runPython(`
models.User.objects.filter(username='ann').update(password=hashers.make_password('changed in Django'))
models.User.objects.filter(username='argon2').update(is_active=False)
models.User.objects.create_user('late', 'late@example.com', password)`);
  migrateUsers('second.jsonl.gz', ['--format=jsonl'], ['--update']);

  assert.equal(countAccounts(foyer), 11);
  assert.equal(await logIn(foyer, 'ann'), 'INVALID_CREDENTIALS');
  assert.deepEqual((await logIn(foyer, 'ann', 'changed in Django')).roles, ['editors', 'staff']);
  assert.equal(await logIn(foyer, 'argon2'), 'ACCOUNT_DISABLED');
  assert.equal((await logIn(foyer, 'late')).id, '11');
});

test('a custom user model imports from a dump with natural keys', async (t) => {
  const { foyer, runPython, migrateUsers } = await startProjects(t, 'shop.Customer');
  runPython(`
cy = Customer.objects.create(email='cy@example.com', name='Cy Diaz', password=hashers.make_password(password))
Mailbox.objects.create(owner=cy, username='imap', email='imap@example.com', password='secret')`);
  for (const importFlags of [[], ['--update']]) migrateUsers('dump.json', ['--natural-foreign', '--natural-primary'], importFlags);

  assert.equal(countAccounts(foyer), 1);
  assert.equal((await logIn(foyer, 'cy@example.com')).displayName, 'Cy Diaz');
});
