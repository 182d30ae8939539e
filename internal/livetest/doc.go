// Package livetest holds the acceptance tests for a real AWS account, and their sweeper.
// `make testacc` and `make sweep` run them; `make test` rehearses both against the sandbox.
// .github/CONTRIBUTING.md lists the variables.
package livetest
