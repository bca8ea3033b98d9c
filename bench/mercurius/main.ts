#!/usr/bin/env -S node --max-semi-space-size=64
// Serves the schema and the Redis data of ../baseline with Mercurius and graphql-jit, in one process.
// It verifies no passwords and enforces no limits, so use it only for benchmarks.
// The young generation is enlarged so that scavenges are less frequent.

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { parseCookie } from "cookie";
import Fastify, { type FastifyReply, type FastifyRequest } from "fastify";
import { Redis } from "ioredis";
import mercurius from "mercurius";
import { createResolvers } from "./resolvers.ts";

const { values: flags } = parseArgs({
  options: {
    listen: { type: "string", default: "127.0.0.1:8083" },
    "redis-url": { type: "string", default: "" },
    "allowed-origins": { type: "string", default: "" },
  },
});
const allowedOrigins = new Set(flags["allowed-origins"].split(","));

/** Reads the session token, and sets the CORS headers of a request from an allowed origin. */
function createContext({ headers }: FastifyRequest, reply: FastifyReply) {
  if (headers.origin && allowedOrigins.has(headers.origin)) {
    reply.headers({ "access-control-allow-origin": headers.origin, "access-control-allow-credentials": "true", vary: "Origin" });
  }
  const token = headers.cookie ? parseCookie(headers.cookie).foyer_session : headers.authorization?.slice("Bearer ".length);
  return { token: token ?? "" };
}

const app = Fastify();
await app.register(mercurius, {
  schema: readFileSync(new URL("../baseline/schema.graphqls", import.meta.url), "utf8"),
  resolvers: createResolvers(new Redis(flags["redis-url"], { enableAutoPipelining: true })),
  context: createContext,
  jit: 1,
});
const { hostname, port } = new URL(`http://${flags.listen}`);
await app.listen({ host: hostname, port: Number(port) });
