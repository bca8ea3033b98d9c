# After changing schema.graphqls or this file, run `make generate`.
# Resolvers are written by hand, one file per feature; the compiler reports missing ones.
schema:
  - schema.graphqls

exec:
  package: generated
  filename: graph/generated/generated.go

model:
  package: model
  filename: graph/model/models_gen.go

autobind:
  - github.com/foyer/foyer/graph/model

omit_slice_element_pointers: true
omit_complexity: true
omit_root_models: true
omit_resolver_fields: true
omit_enum_json_marshalers: true
skip_mod_tidy: true
skip_validation: true

models:
  ID:
    model: github.com/99designs/gqlgen/graphql.ID
  Int:
    model: github.com/99designs/gqlgen/graphql.Int
  DateTime:
    model: github.com/foyer/foyer/graph/model.DateTime
  Account:
    fields:
      history: { resolver: true }
      online: { resolver: true }
      signInStatus: { resolver: true }
      recoveryCodeCount: { resolver: true }
      passkeys: { resolver: true }
      identities: { resolver: true }
      recentPicks: { resolver: true }
      teams: { resolver: true }
      sessions: { resolver: true }
      friends: { resolver: true }
      friendRequests: { resolver: true }
      sentFriendRequests: { resolver: true }
      blocked: { resolver: true }
    extraFields:
      User:
        type: "*github.com/foyer/foyer/internal/account.User"
        description: User is the stored account. It is nil if no selected field needs it.
      Prefetched:
        type: github.com/foyer/foyer/graph/model.PrefetchedHistory
        description: Prefetched is the history page that was read in the round trip of the session check.
  UpdateProfileInput:
    model: map[string]any # distinguishes omitted fields from null ones
  UpdateAccountInput:
    fields:
      username: { omittable: true }
      email: { omittable: true }
      emailVerified: { omittable: true }
      displayName: { omittable: true }
      locale: { omittable: true }
      roles: { omittable: true }
      appMetadata: { omittable: true }
  RecordOperationInput:
    fields:
      title: { omittable: true }
      metadata: { omittable: true }
  DocumentChangeInput:
    fields:
      title: { omittable: true }
      metadata: { omittable: true }
  PutTeamInput:
    fields:
      name: { omittable: true }
  TeamMemberInput:
    fields:
      role: { omittable: true }
  Team:
    fields:
      members: { resolver: true }
  Session:
    fields:
      place: { resolver: true }
  Profile:
    extraFields:
      SortKey:
        type: string
        description: SortKey is the user's sort key in the list from which the profile was read.
  TextRange:
    model: github.com/foyer/foyer/internal/search/index.Range
  TermInput:
    fields:
      aliases: { omittable: true }
      payload: { omittable: true }
  Collection:
    fields:
      termCount: { resolver: true }
      term: { resolver: true }
      terms: { resolver: true }
      misses: { resolver: true }
    extraFields:
      Source:
        type: github.com/foyer/foyer/internal/autocomplete.TermSource
        description: Source is the stored collection, with the scan budget that the collections of a list share.
  Miss:
    model: github.com/foyer/foyer/internal/autocomplete.Miss
  Admin:
    fields:
      collections: { resolver: true }
      collection: { resolver: true }
      scopes: { resolver: true }
      account: { resolver: true }
      accounts: { resolver: true }
      accountCount: { resolver: true }
      onlineAccounts: { resolver: true }
      dailyStats: { resolver: true }
      teams: { resolver: true }
      sessionCount: { resolver: true }
      onlineCount: { resolver: true }
      apiKeys: { resolver: true }
      webhooks: { resolver: true }
      events: { resolver: true }
