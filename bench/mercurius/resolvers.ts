// The resolvers send the commands of ../baseline/resolver.go, except that a history page is one HMGET.
// ioredis pipelines the commands of all requests that are issued in one iteration of the event loop.

import type { Redis } from "ioredis";
import type { IResolvers } from "mercurius";

declare module "mercurius" {
  interface MercuriusContext {
    token: string;
  }
}

const HISTORY_LIMIT = 100;

type Account = { id: string; profile?: Promise<Record<string, string>> };
type RecordOperationInput = { documentId: string; operation: string; title?: string; metadata?: object };
type Term = { text: string; weight: number };

/** Lowercases each code point alone, as Go does. toLowerCase expands İ, and maps Σ by its position in a word. */
function lowercaseText(text: string): string {
  return text.replaceAll("İ", "i").replaceAll("Σ", "σ").toLowerCase();
}

export function createResolvers(redis: Redis): IResolvers {
  async function authenticate(token: string): Promise<Account> {
    const [id] = await Promise.all([redis.hget("sessions", token), redis.zadd("recent", Math.floor(Date.now() / 1000), token)]);
    if (id === null) throw new Error("session not found");
    return { id };
  }

  /** The profile fields of one Account share one HGETALL. */
  function createProfileResolver(field: string) {
    return async (account: Account) => (await (account.profile ??= redis.hgetall(`user:${account.id}`)))[field];
  }

  return {
    Query: {
      me: (_root, _args, { token }) => authenticate(token),

      async complete(_root, { prefix, limit }: { prefix: string; limit: number }) {
        const start = lowercaseText(prefix);
        const texts = await redis.zrangebylex("terms", `[${start}`, `(${start}\u{10ffff}`, "LIMIT", 0, 100);
        if (texts.length === 0) return [];
        const weights = await redis.zmscore("weights", texts);
        const suggestions = texts.map((text, i) => ({ text, weight: Number(weights[i]) }));
        return suggestions.sort((a, b) => b.weight - a.weight).slice(0, limit);
      },
    },

    Account: {
      username: createProfileResolver("username"),
      email: createProfileResolver("email"),
      displayName: createProfileResolver("displayName"),

      async history({ id }: Account, { first }: { first: number }) {
        const documentIds = await redis.lrange(`order:${id}`, 0, first - 1);
        if (documentIds.length === 0) return { nodes: [] };
        const entries = await redis.hmget(`entries:${id}`, ...documentIds);
        return { nodes: JSON.parse(`[${entries.join()}]`) };
      },
    },

    Mutation: {
      async recordOperation(_root, { input }: { input: RecordOperationInput }, { token }) {
        const { id } = await authenticate(token);
        const { documentId, operation, title, metadata } = input;
        const entry = { documentId, operation, operatedAt: new Date().toISOString(), title, metadata };
        const orderKey = `order:${id}`;
        await Promise.all([
          redis.hset(`entries:${id}`, documentId, JSON.stringify(entry)),
          redis.lrem(orderKey, 1, documentId),
          redis.lpush(orderKey, documentId),
          redis.ltrim(orderKey, 0, HISTORY_LIMIT - 1),
        ]);
        return { entry, errors: [] };
      },

      async putTerms(_root, { terms }: { terms: Term[] }) {
        await Promise.all([
          redis.zadd("terms", ...terms.flatMap(({ text }) => [0, lowercaseText(text)])),
          redis.zadd("weights", ...terms.flatMap(({ text, weight }) => [weight, lowercaseText(text)])),
        ]);
        return { errors: [] };
      },
    },
  };
}
