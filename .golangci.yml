version: "2"
linters:
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, modernize, nilnesserr, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/braid/braid]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
