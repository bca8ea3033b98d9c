schema:
  - schema.graphqls
exec:
  package: generated
  filename: generated/generated.go
model:
  package: generated
  filename: generated/models.go
omit_complexity: true
omit_root_models: true
omit_resolver_fields: true
skip_mod_tidy: true
skip_validation: true
models:
  JSONObject:
    model: github.com/99designs/gqlgen/graphql.Map
  Account:
    fields:
      history: { resolver: true }
