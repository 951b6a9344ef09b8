// Package assumptions checks what Tidemark assumes of Datadog's query APIs against
// an account, for `make test-live`. It has only tests.
package assumptions
