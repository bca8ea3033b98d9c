schema:
  - schema.graphqls

exec:
  package: testschema
  filename: generated.go

model:
  package: testschema
  filename: models_gen.go

omit_slice_element_pointers: true
omit_complexity: true
omit_root_models: true
omit_getters: true
skip_mod_tidy: true
skip_validation: true

models:
  Dog:
    fields:
      owner: { resolver: true }
  Cat:
    fields:
      owner: { resolver: true }
