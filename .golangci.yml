version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The layers of docs/architecture.md: cli > app > httpapi > graph > features > store > rdb.
    depguard:
      rules:
        app:
          files: ["${base-path}/internal/app/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/internal/cli
        httpapi:
          files: ["${base-path}/internal/httpapi/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/internal/cli
            - pkg: github.com/foyer/foyer/internal/app
            - pkg: github.com/foyer/foyer/store
        graph:
          files: ["${base-path}/graph/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/internal/cli
            - pkg: github.com/foyer/foyer/internal/app
            - pkg: github.com/foyer/foyer/internal/httpapi
            - pkg: github.com/foyer/foyer/store
        # Every package in internal/ that is not excluded here is a feature.
        features:
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**", "!${base-path}/internal/app/**", "!${base-path}/internal/httpapi/**", "!${base-path}/internal/testutil/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/internal/cli
            - pkg: github.com/foyer/foyer/internal/app
            - pkg: github.com/foyer/foyer/internal/httpapi
            - pkg: github.com/foyer/foyer/graph
        platform:
          list-mode: lax
          files: ["${base-path}/internal/platform/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/
          allow:
            - github.com/foyer/foyer/internal/platform/
            - github.com/foyer/foyer/store$
        search:
          list-mode: lax
          files: ["${base-path}/internal/search/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/
          allow:
            - github.com/foyer/foyer/internal/search/
        store:
          list-mode: lax
          files: ["${base-path}/store/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/
          allow:
            - github.com/foyer/foyer/store/rdb
            - github.com/foyer/foyer/internal/platform/apierror
            - github.com/foyer/foyer/internal/platform/periodic
            - github.com/foyer/foyer/internal/search/prefixkey
        rdb:
          files: ["${base-path}/store/rdb/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/store$
        # Only the store accesses Redis.
        redis:
          files: ["${base-path}/graph/**", "${base-path}/internal/**", "!${base-path}/internal/platform/redisproc/**", "!${base-path}/internal/testutil/**", "!$test"]
          deny:
            - pkg: github.com/foyer/foyer/store/rdb
            - pkg: github.com/redis/go-redis
    misspell:
      ignore-rules: [resturant, reveiw] # deliberate typos in tests
  exclusions:
    generated: strict
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/foyer/foyer]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
