import { existsSync, readFileSync, writeFileSync } from 'node:fs';

type Options = { foyerUrl: string; adminKey: string; credentialsPath: string; webhookUrl: string };
type Credential = { id: string; secret: string };
type Credentials = { apiKey: Credential; webhook: Credential };
type Errors = { errors?: { message: string }[] };

// Returns the example backend's API key and webhook. Foyer returns a secret only
// once, so they are stored at credentialsPath, and are created again only if Foyer no longer has them.
export async function provisionBackend({ foyerUrl, adminKey, credentialsPath, webhookUrl }: Options): Promise<Credentials> {
  async function executeQuery<Result>(query: string, variables?: object): Promise<Result> {
    const response = await fetch(`${foyerUrl}/graphql`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', Authorization: `Bearer ${adminKey}` },
      body: JSON.stringify({ query, variables }),
      signal: AbortSignal.timeout(30_000),
    });
    const { data, errors = data.result.errors } = (await response.json()) as Errors & { data: { result: Result & Errors } };
    if (errors?.[0]) throw new Error(`could not provision the backend: ${errors[0].message}`);
    return data.result;
  }

  const credentials: Partial<Credentials> = existsSync(credentialsPath) ? JSON.parse(readFileSync(credentialsPath, 'utf8')) : {};
  async function createCredential(name: keyof Credentials, mutation: string, variables?: object) {
    const { secret, created: { id } } = await executeQuery<{ secret: string; created: { id: string } }>(mutation, variables);
    credentials[name] = { id, secret };
    writeFileSync(credentialsPath, JSON.stringify(credentials), { mode: 0o600 });
  }

  type Admin = { apiKeys: { id: string }[]; webhooks: { id: string; url: string }[] };
  const { apiKeys, webhooks } = await executeQuery<Admin>('{ result: admin { apiKeys { id } webhooks { id url } } }');
  if (!apiKeys.some(({ id }) => id === credentials.apiKey?.id)) {
    await createCredential('apiKey', `mutation {
      result: createApiKey(input: { name: "example-backend", scopes: [TEAMS_WRITE, TERMS_WRITE, HISTORY_WRITE] }) {
        created: apiKey { id } secret errors { message }
      }
    }`);
  }
  const webhook = webhooks.find(({ id }) => id === credentials.webhook?.id);
  if (webhook?.url !== webhookUrl) {
    if (webhook) await executeQuery('mutation ($id: ID!) { result: deleteWebhook(id: $id) { errors { message } } }', { id: webhook.id });
    await createCredential('webhook', `mutation ($webhookUrl: String!) {
      result: createWebhook(input: { url: $webhookUrl, eventTypes: ["account.deleted"] }) { created: webhook { id } secret errors { message } }
    }`, { webhookUrl });
  }
  return credentials as Credentials;
}
