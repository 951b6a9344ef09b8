version: "2"

run:
  tests: true

linters:
  # errcheck, govet, ineffassign, staticcheck and unused
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - durationcheck
  - errorlint
  - exhaustive
  - gocheckcompilerdirectives
  - makezero
  - nilerr
  - nilnesserr
  - nolintlint
  - reassign
  - unconvert
  - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Unchecked errors from printing and from Close.
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tidemark-autoscaler/tidemark]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
